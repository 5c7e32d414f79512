"""IoU beside mmcv's CPU box_iou_rotated, and its gradient beside plain PyTorch."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import sightline
from candidate_sets import overlapping_pairs
from harness import duration, medians, peer, print_table, ratio, require, rotation


def time_values() -> None:
    torch, mmcv = peer("torch"), peer("mmcv.ops")
    overlapping = rotation(overlapping_pairs)
    rows = []
    for name, pairs, aligned in (
        ("200 x 200", [(boxes[:200], boxes[200:400]) for boxes, _ in overlapping], False),
        ("1,000 x 1,000", [(boxes[:1000], boxes[1000:2000]) for boxes, _ in overlapping], False),
        ("10,000 overlapping pairs", overlapping, True),
    ):
        calls = {"ours": [partial(sightline.iou, *pair, aligned=aligned) for pair in pairs]}
        if torch and mmcv:
            footprints = [[torch.tensor(b[:, [0, 1, 3, 4, 6]]) for b in pair] for pair in pairs]
            calls["mmcv"] = [partial(mmcv.box_iou_rotated, *f, aligned=aligned) for f in footprints]
        times = medians(calls)
        rows.append([name, duration(times["ours"]), "", ""])
        if "mmcv" in calls:
            difference = np.abs(calls["ours"][0]() - calls["mmcv"][0]().numpy()).max()
            rows[-1][2:] = ratio(times["mmcv"] / times["ours"]), f"{difference:.0e}"
    print_table("IoU", ["input", "time", "mmcv / ours", "largest difference"], rows)


def predictions_and_targets(seed: int) -> tuple[np.ndarray, np.ndarray]:
    targets = overlapping_pairs(seed)[0]
    errors = np.random.default_rng(seed).normal(0, 0.1, targets.shape).astype(np.float32)
    predictions = targets + errors
    predictions[:, 3:6] = targets[:, 3:6] * np.exp(errors[:, 3:6])
    return predictions, targets


def time_gradients() -> None:
    if not (torch := peer("torch")):
        return
    import torch_iou
    from sightline.torch import iou

    def step(measure: Callable[..., Any], a: Any, b: Any) -> Any:
        values = measure(a, b)
        return values.detach(), *torch.autograd.grad(values.sum(), (a, b))

    metrics = ("iou_3d", "giou_3d", "diou_3d")
    measures = {metric: partial(iou, metric=metric, aligned=True) for metric in metrics}
    peers = {
        "PyTorch, sorted vertices": partial(torch_iou.iou_3d, torch_iou.area_by_vertices),
        "PyTorch, our edge integral": partial(torch_iou.iou_3d, torch_iou.area_by_edges),
    }
    pairs = [
        [torch.tensor(boxes, requires_grad=True) for boxes in pair]
        for pair in rotation(predictions_and_targets)
    ]
    calls = {
        name: [partial(step, measure, *pair) for pair in pairs]
        for name, measure in (measures | peers).items()
    }
    wide = [boxes.double() for boxes in pairs[0]]
    for name, measure in peers.items():
        for ours, other in zip(calls["iou_3d"][0](), step(measure, *wide), strict=True):
            require((ours - other).abs().max() < 1e-5, f"IoU gradients beside {name}")
    if mmcv := peer("mmcv.ops.diff_iou_rotated"):
        mmcv.sort_indices = torch_iou.sort_for_mmcv
        calls["mmcv, with a sort in PyTorch"] = theirs = [
            partial(step, lambda a, b: mmcv.diff_iou_rotated_3d(a[None], b[None])[0], *pair)
            for pair in pairs
        ]
        difference = theirs[0]()[0] - calls["iou_3d"][0]()[0]
        require(difference.abs().median() < 1e-4, "IoU beside mmcv's diff_iou_rotated_3d")
    times = medians(calls)
    rows = [[name, duration(time), ratio(time / times["iou_3d"])] for name, time in times.items()]
    print_table("IoU with its gradient, 10,000 pairs", ["method", "time", "/ iou_3d"], rows)


def run(out: Path) -> None:
    time_values()
    time_gradients()
