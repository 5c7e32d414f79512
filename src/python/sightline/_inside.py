"""Which boxes hold which points."""

from collections.abc import Iterable, Sequence
from typing import cast

from sightline import _core
from sightline._arguments import as_number, as_numbers
from sightline._arrays import Operand, as_box_rows, like
from sightline._clouds import PointCloud, as_cloud, points_in
from sightline._kinds import Array, ArrayOf, Duck, Kind
from sightline._recording import is_recorded, operators


def as_margin(margin: Duck) -> list[float]:
    """One for each axis of a box."""
    is_one = isinstance(margin, str | bytes) or getattr(margin, "ndim", 1) == 0
    if is_one or not isinstance(margin, Iterable):
        return [as_number(margin, "margin")] * 3
    margins = as_numbers(margin, "margin")
    if len(margins) != 3:
        raise ValueError(f"margin is {margins}, expected one number, or three")
    return margins


def _operands(
    cloud: Duck, boxes: Array, margin: float | Sequence[float]
) -> tuple[Operand, list[tuple[int, str]], Operand, list[float]]:
    rows: Duck
    rows, layout = as_cloud(cloud, None)
    positions = rows if layout else rows[:, :3]
    return positions, layout, as_box_rows(boxes, "boxes", None), as_margin(margin)


def points_in_boxes(
    points: ArrayOf[Kind] | PointCloud, boxes: Array, *, margin: float | Sequence[float] = 0.0
) -> Kind:
    """The first box that holds each point, or -1, as int32 [P].

    A point on a face is inside. An invalid box holds nothing, and a point that is not finite is in
    no box. It is decided in float64 on the host, and float64 input is not rounded.

    Args:
        points: [P, 3 or more] that start with x, y and z, or a cloud with named fields.
        boxes: [N, 7].
        margin: How far beyond its faces a box reaches, in metres: one number, or three for along
            heading, left and up. Any negative value leaves out the points on those faces.
    """
    if is_recorded(points):
        return cast(Kind, operators().points_in_boxes(points, boxes, margin=margin))
    cloud = points_in(points)
    first: Kind = like(_core.points_in_boxes(*_operands(cloud, boxes, margin)), cloud)
    return first


def point_box_pairs(
    points: ArrayOf[Kind] | PointCloud, boxes: Array, *, margin: float | Sequence[float] = 0.0
) -> tuple[Kind, Kind]:
    """As `points_in_boxes`, but with every box that holds a point.

    Returns:
        The pairs' points and their boxes, as two int64 [K], by rising point and then by rising box.
    """
    if is_recorded(points):
        return cast("tuple[Kind, Kind]", operators().point_box_pairs(points, boxes, margin=margin))
    cloud = points_in(points)
    point_indices, box_indices = _core.point_box_pairs(*_operands(cloud, boxes, margin))
    return like(point_indices, cloud), like(box_indices, cloud)
