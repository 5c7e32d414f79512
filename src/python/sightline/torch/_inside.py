"""The operators that find points in boxes."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import torch

import sightline
from sightline.torch import _arguments as given
from sightline.torch._library import define, unknown_size

Pairs: TypeAlias = tuple[torch.Tensor, torch.Tensor]

_ARGUMENTS = "(Tensor points, Tensor boxes, float[]? margin=None)"


def _first_shapes(points: torch.Tensor, *_: Any) -> torch.Tensor:
    return points.new_empty(points.shape[0], dtype=torch.int32)


def _pair_shapes(points: torch.Tensor, *_: Any) -> Pairs:
    pairs = unknown_size()
    return points.new_empty(pairs, dtype=torch.int64), points.new_empty(pairs, dtype=torch.int64)


def _kernel_of(plain: Any) -> Any:
    return lambda points, boxes, margin: plain(
        points, boxes, margin=0 if margin is None else margin
    )


_FIRST = define(
    f"points_in_boxes{_ARGUMENTS} -> Tensor", _kernel_of(sightline.points_in_boxes), _first_shapes
)
_PAIRS = define(
    f"point_box_pairs{_ARGUMENTS} -> (Tensor, Tensor)",
    _kernel_of(sightline.point_box_pairs),
    _pair_shapes,
)


def _arguments(points: torch.Tensor, boxes: torch.Tensor, margin: Any) -> tuple[Any, ...]:
    return (
        given.first_tensor(points, "points"),
        given.tensor_beside(boxes, "boxes", points),
        given.numbers(margin if given.has_entries(margin) else [margin] * 3, "margin"),
    )


def points_in_boxes(
    points: torch.Tensor, boxes: torch.Tensor, *, margin: float | Sequence[float] = 0.0
) -> torch.Tensor:
    """`sightline.points_in_boxes`: int32 [P], the first box that holds each point, or -1."""
    return _FIRST(*_arguments(points, boxes, margin))


def point_box_pairs(
    points: torch.Tensor, boxes: torch.Tensor, *, margin: float | Sequence[float] = 0.0
) -> Pairs:
    """`sightline.point_box_pairs`: int64 indices of points, and of the boxes that hold them."""
    pairs: Pairs = _PAIRS(*_arguments(points, boxes, margin))
    return pairs
