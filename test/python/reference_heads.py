"""The frameworks' decoding and selection as plain float64 NumPy, sharing nothing with the kernels.

Maps are [channels, rows, columns]. A table has a row for each box: x, y, z of the centre, dx, dy,
dz, yaw, score, label, then any extras. Only the IoU of a pair comes from the library.
"""

import numpy as np

import sightline

SCORE, LABEL = 7, 8
KITTI_SPAN = (0, -39.68, 69.12, 39.68)
#: Car, pedestrian and cyclist.
KITTI_ANCHORS = [
    ((3.9, 1.6, 1.56), -1.78, (0, 1.57)),
    ((0.8, 0.6, 1.73), -0.6, (0, 1.57)),
    ((1.76, 0.6, 1.73), -0.6, (0, 1.57)),
]


def as_table(found):
    return np.column_stack([found.boxes, found.scores, found.labels, *found.extras.values()])


def sigmoid(logits):
    return 1 / (1 + np.exp(-logits))


def by_score(table):
    return table[np.argsort(-table[:, SCORE], kind="stable")]


def best(table, count):
    """The best rows, left in their order."""
    return table[np.sort(np.argsort(-table[:, SCORE], kind="stable")[:count])]


def inside(table, limits):
    return table[((table[:, :3] >= limits[:3]) & (table[:, :3] <= limits[3:])).all(axis=1)]


def overlaps(threshold):
    return lambda box, others: sightline.iou(box[None, :7], others[:, :7])[0] > threshold


def distance(box, others):
    return np.hypot(*(others[:, :2] - box[:2]).T)


def greedy_nms(table, suppresses):
    rest, kept = by_score(table), [table[:0]]
    while len(rest):
        kept.append(rest[:1])
        rest = rest[1:][~suppresses(rest[0], rest[1:])]
    return np.vstack(kept)


def anchor_grid(span, shape, anchors, *, cell_centers):
    """[rows * columns * anchors, 7], from (size, bottom, rotations) for each anchor."""

    def line(low, high, count):
        steps = np.arange(count)
        return low + (high - low) * ((steps + 0.5) / count if cell_centers else steps / (count - 1))

    cell = [[bottom + size[2] / 2, *size, yaw] for size, bottom, yaws in anchors for yaw in yaws]
    grid = np.empty((*shape, len(cell), 7))
    grid[..., 0] = line(span[0], span[2], shape[1])[None, :, None]
    grid[..., 1] = line(span[1], span[3], shape[0])[:, None, None]
    grid[..., 2:] = cell
    return grid.reshape(-1, 7)


def by_anchor(tensor, anchors):
    return np.moveaxis(tensor, 0, -1).reshape(len(anchors), -1).astype(np.float64)


def decode_anchors(anchors, residuals, *, cos_sin=False):
    """The boxes, and the channels that follow the yaw."""
    diagonal = np.hypot(anchors[:, 3], anchors[:, 4])
    centers = anchors[:, :3] + residuals[:, :3] * np.c_[diagonal, diagonal, anchors[:, 5]]
    sizes = anchors[:, 3:6] * np.exp(residuals[:, 3:6])
    turn = anchors[:, 6]
    if cos_sin:
        yaw = np.arctan2(residuals[:, 7] + np.sin(turn), residuals[:, 6] + np.cos(turn))
    else:
        yaw = turn + residuals[:, 6]
    return np.column_stack([centers, sizes, yaw]), residuals[:, 8 if cos_sin else 7 :]


def point_by_bins(yaw, logits, offset, limit_offset=0):
    period = 2 * np.pi / logits.shape[1]
    wrapped = yaw - offset - period * np.floor((yaw - offset) / period + limit_offset)
    return wrapped + offset + period * logits.argmax(axis=1)


def decode_cells(maps, origin, cell, *, sine_first=False):
    """[rows * columns, 7], from the offset, z, size and yaw maps."""
    offset, z, size, yaw = (np.asarray(each, np.float64) for each in maps)
    rows, columns = np.indices(z.shape[1:])
    x = (columns + offset[0]) * cell[0] + origin[0]
    y = (rows + offset[1]) * cell[1] + origin[1]
    angle = np.arctan2(yaw[0], yaw[1]) if sine_first else np.arctan2(yaw[1], yaw[0])
    return np.stack([x, y, z[0], *np.exp(size[:3]), angle]).reshape(7, -1).T


def by_cell(tensor):
    return tensor.reshape(len(tensor), -1).T.astype(np.float64)


def best_class_rows(boxes, scores, labels, *extras):
    """A row for each box, with the class that scores most."""
    label = np.asarray(labels)[scores.argmax(axis=1)]
    return np.column_stack([boxes, scores.max(axis=1), label, *extras])


def every_class_rows(boxes, scores, labels, *extras):
    """A row for each class of each box, class by class."""
    return np.vstack(
        [
            best_class_rows(boxes, scores[:, [channel]], [label], *extras)
            for channel, label in enumerate(labels)
        ]
    )


def openpcdet_anchor_candidates(anchors, logits, residuals, directions):
    boxes, _ = decode_anchors(anchors, by_anchor(residuals, anchors))
    boxes[:, 6] = point_by_bins(boxes[:, 6], by_anchor(directions, anchors), 0.78539)
    table = best_class_rows(boxes, sigmoid(by_anchor(logits, anchors)), range(3))
    return table[table[:, SCORE] >= 0.1]


def random_logits(rng, shape, high):
    """Far under any threshold but for `high` of them, which crowd in places and never tie."""
    logits = rng.uniform(-9, -6, shape).astype(np.float32)
    spots = rng.integers(0, shape[1:], (high // 12 + 1, 2))
    cells = np.clip(
        spots[rng.integers(len(spots), size=high)] + rng.integers(-2, 3, (high, 2)),
        0,
        np.subtract(shape[1:], 1),
    )
    channels = rng.integers(shape[0], size=high)
    logits[channels, cells[:, 0], cells[:, 1]] = rng.permutation(np.linspace(-3, 3, high))
    return logits


def random_map(rng, channels, shape, spread=0.4):
    return spread * rng.standard_normal((channels, *shape), np.float32)


def assert_same(found, expected, *, at_least=20):
    assert len(expected) >= at_least
    np.testing.assert_allclose(as_table(found), expected, rtol=1e-5, atol=2e-5)
