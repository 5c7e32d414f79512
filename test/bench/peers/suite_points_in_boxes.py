"""points_in_boxes beside mmcv's CPU op."""

from functools import partial
from pathlib import Path

import numpy as np

import sightline
from clouds import scans
from harness import duration, medians, peer, print_table, ratio, require


def road_users(points: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Boxes at points of the scan, so that they are densest where it is."""
    rng = np.random.default_rng(seed)
    kinds = [[4.3, 1.8, 1.6], [0.8, 0.7, 1.75], [1.8, 0.65, 1.7], [11, 2.8, 3.3]]
    sizes = rng.choice(kinds, count, p=[0.55, 0.27, 0.12, 0.06]) * rng.uniform(0.9, 1.1, (count, 3))
    centres = rng.choice(points[:, :3], count) + rng.normal(0, 0.3, (count, 3))
    return np.c_[centres, sizes, rng.uniform(-np.pi, np.pi, count)].astype(np.float32)


def row_of(name: str, clouds: list[np.ndarray], count: int) -> list[str]:
    inputs = [(points, road_users(points, count, seed)) for seed, points in enumerate(clouds)]
    calls = {
        "first": [partial(sightline.points_in_boxes, *each) for each in inputs],
        "pairs": [partial(sightline.point_box_pairs, *each) for each in inputs],
    }
    torch, mmcv = peer("torch"), peer("mmcv.ops.points_in_boxes")
    if torch and mmcv:
        # The bare op, on its own form of input and into a table that is already there.
        table = torch.zeros(count * max(map(len, clouds)), dtype=torch.int32)
        op, calls["mmcv"] = mmcv.ext_module.points_in_boxes_cpu_forward, []
        for points, boxes in inputs:
            tensors = (
                torch.tensor(sightline.convert.to_bottom_z(boxes)),
                torch.tensor(points[:, :3]),
            )
            out = table[: count * len(points)].view(count, -1)
            calls["mmcv"].append(partial(op, *(each.contiguous() for each in tensors), out))
        calls["mmcv"][0]()
        held = table[: count * len(clouds[0])].view(count, -1).numpy() != 0
        theirs = np.where(held.any(axis=0), held.argmax(axis=0), -1)
        # Its float32 may decide a point that is next to a face the other way.
        require(np.mean(calls["first"][0]() != theirs) < 1e-4, f"{name} differs from mmcv")
    times = medians(calls)
    row = [name, f"{np.mean([np.mean(call() >= 0) for call in calls['first']]):.0%}"]
    for form in ("first", "pairs"):
        row += duration(times[form]), ratio(times["mmcv"] / times[form]) if "mmcv" in times else ""
    return row


def run(out: Path) -> None:
    clouds = scans("kitti")
    shuffled = [np.random.default_rng(0).permutation(points) for points in clouds]
    rows = [
        row_of("a scan, 100 boxes", clouds, 100),
        row_of("a shuffled scan, 100 boxes", shuffled, 100),
        row_of("a scan, 10 boxes", clouds, 10),
    ]
    header = ["input", "points held", "first box", "mmcv / ours", "all pairs", "mmcv / ours"]
    print_table("Points in boxes", header, rows)
