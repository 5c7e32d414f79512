"""NMS that changes what it keeps: soft NMS lowers scores, and voting averages boxes."""

from dataclasses import dataclass
from typing import Any, Generic

import numpy as np

from sightline import _core
from sightline._arguments import as_number
from sightline._arrays import as_candidates, like, on_host
from sightline._cuda import cuda_for
from sightline._kinds import Array, ArrayOf, Kind
from sightline._nms import greedy_options

_CANDIDATES = ("boxes", "scores", "labels")


def soft_nms(
    boxes: ArrayOf[Kind],
    scores: Array,
    threshold: float | None = None,
    *,
    decay: str = "linear",
    sigma: float | None = None,
    min_score: float = 0.001,
    labels: Array | None = None,
    backend: str | None = None,
    threads: int = 1,
    **options: Any,
) -> tuple[Kind, Kind]:
    """The int64 indices of the boxes that soft NMS keeps, and their float32 scores, best first.

    It keeps the box with the best present score, lowers the scores of those that it overlaps, and
    repeats. The defaults are mmcv's, and the arguments that are not listed are those of `nms`.

    Args:
        threshold: For "linear", the least IoU that lowers a score. None is 0.3.
        decay: For an IoU of u, "linear" multiplies by 1 - u, and "gaussian" by exp(-u² / sigma).
        sigma: For "gaussian". None is 0.5.
        min_score: A box goes once its score is below this, so the scores must not be logits.
    """
    if decay == "gaussian" and threshold is not None:
        raise ValueError("threshold is given but decay is 'gaussian', which has none")
    if decay == "linear" and sigma is not None:
        raise ValueError("sigma is given but decay is 'linear', expected 'gaussian'")
    greedy = greedy_options("soft_nms", 0.3 if threshold is None else threshold, options)
    settings = (*greedy, None, decay, 0.5 if sigma is None else sigma, min_score)
    cuda = cuda_for(backend, _CANDIDATES, boxes, scores, labels)
    candidates = as_candidates(boxes, scores, labels, cuda)
    kept, lowered = _core.soft_nms(candidates, settings, cuda.target if cuda else backend, threads)
    return like(kept, boxes, cuda), like(lowered, boxes, cuda)


@dataclass(frozen=True, eq=False)
class VotedBoxes(Generic[Kind]):
    """The K boxes that `vote_nms` keeps, best first."""

    #: What `nms` returns.
    kept: Kind
    #: [K, 7] of float32, or of float64 in map coordinates.
    boxes: Kind
    #: [K, 2] of float32, if velocities were given.
    velocity: Kind | None


def vote_nms(
    boxes: ArrayOf[Kind],
    scores: Array,
    threshold: float,
    *,
    vote_above: float = 0.5,
    velocity: Array | None = None,
    labels: Array | None = None,
    backend: str | None = None,
    threads: int = 1,
    **options: Any,
) -> VotedBoxes[Kind]:
    """`nms`, after which each kept box becomes the mean of its voters, weighted by score.

    The arguments that are not listed are those of `nms`.

    Args:
        vote_above: A box's voters are itself and those that it suppressed with a greater IoU.
        velocity: [N, 2], to be averaged likewise.
    """
    greedy = greedy_options("vote_nms", threshold, options)
    settings = (*greedy, as_number(vote_above, "vote_above"))
    cuda = cuda_for(backend, _CANDIDATES, boxes, scores, labels)
    candidates = as_candidates(boxes, scores, labels, cuda)
    rows, _, _, origin = candidates
    moving = None if velocity is None else on_host(velocity, "velocity").astype(np.float64)
    if moving is not None and moving.shape != (rows.shape[0], 2):
        raise ValueError(f"velocity: shape is {list(moving.shape)}, expected [{rows.shape[0]}, 2]")
    target = cuda.target if cuda else backend
    kept, means, speeds = _core.vote_nms(candidates, moving, settings, target, threads)
    if origin is not None:
        means = means.astype(np.float64)
        means[:, :3] += origin
    return VotedBoxes(
        like(kept, boxes, cuda),
        like(means, boxes, cuda),
        None if moving is None else like(speeds.reshape(-1, 2).astype(np.float32), boxes, cuda),
    )
