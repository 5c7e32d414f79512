"""The operators iou and overlap, and the one that gives their gradients."""

from typing import Any

import torch

import sightline
from sightline._iou import iou_backward, iou_forward
from sightline.torch import _arguments as given
from sightline.torch._library import Function, below_autograd, define


def _backward_kernel(
    a: torch.Tensor, b: torch.Tensor, upstream: torch.Tensor, *settings: Any
) -> tuple[torch.Tensor, ...]:
    return tuple(
        torch.from_numpy(gradient).reshape(boxes.shape).to(boxes.device, boxes.dtype)
        for boxes, gradient in zip((a, b), iou_backward(a, b, upstream, *settings), strict=True)
    )


def _backward_shapes(a: torch.Tensor, b: torch.Tensor, *_: Any) -> tuple[torch.Tensor, ...]:
    return a.new_empty(a.shape), b.new_empty(b.shape)


class _FirstOrderOnly(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> Any:
        return below_autograd(_BACKWARD, *arguments)

    @staticmethod
    def backward(ctx: Any, *_: Any) -> Any:
        raise NotImplementedError("sightline: iou and overlap have no second derivative")


_BACKWARD = define(
    "iou_backward(Tensor a, Tensor b, Tensor upstream, str metric, bool aligned, "
    "bool overlap_only, int threads) -> (Tensor, Tensor)",
    _backward_kernel,
    _backward_shapes,
    _FirstOrderOnly.apply,
)


def _is_wide(a: torch.Tensor, b: torch.Tensor, keep_float64: bool) -> bool:
    return keep_float64 and torch.float64 in (a.dtype, b.dtype)


def _shapes(
    a: torch.Tensor, b: torch.Tensor, metric: str, aligned: bool, keep_float64: bool, *_: Any
) -> torch.Tensor:
    shape = (a.shape[0],) if aligned else (a.shape[0], b.shape[0])
    return a.new_empty(
        shape, dtype=torch.float64 if _is_wide(a, b, keep_float64) else torch.float32
    )


def _define_measure(name: str, plain: Function, *, overlap_only: bool) -> Function:
    def kernel(a: torch.Tensor, b: torch.Tensor, *settings: Any) -> torch.Tensor:
        metric, aligned, keep_float64, backend, threads = settings
        if not _is_wide(a, b, keep_float64):
            return plain(a, b, metric=metric, aligned=aligned, backend=backend, threads=threads)
        values = iou_forward(a, b, metric, aligned, overlap_only, threads, backend)
        return torch.from_numpy(values).to(a.device)

    class Measure(torch.autograd.Function):  # type: ignore[misc]
        @staticmethod
        def forward(ctx: Any, a: torch.Tensor, b: torch.Tensor, *settings: Any) -> Any:
            metric, aligned, _, _, threads = settings
            ctx.settings = metric, aligned, overlap_only, threads
            ctx.save_for_backward(a, b)
            return below_autograd(operator, a, b, *settings)

        @staticmethod
        def backward(ctx: Any, upstream: torch.Tensor) -> tuple[Any, ...]:
            return *_BACKWARD(*ctx.saved_tensors, upstream, *ctx.settings), *[None] * 5

    operator = define(
        f"{name}(Tensor a, Tensor b, str metric='iou_bev', bool aligned=False, "
        f"bool keep_float64=True, {given.WHERE}) -> Tensor",
        kernel,
        _shapes,
        Measure.apply,
    )
    return operator


_IOU = _define_measure("iou", sightline.iou, overlap_only=False)
_OVERLAP = _define_measure("overlap", sightline.overlap, overlap_only=True)


def measure(
    a: torch.Tensor,
    b: torch.Tensor,
    metric: str,
    aligned: bool,
    backend: str | None,
    threads: int,
    *,
    ratio: bool,
    keep_float64: bool,
) -> torch.Tensor:
    """Without `keep_float64`, the values are exactly those of the plain functions."""
    return (_IOU if ratio else _OVERLAP)(
        given.first_tensor(a, "a"),
        given.tensor_beside(b, "b", a),
        given.text(metric, "metric"),
        given.flag(aligned, "aligned"),
        keep_float64,
        *given.where(backend, threads),
    )


def iou(
    a: torch.Tensor,
    b: torch.Tensor,
    *,
    metric: str = "iou_bev",
    aligned: bool = False,
    backend: str | None = None,
    threads: int = 1,
) -> torch.Tensor:
    """`sightline.iou`, with gradients for both. It is float64 if either is, otherwise float32."""
    return measure(a, b, metric, aligned, backend, threads, ratio=True, keep_float64=True)


def overlap(
    a: torch.Tensor,
    b: torch.Tensor,
    *,
    metric: str = "iou_bev",
    aligned: bool = False,
    backend: str | None = None,
    threads: int = 1,
) -> torch.Tensor:
    """As `iou`, but the shared area in square metres, or for "iou_3d" the shared volume."""
    return measure(a, b, metric, aligned, backend, threads, ratio=False, keep_float64=True)
