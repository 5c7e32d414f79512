"""IoU, GIoU and DIoU of one pair by plain polygon routines that share nothing with the library."""

import itertools
import math


def corners(box):
    x, y, _, dx, dy, _, yaw = box
    cos, sin = math.cos(yaw), math.sin(yaw)
    local = [(dx / 2, dy / 2), (-dx / 2, dy / 2), (-dx / 2, -dy / 2), (dx / 2, -dy / 2)]
    return [(x + u * cos - v * sin, y + u * sin + v * cos) for u, v in local]


def edges(polygon):
    return zip(polygon, polygon[1:] + polygon[:1], strict=True)


def turn(a, b, c):
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def area(polygon):
    return sum(turn(polygon[0], p, q) for p, q in edges(polygon)) / 2


def clipped(polygon, window):
    """Sutherland and Hodgman's method."""
    for start, end in edges(window):
        kept = []
        for p, q in edges(polygon):
            at_p, at_q = turn(start, end, p), turn(start, end, q)
            if at_p >= 0:
                kept.append(p)
            if at_p * at_q < 0:
                share = at_p / (at_p - at_q)
                kept.append((p[0] + share * (q[0] - p[0]), p[1] + share * (q[1] - p[1])))
        polygon = kept
    return polygon


def convex_hull(points):
    """Andrew's monotone chain."""
    hull = []
    for ordered in (sorted(points), sorted(points, reverse=True)):
        chain = []
        for point in ordered:
            while len(chain) > 1 and turn(chain[-2], chain[-1], point) <= 0:
                chain.pop()
            chain.append(point)
        hull += chain[:-1]
    return hull


def reference_value(a, b, metric, overlap_only=False):
    """Of boxes whose sizes are above 0."""
    kind, space = metric.split("_")
    a, b = list(a), list(b)
    for box in (a, b):
        if space != "3d":
            box[2], box[5] = 0, 1
        if space == "aligned":
            box[6] = 0
    tops, bottoms = ([box[2] + side * box[5] / 2 for box in (a, b)] for side in (1, -1))
    shared = area(clipped(corners(a), corners(b))) * max(min(tops) - max(bottoms), 0)
    if overlap_only:
        return shared
    united = math.prod(a[3:6]) + math.prod(b[3:6]) - shared
    points, span = corners(a) + corners(b), max(tops) - min(bottoms)
    if kind == "giou":
        return shared / united - 1 + united / (area(convex_hull(points)) * span)
    if kind == "diou":
        widest = max(itertools.starmap(math.dist, itertools.combinations(points, 2)))
        diameter = math.hypot(widest, span) if space == "3d" else widest
        return shared / united - (math.dist(a[:3], b[:3]) / diameter) ** 2
    return shared / united
