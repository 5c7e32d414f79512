"""Ray-cast scans of roads with things on them, and measures of the boxes that are found there.

Scenes are in a frame whose origin lies on the ground under the sensor.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

import sightline


@dataclass(frozen=True)
class Lidar:
    beams: int
    #: Of the lowest and the highest beam, in degrees.
    elevations: tuple[float, float]
    azimuths: int
    height: float

    def rays(self):
        up = np.radians(np.linspace(*self.elevations, self.beams))[:, None]
        around = np.linspace(-np.pi, np.pi, self.azimuths, endpoint=False) + 1e-3
        parts = np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)
        return np.stack(np.broadcast_arrays(*parts), -1).reshape(-1, 3).astype(np.float32)


LIDARS = {
    "16 beams": Lidar(16, (-15, 15), 1800, 1.8),
    "16 beams on a robot": Lidar(16, (-15, 15), 900, 0.6),
    "32 beams": Lidar(32, (-30.7, 10.7), 1084, 1.84),
    "64 beams": Lidar(64, (-24.8, 2), 1800, 1.73),
    "128 beams on a truck": Lidar(128, (-22.5, 22.5), 1024, 3.2),
}


def _kerbs(y):
    return 0.15 * np.clip((np.abs(y) - 4.3) * 50, 0, 1)


def _camber(y):
    return -0.03 * np.minimum(np.abs(y), 4.3)


#: The height of the ground at x, y.
ROADS = {
    "flat": lambda x, y: 0 * x,
    "slope": lambda x, y: 0.08 * x + 0.04 * y,
    "hill ahead": lambda x, y: 0.12 * np.maximum(x - 10, 0),
    "crest": lambda x, y: 3 * np.cos(x / 30) - 3,
    "dip": lambda x, y: 3 - 3 * np.cos(x / 30),
    "camber and kerbs": lambda x, y: _camber(y) + _kerbs(y),
    "kerbs on a slope": lambda x, y: 0.07 * x + _camber(y) + _kerbs(y),
    "waves": lambda x, y: 0.15 * np.sin(x / 3) * np.cos(y / 4),
}


def _ground_ranges(rays, height, road):
    """Steps along each ray until it is under the ground, and then bisects."""

    def is_under(some, reach):
        x, y, z = some.T * reach
        return z + height < road(x, y)

    ranges = np.full(len(rays), np.inf, np.float32)
    near, left = np.zeros_like(ranges), np.arange(len(rays))
    for last, reach in pairwise(np.geomspace(1, 110, 24).tolist()):
        hits = is_under(rays[left], reach)
        near[left[hits]], ranges[left[hits]] = last, reach
        left = left[~hits]
    found = np.isfinite(ranges)
    some, near, far = rays[found], near[found], ranges[found]
    for _ in range(10):
        middle = (near + far) / 2
        under = is_under(some, middle)
        near, far = np.where(under, near, middle), np.where(under, middle, far)
    ranges[found] = far
    return ranges


def _in_axes_of(box, vectors):
    cos, sin = np.cos(box[6]), np.sin(box[6])
    x, y, z = np.asarray(vectors).T
    return np.stack([x * cos + y * sin, y * cos - x * sin, z])


def in_boxes(points, boxes):
    """Whether each point lies in any of the boxes."""
    return sightline.points_in_boxes(points, boxes) >= 0


def scan(lidar, solids=(), road=ROADS["flat"], noise=0.02, seed=0):
    """The points in the scene's frame, and for each the index of its solid, or -1 for the ground.

    Solids are boxes. `noise` is that of the range, and half as much is added to z.
    """
    rays, sensor = lidar.rays(), np.float32([0, 0, lidar.height])
    ranges, hit = _ground_ranges(rays, lidar.height, road), np.full(len(rays), -1)
    for index, box in enumerate(np.float32(solids)):
        to_box = box[:3] - sensor
        least = np.sqrt(max(to_box @ to_box - box[3:6] @ box[3:6] / 4, 0)) or -np.inf
        aimed = np.flatnonzero(rays @ to_box >= least)
        start, along = _in_axes_of(box, -to_box[None]), _in_axes_of(box, rays[aimed])
        with np.errstate(divide="ignore"):
            ends = [(side * box[3:6, None] / 2 - start) / along for side in (-1, 1)]
        enters, leaves = np.minimum(*ends).max(0), np.maximum(*ends).min(0)
        first = (enters > 0) & (enters <= leaves) & (enters < ranges[aimed])
        ranges[aimed[first]], hit[aimed[first]] = enters[first], index
    seen, rng = ranges < 110, np.random.default_rng(seed)
    points = sensor + rays[seen] * rng.normal(ranges[seen], noise)[:, None]
    points[:, 2] += rng.normal(0, noise / 2, len(points))
    return points.astype(np.float32), hit[seen]


def solid(x, y, size, yaw=0.0, bottom=0.0):
    return [x, y, bottom + size[2] / 2, *size, yaw]


def wall(corners, height=2.0, bottom=0.0):
    """A solid from each corner to the next."""
    places = [complex(*corner) for corner in corners]
    return [
        solid(
            (a + b).real / 2, (a + b).imag / 2, (abs(b - a), 0.2, height), np.angle(b - a), bottom
        )
        for a, b in pairwise(places)
    ]


def bend(radius, offset):
    """The corners of a line beside a road that turns left."""
    angles = np.linspace(-1.2, 1.2, 25)
    return np.c_[(radius - offset) * np.sin(angles), radius - (radius - offset) * np.cos(angles)]


def lane(corners, half_width):
    """Points 0.3 m above the road, up to `half_width` from a line."""
    places = [complex(*corner) for corner in corners]
    across = 1j * np.linspace(-half_width, half_width, 31)[:, None]
    strips = [
        np.linspace(a, b, int(4 * abs(b - a))) + across * (b - a) / abs(b - a)
        for a, b in pairwise(places)
    ]
    places = np.concatenate([strip.ravel() for strip in strips])
    return np.c_[places.real, places.imag, np.full(len(places), 0.3)].astype(np.float32)


def _street(half_width):
    return [[(-70, side), (70, side)] for side in (-half_width, half_width)]


_STRAIGHT = lane([(-60, 0), (60, 0)], 3.4)
_SIDES = [part for line in _street(4) for part in wall(line, 4.5)]

#: Solids, and points of the road that lie 0.5 m or more from them.
WALLED_ROADS = {
    "street": (_SIDES, _STRAIGHT),
    "tunnel": ([*_SIDES, solid(0, 0, (140, 8, 0.5), bottom=4.5)], _STRAIGHT),
    "bridge": (
        [solid(25, 0, (10, 30, 1), bottom=4.5), *(solid(25, y, (10, 1, 4.5)) for y in (-4.5, 4.5))],
        _STRAIGHT,
    ),
    "trees": (
        [solid(x, 4.5, (0.4, 0.4, 3.2)) for x in (-15, 12, 20, 35)]
        + [solid(x, 3.5, (6, 7, 3), bottom=3.2) for x in (-15, 12, 20, 35)],
        _STRAIGHT,
    ),
    "bend": (wall(bend(25, -4)) + wall(bend(25, 4)), lane(bend(25, 0), 3.4)),
    "guard rails": (
        wall(bend(60, -4), 0.35, 0.45) + wall(bend(60, 4), 0.35, 0.45),
        lane(bend(60, 0), 3.4),
    ),
    "corner": (
        wall([(-20, -4), (18, -4), (18, 30)]) + wall([(-20, 4), (10, 4), (10, 30)]),
        np.vstack([lane([(-20, 0), (17.4, 0)], 3.4), lane([(14, 0), (14, 30)], 3.4)]),
    ),
    "dead end": (
        wall([(-10, -1.5), (6, -1.5), (6, 1.5), (-10, 1.5)]),
        lane([(-10, 0), (5.4, 0)], 0.9),
    ),
    "yard": (
        wall([(-8, -6), (9, -6), (9, 6), (-8, 6), (-8, -6)]),
        lane([(-7.4, 0), (8.4, 0)], 5.4),
    ),
}
