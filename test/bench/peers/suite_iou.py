"""IoU beside mmcv's CPU box_iou_rotated."""

from functools import partial
from pathlib import Path

import numpy as np

import sightline
from candidate_sets import detector_output
from harness import duration, medians, peer, print_table, ratio


def run(out: Path) -> None:
    torch, mmcv = peer("torch"), peer("mmcv.ops")
    boxes = detector_output(10_000, 80, 54)[0]
    shifted = boxes + np.float32([0.3, 0.1, 0, 0, 0, 0, 0.1])
    rows = []
    for name, a, b, aligned in (
        ("200 x 200", boxes[:200], boxes[200:400], False),
        ("1,000 x 1,000", boxes[:1000], boxes[1000:2000], False),
        ("10,000 overlapping pairs", boxes, shifted, True),
    ):
        calls = {"ours": partial(sightline.iou, a, b, aligned=aligned)}
        if torch and mmcv:
            footprints = (torch.tensor(side[:, [0, 1, 3, 4, 6]]) for side in (a, b))
            calls["mmcv"] = partial(mmcv.box_iou_rotated, *footprints, aligned=aligned)
        times = medians(calls)
        rows.append([name, duration(times["ours"]), "", ""])
        if "mmcv" in calls:
            difference = np.abs(calls["ours"]() - calls["mmcv"]().numpy()).max()
            rows[-1][2:] = ratio(times["mmcv"] / times["ours"]), f"{difference:.0e}"
    print_table("IoU", ["input", "time", "mmcv / ours", "largest difference"], rows)
