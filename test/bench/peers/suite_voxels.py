"""Voxelization beside mmcv's and spconv's CPU voxelizers, and how it scales."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

import sightline
from harness import duration, medians, peer, print_table, ratio, require, test_data

KITTI_PILLARS = {"range": [0, -39.68, -3, 69.12, 39.68, 1], "voxel_size": [0.16, 0.16, 4]}
KITTI_VOXELS = {"range": [0, -40, -3, 70.4, 40, 1], "voxel_size": [0.05, 0.05, 0.1]}
NUSCENES_VOXELS = {"range": [-54, -54, -5, 54, 54, 3], "voxel_size": [0.075, 0.075, 0.2]}
FULL_SCAN = "kitti/velodyne/000008.bin"
CASES = [  # name, recorded cloud, values a point, grid, max_points, max_voxels
    ("kitti_pillars", "kitti/velodyne_reduced/000008.bin", 4, KITTI_PILLARS, 32, 40_000),
    ("kitti_capped", FULL_SCAN, 4, KITTI_PILLARS, 5, 3000),
    ("kitti_voxels", FULL_SCAN, 4, KITTI_VOXELS, 5, 60_000),
    ("nuscenes_voxels", "nuscenes/n015_1532402927647951.pcd.bin", 5, NUSCENES_VOXELS, 10, 160_000),
]


def load_cloud(name: str, values: int) -> np.ndarray:
    """The recorded cloud; without test data, 64 rings of points on flat ground."""
    if data := test_data():
        return np.fromfile(data / "data" / name, np.float32).reshape(-1, values)
    rings = np.outer(np.geomspace(4, 60, 64), np.exp(1j * np.linspace(0, 2 * np.pi, 1900))).ravel()
    cloud = np.random.default_rng(0).normal(0, 0.02, (len(rings), values))
    cloud[:, :3] += np.column_stack([rings.real, rings.imag, np.full(len(rings), -1.7)])
    return cloud.astype(np.float32)


def peer_calls(points: np.ndarray, grid: dict, caps: tuple[int, int]) -> dict[str, Callable]:
    """Each object is made beforehand, and is given the points in its own tensor type."""
    calls: dict[str, Callable[[], Sequence]] = {}
    if (torch := peer("torch")) and (mmcv := peer("mmcv.ops")):
        layer = mmcv.Voxelization(grid["voxel_size"], grid["range"], *caps)
        calls["mmcv"] = partial(layer, torch.from_numpy(points))
    if (spconv := peer("spconv.utils")) and (tensorview := peer("cumm.tensorview")):
        generator = spconv.Point2VoxelCPU3d(
            grid["voxel_size"], grid["range"], points.shape[1], caps[1], caps[0]
        )
        calls["spconv"] = partial(generator.point_to_voxel, tensorview.from_numpy(points))
    return calls


def run(out: Path) -> None:
    rows, growth = [], []
    for name, cloud, values, grid, max_points, max_voxels in CASES:
        points = load_cloud(cloud, values)
        ours = partial(sightline.voxelize, **grid, max_points=max_points, max_voxels=max_voxels)
        theirs = peer_calls(points, grid, (max_points, max_voxels))
        for who, call in theirs.items():
            same = map(np.array_equal, ours(points), (tensor.numpy() for tensor in call()))
            require(all(same), f"{name} differs from {who}")
        times = medians({"ours": partial(ours, points), **theirs})
        row = [name, len(points), len(ours(points)[0]), duration(times["ours"])]
        rows.append(row + [ratio(times[who] / times["ours"]) for who in theirs])

        # Ten sweeps from a vehicle that moves half a metre between them.
        step = np.float32([0.5, 0.03] + [0] * (values - 2))
        merged = np.vstack([points + sweep * step for sweep in range(10)])
        times = medians({"one": partial(ours, points), "ten": partial(ours, merged)})
        growth.append(ratio(times["ten"] / times["one"]))
    header = [
        "case",
        "points",
        "voxels",
        "time",
        *(f"{who} / ours" for who in theirs),
        "10 sweeps / 1",
    ]
    print_table(
        "Voxelization", header, ([*row, last] for row, last in zip(rows, growth, strict=True))
    )
