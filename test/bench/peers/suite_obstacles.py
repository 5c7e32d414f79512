"""The shipped config `obstacles` beside Patchwork++, which only finds the ground."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import sightline
from clouds import moved
from harness import (
    duration,
    medians,
    on_each,
    peer,
    print_table,
    ratio,
    require,
    rotation,
    test_data,
)
from lidar_scenes import LIDARS, WALLED_ROADS, in_boxes, scan


def originals() -> Iterator[tuple[str, np.ndarray, float]]:
    """Each full scan's name, its points with intensities, and the height of its sensor."""
    for name in ("16 beams", "64 beams", "128 beams on a truck"):
        lidar = LIDARS[name]
        points = scan(lidar, WALLED_ROADS["corner"][0])[0] - np.float32([0, 0, lidar.height])
        points = np.pad(points, [(0, 0), (0, 1)], constant_values=0.5)
        yield f"simulated, {lidar.beams} beams", points, lidar.height
    if data := test_data():
        for path in sorted(data.glob("data/kitti/velodyne/*.bin")):
            yield f"KITTI {path.stem}", np.fromfile(path, np.float32).reshape(-1, 4), 1.723
        for path in data.glob("data/nuscenes/*.pcd.bin"):
            yield "nuScenes", np.fromfile(path, np.float32).reshape(-1, 5)[:, :4], 1.84


def row_of(name: str, points: np.ndarray, height: float) -> list[str]:
    clouds = rotation(lambda seed: moved(points, seed))
    pipeline = sightline.Pipeline("obstacles")
    found = pipeline.run(clouds[0])
    boxed = in_boxes(clouds[0][found.point_clusters >= 0], found.boxes)
    require(boxed.size and boxed.all(), f"{name} has points of clusters outside the boxes")
    contenders, agreement = {"ours": on_each(pipeline.run, clouds)}, []
    if patchwork := peer("pypatchworkpp"):
        settings = patchwork.Parameters()
        settings.sensor_height = height
        segmenter = patchwork.patchworkpp(settings)
        segmenter.estimateGround(clouds[0])
        agreement = [f"{found.point_ground[segmenter.getGroundIndices()].mean():.1%}"]
        contenders["theirs"] = on_each(segmenter.estimateGround, clouds)
    times = medians(contenders)
    row = [name, f"{len(points):,}", str(len(found)), duration(times["ours"])]
    if patchwork:
        row += [duration(times["theirs"]), ratio(times["theirs"] / times["ours"]), *agreement]
    return row


def run(out: Path) -> None:
    rows = [row_of(*original) for original in originals()]  # The peer prints as it starts.
    header = ["scan", "points", "boxes", "time", "Patchwork++", "Patchwork++ / ours", "its ground"]
    print_table("Obstacles", header[: len(rows[0])], rows)
