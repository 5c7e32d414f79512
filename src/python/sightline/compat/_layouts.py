"""From the frameworks' box layouts to ours, along the last axis of an array or tensor."""

from sightline._kinds import Duck
from sightline.compat._dialect import library, widened


def _columns(rows: Duck, count: int) -> list[Duck]:
    wide = widened(rows)
    return [wide[..., column] for column in range(count)]


def _flat_box(x: Duck, y: Duck, dx: Duck, dy: Duck, yaw: Duck) -> Duck:
    arrays = library(x)
    return arrays.stack([x, y, arrays.zeros_like(x), dx, dy, arrays.ones_like(x), yaw], -1)


def from_centres(rows: Duck, yaw_per_unit: float = 1.0) -> Duck:
    """From x, y, width, height and angle. A positive yaw turns +x towards +y."""
    x, y, dx, dy, angle = _columns(rows, 5)
    return _flat_box(x, y, dx, dy, angle * yaw_per_unit)


def from_corners(rows: Duck, yaw_per_unit: float | None = 1.0, padding: float = 0.0) -> Duck:
    """From x1, y1, x2, y2 of the unturned box, and its angle. With None, no angle is read."""
    x1, y1, x2, y2, *angle = _columns(rows, 4 if yaw_per_unit is None else 5)
    yaw = angle[0] * yaw_per_unit if angle else library(x1).zeros_like(x1)
    return _flat_box((x1 + x2) / 2, (y1 + y2) / 2, x2 - x1 + padding, y2 - y1 + padding, yaw)


def from_bottom_z(rows: Duck) -> Duck:
    """Unlike `sightline.convert`, torch can record this."""
    x, y, bottom, dx, dy, dz, yaw = _columns(rows, 7)
    return library(x).stack([x, y, bottom + dz / 2, dx, dy, dz, yaw], -1)
