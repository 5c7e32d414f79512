"""The two forms in which the frameworks say which boxes hold which points."""

from typing import TypeAlias

import sightline
from sightline._kinds import Duck
from sightline.compat._dialect import frames, stacked

#: Along a box's heading, left and up.
Margin: TypeAlias = tuple[float, float, float]


def first_boxes(points: Duck, boxes: Duck, margin: Margin) -> Duck:
    """int32 [B, M], from points [B, M, 3] and boxes [B, T, 7]."""
    found = [
        sightline.points_in_boxes(*frame, margin=margin)
        for frame in frames(points, boxes, "points and boxes")
    ]
    return stacked(found, (points.shape[1],), "int32", points)


def mark_pairs(table: Duck, points: Duck, boxes: Duck, margin: Margin) -> None:
    """Writes 1 into the table [M, T] wherever one of T boxes holds one of M points."""
    point_indices, box_indices = sightline.point_box_pairs(points, boxes, margin=margin)
    table[point_indices, box_indices] = 1
