"""How NMS scales with size, and what awkward inputs cost."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from candidate_sets import CandidateSet, detector_output
from harness import duration, medians, print_table, ratio, require


def ordinary(count: int, metric: str, threshold: float) -> CandidateSet:
    """At every size, the density of 2,000 boxes on 60 objects within 100 x 100 m."""
    boxes, scores, _ = detector_output(count, count * 3 // 100, 50 * np.sqrt(count / 2000))
    return CandidateSet("ordinary", boxes, scores, None, metric, threshold)


def awkward(case: CandidateSet) -> Iterator[CandidateSet]:
    def changed(name: str, where: object, value: object) -> CandidateSet:
        boxes = case.boxes.copy()
        boxes[where] = value
        return replace(case, name=name, boxes=boxes)

    worst = case.scores.argmin()  # It stays open to the end, so every search has to consider it.
    yield changed("one box 1 km wide", np.s_[worst, 3:5], 1000)
    yield changed("one box 1e9 m away", np.s_[worst, :2], 1e9)
    yield changed("map coordinates", np.s_[:, :2], case.boxes[:, :2] + [5e5, 5.4e6])
    yield replace(case, name="all scores equal", scores=np.ones_like(case.scores))
    yield changed("all boxes identical", np.s_[:], [-20, 5, 0, 4, 2, 1.5, 0.3])
    yield replace(case, name="threshold 0", threshold=0)
    yield changed("half are 2 cm wide", np.s_[::2, 3:5], 0.02)
    yield changed("half are zero padding", np.s_[::2], 0)


def run(out: Path) -> None:
    settings = [
        ("iou_bev", 0.1),
        ("iou_bev", 0.7),
        ("iou_3d", 0.25),
        ("circle", 1),
        ("on_sight", 0.5),
    ]
    sizes = [10_000, 100_000, 1_000_000]
    growth, costs = [], {}
    for metric, threshold in settings:
        cases = {str(count): ordinary(count, metric, threshold) for count in sizes}
        times = medians({size: case.nms for size, case in cases.items()})
        per_box = [times[str(count)] / count for count in sizes]
        growth.append(
            [f"{metric} {threshold}", *map(duration, per_box), ratio(per_box[-1] / per_box[0])]
        )

        plain = cases[str(sizes[0])]
        variants = list(awkward(plain))
        for case in variants:
            require(np.array_equal(case.nms(), case.nms("mask")), f"{metric}, {case.name}")
        times = medians({case.name: case.nms for case in (plain, *variants)})
        for case in variants:
            costs.setdefault(case.name, []).append(ratio(times[case.name] / times[plain.name]))

    print_table(
        "NMS time a box, at equal density", ["", *(f"{n:,}" for n in sizes), "growth"], growth
    )
    print_table(
        f"Time over that of an ordinary set of {sizes[0]:,} boxes",
        ["input", *(row[0] for row in growth)],
        ([name, *row] for name, row in costs.items()),
    )
