"""Ready-made boxes that come as a table, with classes, a pose and a frame of their own."""

from collections.abc import Callable
from typing import Any, SupportsIndex

from sightline import _core
from sightline._arrays import like, on_host
from sightline._detector import DetectorFacts, as_parts
from sightline._kinds import Duck, Kind
from sightline._pose import Pose, PoseLike, PoseLists, as_pose, from_lists
from sightline._results import Detections
from sightline._tables import as_native
from sightline.convert import apply_pose, compose, inverse


def as_source(table: Detections[Duck]) -> tuple[_core.Table, PoseLists | None]:
    native = as_native(table, "tables")
    return native, None if table.detector is None else as_parts(table.detector)[0]


def _require_one_frame(table: Detections[Duck]) -> None:
    try:
        numbers = on_host(table.extras.get("frame", ()), "frame")
    except TypeError:  # Text, which may name a frame of coordinates.
        return
    if numbers.size and numbers.min() < numbers.max():
        raise ValueError(
            "boxes: the table's column frame has several numbers, expected one frame, such as "
            'table[table.extras["frame"] == number]'
        )


def _detour(table: Detections[Duck], config: _core.Config) -> Pose | None:
    """For boxes in another detector's frame, which the tracker and the output take for ours.

    It leads from where undoing this config's mount leaves them to the sensor's frame.
    """
    if table.detector is None or not (config.has_tracker or config.output_frame != "model"):
        return None
    theirs, ours = as_parts(table.detector)[0], config.model_from_sensor
    return None if theirs == ours else compose(inverse(from_lists(theirs)), from_lists(ours))


def run_table(
    run_boxes: Callable[..., Detections[Kind]],
    config: _core.Config,
    detector: DetectorFacts,
    table: Detections[Kind],
    stamp_ns: SupportsIndex | None,
    pose: PoseLike | None,
) -> Detections[Kind]:
    """The first three arguments are a Pipeline's. The last two replace the table's own."""
    _require_one_frame(table)
    renumbered = as_native(table, "boxes", with_extras=False)
    renumbered.adopt_classes(config.classes)
    fields = renumbered.fields()
    pose = table.world_from_sensor if pose is None else pose
    detour = _detour(table, config)
    found = run_boxes(
        table.boxes,
        table.scores,
        like(fields["labels"], table.boxes),
        extras=table.extras,
        stamp_ns=table.stamp_ns if stamp_ns is None else stamp_ns,
        world_from_sensor=pose if pose is None or detour is None else compose(pose, detour),
    )
    # A config without classes takes the table's.
    facts: dict[str, Any] = {"classes": fields["classes"], "frame_id": "", "detector": detector}
    if config.output_frame == "model":
        facts.update(frame_id=table.frame_id, detector=detector.in_frame_of(table.detector))
    elif config.output_frame == "sensor" and detour is not None:
        found = apply_pose(detour, found)
    if pose is not None:
        given = from_lists(as_pose(pose, "world_from_sensor"))
        facts.update(world_from_sensor=given, detector=facts["detector"].of_result(given))
    for each in (found, found.candidates, found.removed):
        if each is not None:
            vars(each).update(facts)
    return found
