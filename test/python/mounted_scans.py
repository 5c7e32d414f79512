"""Scans that are cast from a lidar's true place into scenes of planes and blocks."""

import numpy as np

#: The elevations of the beams, in degrees.
BEAMS = {
    "64": np.linspace(-24.8, 2, 64),
    "32": np.linspace(-30, 10, 32),
    "16": np.linspace(-15, 15, 16),
    "wide": np.linspace(-45, 45, 32),
}


def turn(roll=0, pitch=0, yaw=0):
    """The matrix of these degrees."""
    matrix = np.eye(3)
    for (a, b), angle in zip([(1, 2), (2, 0), (0, 1)], np.radians([roll, pitch, yaw]), strict=True):
        step = np.eye(3)
        step[[a, a, b, b], [a, b, a, b]] = (
            np.cos(angle),
            -np.sin(angle),
            np.sin(angle),
            np.cos(angle),
        )
        matrix = step @ matrix
    return matrix


def plane(normal, point):
    """How far each ray goes, which is not positive or not finite if it misses."""
    return lambda start, rays: np.dot(np.subtract(point, start), normal) / (rays @ normal)


def block(least, greatest):
    def distances(start, rays):
        ends = (np.array([least, greatest]) - start)[:, None] / rays
        enters, leaves = ends.min(axis=0).max(axis=1), ends.max(axis=0).min(axis=1)
        return np.where(enters < leaves, enters, -1)

    return distances


def car(x, y):
    return block([x - 2, y - 0.85, 0.2], [x + 2, y + 0.85, 1.5])


def hill(degrees, x):
    return plane(turn(pitch=-degrees)[:, 2], [x, 0, 0])


ROAD = plane([0, 0, 1], [0, 0, 0])
CARS = [(12, 5), (-11, 4), (18, -4), (-9, -6)]
HOUSES = [block([-30, 12, 0], [25, 20, 8]), block([-10, -22, 0], [40, -14, 6])]
STREET = [ROAD, *HOUSES, *(car(*place) for place in CARS)]


def scan(scene, position=(0, 0, 1.73), rotation=None, beams="64", columns=360, width=360):
    """The points, in the sensor's own frame, of a view that is `width` degrees wide."""
    azimuths = np.linspace(-width / 2, width / 2, columns, endpoint=False) + 0.01
    up, around = (a.ravel() for a in np.radians(np.meshgrid(BEAMS[beams], azimuths)))
    rays = np.column_stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
    turned = rays if rotation is None else rays @ rotation.T
    with np.errstate(divide="ignore", invalid="ignore"):
        hits = np.array([solid(np.array(position), turned) for solid in scene])
    nearest = np.where(hits > 0, hits, np.inf).min(axis=0)
    nearest += np.random.default_rng(0).normal(0, 0.01, len(rays))
    return (rays * nearest[:, None])[nearest < 100].astype(np.float32)
