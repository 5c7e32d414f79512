"""The 3D IoU of N pairs in plain PyTorch, vectorised and differentiable, by two methods."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

#: A row for each of the seven fields. Unbinding once is cheaper to differentiate than indexing.
Fields = Sequence[Tensor]
#: Counter-clockwise, as shares of the extents.
CORNERS = torch.tensor([[0.5, -0.5, -0.5, 0.5], [0.5, 0.5, -0.5, -0.5]])[:, :, None]


def corners_in_frame(frame: Fields, box: Fields) -> tuple[Tensor, Tensor]:
    """x and y, each [4, N]."""
    dx, dy, turn = box[0] - frame[0], box[1] - frame[1], box[6] - frame[6]
    cos, sin = frame[6].cos(), frame[6].sin()
    x, y = dx * cos + dy * sin, dy * cos - dx * sin
    u, v = CORNERS[0] * box[3], CORNERS[1] * box[4]
    cos, sin = turn.cos(), turn.sin()
    return x + u * cos - v * sin, y + u * sin + v * cos


def away_from_zero(values: Tensor) -> Tensor:
    return torch.where(values.abs() < 1e-8, 1e-8, values)


def vertex_order(x: Tensor, y: Tensor, used: Tensor) -> Tensor:
    """[8, N] from [24, N]. Spare places repeat the first vertex, which adds no area."""
    count = used.sum(0).clamp(min=1)
    angles = torch.atan2(y - (y * used).sum(0) / count, x - (x * used).sum(0) / count)
    order = angles.masked_fill(~used, 4).T.contiguous().argsort()[:, :8].T
    return torch.where(used.gather(0, order), order, order[0])


def sort_for_mmcv(vertices: Tensor, used: Tensor) -> Tensor:
    """Stands in for the one step of mmcv's diff_iou_rotated_3d that needs CUDA."""
    x, y = vertices[0].detach().permute(2, 1, 0)
    order = vertex_order(x, y, used[0].T)
    return torch.cat([order, order[:1]]).T[None]


def area_by_vertices(a: Fields, b: Fields) -> Tensor:
    """The frameworks' method: mask 8 corners and 16 crossings, sort them by angle, and sum."""
    ax, ay = CORNERS[0] * a[3], CORNERS[1] * a[4]
    bx, by = corners_in_frame(a, b)
    ux, uy = (ax.roll(-1, 0) - ax)[:, None], (ay.roll(-1, 0) - ay)[:, None]
    vx, vy = bx.roll(-1, 0) - bx, by.roll(-1, 0) - by
    wx, wy = bx - ax[:, None], by - ay[:, None]
    divisor = away_from_zero(ux * vy - uy * vx)
    a_to_edges = wx * vy - wy * vx
    along_a = a_to_edges / divisor
    x = torch.cat([ax, bx, (ax[:, None] + along_a * ux).flatten(0, 1)])
    y = torch.cat([ay, by, (ay[:, None] + along_a * uy).flatten(0, 1)])
    with torch.no_grad():
        b_to_edges = wx * uy - wy * ux
        along_b = b_to_edges / divisor
        crosses = (along_a > 0) & (along_a < 1) & (along_b > 0) & (along_b < 1)
        used = torch.cat(
            [(a_to_edges >= 0).all(1), (b_to_edges <= 0).all(0), crosses.flatten(0, 1)]
        )
        order = vertex_order(x, y, used)
    x, y = x.gather(0, order), y.gather(0, order)
    return (x * y.roll(-1, 0) - y * x.roll(-1, 0)).sum(0) / 2


def area_by_edges(a: Fields, b: Fields) -> Tensor:
    """Sightline's own method, which needs no sort: integrate b's edges, clamped into a."""
    half_x, half_y = a[3] / 2, a[4] / 2
    x, y = corners_in_frame(a, b)
    dx, dy = away_from_zero(x.roll(-1, 0) - x), away_from_zero(y.roll(-1, 0) - y)
    first_x, first_y = half_x * dx.detach().sign(), half_y * dy.detach().sign()
    start, end = ((-first_y - y) / dy).clamp(0, 1), ((first_y - y) / dy).clamp(0, 1)
    enter = ((-first_x - x) / dx).maximum(start).minimum(end)
    leave = ((first_x - x) / dx).maximum(start).minimum(end)
    both = enter + leave
    return (dy * ((leave - enter) * (x + dx * both / 2) + first_x * (start + end - both))).sum(0)


def iou_3d(shared_area: Callable[[Fields, Fields], Tensor], one: Tensor, other: Tensor) -> Tensor:
    """Of boxes as [N, 7]."""
    a, b = one.T.contiguous().unbind(), other.T.contiguous().unbind()
    top = torch.minimum(a[2] + a[5] / 2, b[2] + b[5] / 2)
    bottom = torch.maximum(a[2] - a[5] / 2, b[2] - b[5] / 2)
    shared = shared_area(a, b) * (top - bottom).clamp(min=0)
    return shared / (a[3] * a[4] * a[5] + b[3] * b[4] * b[5] - shared)
