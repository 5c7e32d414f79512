"""How much boxes overlap."""

import numpy as np

from sightline import _core
from sightline._arguments import wrong_type
from sightline._arrays import Operand, as_box_pair, as_box_rows, empty, like, on_host
from sightline._cuda import cuda_for
from sightline._kinds import Array, ArrayOf, HostArray, Kind
from sightline._recording import is_recorded, needs_gradient, operators

_IOU, _GIOU, _DIOU, _OVERLAP = range(4)  # As IouKind counts.
_PLAIN_METRICS = ("iou_bev", "iou_3d", "iou_aligned")
_FORMULAS = {name: (name, _IOU) for name in _PLAIN_METRICS} | {
    "giou_bev": ("iou_bev", _GIOU),
    "giou_3d": ("iou_3d", _GIOU),
    "diou_bev": ("iou_bev", _DIOU),
    "diou_3d": ("iou_3d", _DIOU),
}
METRICS = tuple(_FORMULAS)


def _formula(metric: str, overlap_only: bool) -> tuple[str, int]:
    if not isinstance(metric, str):
        raise wrong_type("metric", metric, "a string")
    names = _PLAIN_METRICS if overlap_only else METRICS
    if metric not in names:
        raise ValueError(f"metric is {metric!r}, expected one of {', '.join(names)}")
    return (metric, _OVERLAP) if overlap_only else _FORMULAS[metric]


def _shape_of_values(rows: int, columns: int, aligned: bool) -> tuple[int, ...]:
    return (rows,) if aligned else (rows, columns)


def _result_type(*operands: Operand) -> str:
    return "float64" if any(each.dtype == np.float64 for each in operands) else "float32"


def iou_forward(
    a: Array,
    b: Array,
    metric: str,
    aligned: bool,
    overlap_only: bool,
    threads: int = 1,
    backend: str | None = None,
) -> HostArray:
    """The values of unrounded boxes, on the host: float64 if either set is, otherwise float32."""
    formula = _formula(metric, overlap_only)
    first, second = as_box_rows(a, "a", None), as_box_rows(b, "b", None)
    shape = _shape_of_values(first.shape[0], second.shape[0], aligned)
    values = np.empty(shape, _result_type(first, second))
    _core.iou_forward(first, second, values, formula, backend, threads)
    return values


def iou_backward(
    a: Array,
    b: Array,
    upstream: Array,
    metric: str,
    aligned: bool,
    overlap_only: bool,
    threads: int = 1,
) -> tuple[HostArray, HostArray]:
    """The gradients by a and by b of the sum of `upstream` times `iou_forward`'s values.

    Each is float64 if its boxes are, otherwise float32.
    """
    formula = _formula(metric, overlap_only)
    first, second = as_box_rows(a, "a", None), as_box_rows(b, "b", None)
    weights = on_host(upstream, "upstream")
    shape = _shape_of_values(first.shape[0], second.shape[0], aligned)
    if weights.shape != shape:
        raise ValueError(f"upstream: shape is {list(weights.shape)}, expected {list(shape)}")
    if weights.dtype != np.float32:
        weights = weights.astype(np.float64, copy=False)
    of_a = np.empty(first.shape, _result_type(first))
    of_b = np.empty(second.shape, _result_type(second))
    _core.iou_backward(first, second, weights, of_a.T, of_b.T, formula, threads)
    return of_a, of_b


def _measure(
    a: ArrayOf[Kind],
    b: Array,
    metric: str,
    aligned: bool,
    backend: str | None,
    threads: int,
    *,
    ratio: bool,
) -> Kind:
    if type(a) is not np.ndarray and (is_recorded(a) or needs_gradient(a, b)):
        recorded: Kind = operators()._iou.measure(
            a, b, metric, aligned, backend, threads, ratio=ratio, keep_float64=False
        )
        return recorded
    cuda = cuda_for(backend, ("a", "b"), a, b)
    if metric not in _PLAIN_METRICS:
        unrounded = iou_forward(a, b, metric, aligned, not ratio, threads, backend)
        return like(unrounded.astype(np.float32, copy=False), a, cuda)
    first, second = as_box_pair(a, b, cuda)
    values = empty(_shape_of_values(first.shape[0], second.shape[0], aligned), "float32", cuda)
    _core.iou(first, second, values, metric, not ratio, cuda.target if cuda else backend, threads)
    return like(values, a, cuda)


def iou(
    a: ArrayOf[Kind],
    b: Array,
    *,
    metric: str = "iou_bev",
    aligned: bool = False,
    backend: str | None = None,
    threads: int = 1,
) -> Kind:
    """The IoU of each of N boxes with each of M, as float32 [N, M].

    Values are computed in float64 and lie in [0, 1]. Boxes that are apart or of zero size give
    exactly 0, and an invalid box gives NaN. GIoU and DIoU lie in [-1, 1], go on falling as boxes
    move apart, and are always computed on the host.

    Args:
        a: [N, 7].
        b: [M, 7].
        metric: "iou_bev", "iou_3d", "iou_aligned" (yaw ignored), "giou_bev", "giou_3d",
            "diou_bev" or "diou_3d".
        aligned: Pairs a[i] with b[i] only, and returns [N].
        backend: One of `available_backends()`. None is "cuda" for CUDA arrays, otherwise "cpu".
        threads: Large inputs are spread over this many.
    """
    return _measure(a, b, metric, aligned, backend, threads, ratio=True)


def overlap(
    a: ArrayOf[Kind],
    b: Array,
    *,
    metric: str = "iou_bev",
    aligned: bool = False,
    backend: str | None = None,
    threads: int = 1,
) -> Kind:
    """As `iou`, but the shared area in square metres, or for "iou_3d" the shared volume."""
    return _measure(a, b, metric, aligned, backend, threads, ratio=False)
