"""Tables of boxes in files."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace

from sightline import _core
from sightline._arguments import FilePath, as_optional_path, as_path, require_type
from sightline._columns import Extras, table_arrays
from sightline._configs import ConfigLike
from sightline._detector import DetectorParts, as_parts, from_parts, read_detector
from sightline._kinds import Duck, HostArray
from sightline._pose import Pose, as_context, as_pose
from sightline._results import Detections, as_detections


def as_native(table: Detections[Duck], name: str, *, with_extras: bool = True) -> _core.Table:
    require_type(name, table, Detections)
    boxes, scores, labels, origin = table_arrays(table.boxes, table.scores, table.labels)
    if not (table.has_labels or len(table.classes) or labels is None or labels.any()):
        labels = None
    native = _core.make_table(
        (boxes, scores, labels, origin),
        Extras(table.extras).native if with_extras else {},
        as_context(table.stamp_ns, table.world_from_sensor),
        table.classes,
        table.frame_id,
    )
    native.numbers_may_be_names = table.numbers_may_be_names
    return native


def as_saved(
    table: Detections[Duck],
    name: str,
    detector: DetectorParts | None = None,
    columns: Collection[str] = ("frame", "track_id", "truncation", "occlusion"),
) -> _core.SavedBoxes:
    """With these extras only. `detector` fills in what the table does not know of its own."""
    require_type(name, table, Detections)
    if table.detector is not None:
        pose, classes, frame = as_parts(table.detector)
        detector = pose, classes or (detector[1] if detector else ()), frame
    elif detector is not None and detector[2] != "model":
        detector = as_pose(Pose(), "detector"), *detector[1:]
    numbers = {key: values for key, values in table.extras.items() if key in columns}
    return _core.saved_boxes(as_native(replace(table, extras=numbers), name), detector)


def read_file(
    path: FilePath,
    name: str,
    calib: FilePath | None,
    detector: DetectorParts | None = None,
    *,
    keep_kitti_lines: bool = False,
) -> _core.SavedBoxes:
    file = as_path(path, name)
    if os.path.isdir(file):
        raise IsADirectoryError(f"{file}: this is a folder, expected one frame's file")
    options = _core.saved_box_options(detector, as_optional_path(calib, "calib"), None)
    options.keep_kitti_lines = keep_kitti_lines
    return _core.read_saved_file(file, options)


def read_boxes(
    path: FilePath,
    *,
    classes: Sequence[str] = (),
    calib: FilePath | None = None,
    config: ConfigLike | None = None,
) -> Detections[HostArray]:
    """Reads a .csv, .txt, .json or .npy table, or KITTI's labels, as the program does.

    The rows keep the file's order, and every further column is in `extras`. Without a column of
    scores, as among labelled boxes, each score is 1.

    Args:
        path: The end of its name tells the format.
        classes: The labels become indices into these names, such as `Pipeline.classes`. Otherwise
            a file's names are numbered as they first appear, and are the result's `classes`.
        calib: For a KITTI file: its calibration, or a folder of them. The default is the folder
            `calib` beside the file's own.
        config: The boxes are brought into its model's frame. Otherwise a run's results are in their
            own model's frame, and any other file's boxes in the sensor's.
    """
    saved = read_file(path, "path", calib)
    if target := read_detector(config):
        saved.move_to_model(target[0])
    table, parts = saved.table(), saved.detector()
    detector = None if parts is None else from_parts(parts)
    table.adopt_classes(classes)
    return as_detections(detector, table.fields() | {"dropped": {}, "stage_times": {}}, None)


def write_boxes(path: FilePath, detections: Detections[Duck]) -> None:
    """Writes a .csv or .json file with every column, as `sightline run` does.

    The file is replaced whole or not at all, and its folder must exist. Only JSON holds the stamp
    and the pose.
    """
    as_native(detections, "detections").write(as_path(path, "path"))
