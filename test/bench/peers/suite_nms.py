"""NMS beside a stable sort of the scores and beside other rotated NMS; the mask beside a memset."""

import ctypes
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import sightline
from candidate_sets import CandidateSet, recorded_sets, reference_sets
from harness import duration, medians, peer, print_table, ratio, require

#: Takes [N, 5] rows of x, y, dx, dy, yaw, the scores and the threshold. Gives the call to time,
#: with the input already in the peer's own form.
Peer = Callable[[np.ndarray, np.ndarray, float], Callable[[], object]]


def in_degrees(footprints: np.ndarray) -> np.ndarray:
    return np.column_stack([footprints[:, :4], np.degrees(footprints[:, 4], dtype=np.float64)])


def find_peers() -> dict[str, Peer]:
    peers: dict[str, Peer] = {}
    if powerboxes := peer("powerboxes"):
        peers["powerboxes"] = lambda rows, scores, threshold: partial(
            powerboxes.rtree_rotated_nms, in_degrees(rows), scores.astype(float), threshold, 0.0
        )
    if cv2 := peer("cv2"):
        peers["OpenCV"] = lambda rows, scores, threshold: partial(
            cv2.dnn.NMSBoxesRotated,
            [((x, y), (dx, dy), yaw) for x, y, dx, dy, yaw in in_degrees(rows).tolist()],
            scores.tolist(),
            0.0,
            threshold,
        )
    if (torch := peer("torch")) and (mmcv := peer("mmcv.ops")):

        def nms_rotated(rows: np.ndarray, scores: np.ndarray, threshold: float) -> Callable:
            tensors = torch.tensor(rows), torch.tensor(scores)
            return lambda: mmcv.nms_rotated(*tensors, threshold)[1]

        peers["mmcv"] = nms_rotated
    return peers


def prepare(make_call: Peer, case: CandidateSet) -> tuple[Callable[[], object], set[int]]:
    """The call and the boxes that it keeps. A peer gets each class apart, split beforehand."""
    labels = np.zeros(len(case.scores)) if case.labels is None else case.labels
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    footprints = case.boxes[:, [0, 1, 3, 4, 6]]
    calls = [make_call(footprints[group], case.scores[group], case.threshold) for group in groups]
    kept = [group[np.asarray(call())] for group, call in zip(groups, calls, strict=True)]
    return lambda: [call() for call in calls], set(np.concatenate(kept).tolist())


def compare(case: CandidateSet, peers: dict[str, Peer]) -> tuple[dict[str, float], list[object]]:
    expected = case.expected_list()
    require(np.array_equal(case.nms(), expected), case.name)
    calls = {"Sightline": case.nms, "argsort": lambda: np.argsort(-case.scores, kind="stable")}
    wrong = {}
    for name, make_call in peers.items() if case.metric == "iou_bev" else ():
        calls[name], kept = prepare(make_call, case)
        wrong[name] = len(kept ^ set(expected.tolist()))
    times = medians(calls)
    ours = times["Sightline"]
    row = [
        case.name,
        len(case.scores),
        len(expected),
        duration(ours),
        ratio(ours / times["argsort"]),
    ]
    for name in peers:
        note = f" ({wrong[name]} wrong)" if wrong.get(name) else ""
        row.append(ratio(times[name] / ours) + note if name in times else "")
    return times, row


def draw_chart(times: dict[str, dict[str, float]], path: Path) -> None:
    if (pyplot := peer("matplotlib.pyplot")) is None:
        return
    styles = {
        "Sightline": ("#0b62d6", "o"),
        "argsort": ("#555555", "|"),
        "powerboxes": ("#1b9e77", "s"),
        "OpenCV": ("#e08214", "D"),
        "mmcv": ("#c2185b", "^"),
    }
    figure, axes = pyplot.subplots(figsize=(9, 5), layout="constrained")
    for name, (colour, marker) in styles.items():
        points = [(row[name], case) for case, row in times.items() if name in row]
        if points:
            label = "NumPy's stable sort of the scores" if name == "argsort" else name
            axes.scatter(*zip(*points, strict=True), s=70, c=colour, marker=marker, label=label)
    axes.set(xscale="log", xlabel="median time a call, one thread", axisbelow=True)
    axes.xaxis.set_major_formatter(lambda seconds, _: duration(seconds))
    axes.invert_yaxis()
    axes.grid(color="#e6e6e6")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(styles), frameon=False)
    figure.savefig(path, dpi=110)
    print(f"\nChart: {path}")


def time_mask(case: CandidateSet) -> list[object]:
    make = partial(sightline.suppression_mask, case.boxes, case.threshold, metric=case.metric)
    mask = make()
    times = medians(
        {
            "mask": partial(make, out=mask),
            "memset": partial(ctypes.memset, mask.ctypes, 1, mask.nbytes),
        }
    )
    return [case.name, duration(times["mask"]), ratio(times["mask"] / times["memset"])]


def run(out: Path) -> None:
    peers, reference = find_peers(), reference_sets()
    results = {case.name: compare(case, peers) for case in reference + recorded_sets()}
    times = {name: result[0] for name, result in results.items()}
    header = ["set", "boxes", "kept", "time", "/ argsort", *(f"{name} / ours" for name in peers)]
    title = f"NMS on {sightline.cpu_instruction_set()}"
    print_table(title, header, (row for _, row in results.values()))
    ratios = [times[case.name]["Sightline"] / times[case.name]["argsort"] for case in reference]
    print(
        f"\nOver argsort on the first {len(ratios)} sets: geometric mean "
        f"{statistics.geometric_mean(ratios):.2f}, worst {max(ratios):.2f}."
    )
    draw_chart(times, out / "nms.png")
    masked = [case for case in reference if case.name in ("on_sight_2500", "kitti_4096")]
    print_table("The whole mask", ["set", "time", "/ memset"], map(time_mask, masked))
