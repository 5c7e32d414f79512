"""points_in_boxes and point_box_pairs, against a plain loop over the boxes."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import sightline

CAR = [10, 20, 1, 4, 2, 1, 0]


def pairs_by_plain_loop(points, boxes, margin=0):
    points, boxes = np.float64(points)[:, :3], np.float64(boxes)
    held = np.zeros((len(points), len(boxes)), bool)
    for index, box in enumerate(boxes):
        if np.isfinite(box).all() and (box[3:6] >= 0).all():
            cos, sin = np.cos(box[6]), np.sin(box[6])
            local = (points - box[:3]) @ [[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]
            held[:, index] = (np.abs(local) <= box[3:6] / 2 + margin).all(axis=1)
    return held.nonzero()


def check(points, boxes, margin=0):
    point_indices, box_indices = expected = pairs_by_plain_loop(points, boxes, np.array(margin))
    assert len(point_indices) > 0
    assert_array_equal(sightline.point_box_pairs(points, boxes, margin=margin), expected)
    first = np.full(len(points), -1)
    held, starts = np.unique(point_indices, return_index=True)
    first[held] = box_indices[starts]
    assert_array_equal(sightline.points_in_boxes(points, boxes, margin=margin), first)


def scene(points=3000, boxes=100):
    rng = np.random.default_rng(0)
    low, high = [-20, -20, -1, 0.1, 0.1, 0.1, -7], [20, 20, 1, 12, 3, 3, 7]
    return rng.uniform(-20, 20, (points, 4)) * [1, 1, 0.1, 1], rng.uniform(low, high, (boxes, 7))


@pytest.mark.parametrize("point_type", ["f2", "f4", "f8", ">f4", "i2", "i8"])
@pytest.mark.parametrize("box_type", ["f2", "f4", "f8", "i4"])
def test_every_type(point_type, box_type):
    points, boxes = scene(1000, 30)
    check(points.astype(point_type), boxes.astype(box_type))


@pytest.mark.parametrize("margin", [0.3, -0.3, (2, 0, -0.2), (0, 0, 1e9), np.float32(50)])
def test_margins(margin):
    check(*scene(), margin)


def test_any_strides_and_widths():
    points, boxes = (np.float32(rows) for rows in scene())
    check(points[::-2], boxes[::-1])
    check(np.asfortranarray(points), np.asfortranarray(boxes))
    check(points[:, :3].copy(), boxes)
    check(np.tile(points, 5), boxes)


def test_clouds_with_named_fields():
    points, boxes = scene()
    expected = sightline.points_in_boxes(points, boxes)
    records = np.rec.fromarrays([np.zeros(len(points), "u1"), *points.T[2::-1]], names="ring,z,y,x")
    assert_array_equal(sightline.points_in_boxes(records, boxes), expected)
    cloud = sightline.PointCloud(points, ("x", "y", "z", "ring"))
    assert_array_equal(sightline.points_in_boxes(cloud, boxes), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_face_is_inside_unless_its_margin_is_negative(dtype):
    faces = dtype(CAR[:3] + np.r_[np.diag(CAR[3:6]), -np.diag(CAR[3:6])] / 2)
    beyond = np.nextafter(faces, 2 * faces - dtype(CAR[:3]))
    assert sightline.points_in_boxes(faces, [CAR]).tolist() == [0] * 6
    assert sightline.points_in_boxes(beyond[:5], [CAR]).tolist() == [-1] * 5
    open_sides = sightline.points_in_boxes(faces, [CAR], margin=(-1e-30, -1e-30, 0))
    assert open_sides.tolist() == [-1, -1, 0] * 2


def test_a_float64_heading_is_not_rounded():
    yaw = 1000.1
    ends = 1e4 * np.array([[np.cos(angle), np.sin(angle), 0] for angle in (yaw, yaw + 2e-10)])
    assert sightline.points_in_boxes(ends, [[0, 0, 0, 3e4, 2e-6, 1, yaw]]).tolist() == [0, -1]


def test_invalid_boxes_hold_nothing_and_one_of_no_size_holds_its_centre():
    boxes = np.tile(np.float32(CAR), (18, 1))
    boxes[range(7), range(7)], boxes[range(7, 14), range(7)] = np.nan, np.inf
    boxes[range(14, 17), range(3, 6)], boxes[17, 3:6] = -0.1, 0
    assert sightline.point_box_pairs([CAR[:3]], boxes, margin=1)[1].tolist() == [17]
    assert sightline.points_in_boxes([CAR[:3], [10, 20.001, 1]], boxes).tolist() == [17, -1]


def test_points_that_are_not_finite_are_in_no_box():
    points = np.float32([np.diag([odd] * 3) for odd in (np.nan, np.inf, -np.inf, 1e38)])
    first = sightline.points_in_boxes(points.reshape(-1, 3), [[0, 0, 0, 3e38, 3e38, 3e38, 0]])
    assert first.tolist() == [-1] * 9 + [0] * 3


def test_a_huge_box_and_far_outliers_among_others():
    points, boxes = (np.float32(rows) for rows in scene())
    boxes[50, 3:5] = 1e12
    points[:5, :3] = boxes[:5, :3] = np.outer([1e7, -1e10, 1e20, 3e38, -3e38], [1, -1, 0])
    check(points, boxes)


def test_map_coordinates_keep_their_precision():
    points, boxes = scene()
    near = sightline.points_in_boxes(points, boxes)
    points[:, :2] += 600_000, 5_400_000
    boxes[:, :2] += 600_000, 5_400_000
    assert_array_equal(sightline.points_in_boxes(points, boxes), near)


def test_a_hundred_thousand_boxes():
    rng = np.random.default_rng(0)
    centres = rng.permutation(np.indices((400, 250, 1)).reshape(3, -1).T) * 3
    sizes = 2 * 10 ** rng.uniform(-2, 0, (100_000, 3))
    boxes = np.c_[centres, sizes, rng.uniform(-4, 4, 100_000)]
    first = sightline.points_in_boxes(np.r_[centres + 0.005, centres + np.r_[1.5, 0, 0]], boxes)
    assert_array_equal(first, np.r_[:100_000, [-1] * 100_000])


def test_nothing():
    points, boxes = scene(5)
    assert sightline.points_in_boxes(points, []).tolist() == [-1] * 5
    assert sightline.points_in_boxes(points[:0], boxes).shape == (0,)
    for pairs in (
        sightline.point_box_pairs(points[:0], boxes),
        sightline.point_box_pairs(points, boxes[:0]),
    ):
        assert [(each.shape, each.dtype) for each in pairs] == [((0,), np.int64)] * 2


def test_tensors_are_answered_in_kind(torch):
    points, boxes = scene()
    tensors = torch.tensor(points), torch.tensor(boxes, requires_grad=True)
    first, pairs = sightline.points_in_boxes(*tensors), sightline.point_box_pairs(*tensors)
    assert [each.dtype for each in (first, *pairs)] == [torch.int32, torch.int64, torch.int64]
    assert_array_equal(first, sightline.points_in_boxes(points, boxes))
    assert_array_equal(torch.stack(pairs), pairs_by_plain_loop(points, boxes))


@pytest.mark.parametrize(
    ("wrong", "error", "message"),
    [
        ({"points": np.zeros((5, 2))}, ValueError, r"points: shape is \[5, 2\]"),
        ({"boxes": np.zeros((5, 9))}, ValueError, r"boxes: shape is \[5, 9\]"),
        ({"margin": np.nan}, ValueError, r"margin is \[nan, nan, nan\], expected -1e9 to 1e9"),
        ({"margin": (1, 2)}, ValueError, "expected one number, or three"),
        ({"margin": "123"}, TypeError, "margin: value is '123', expected a number"),
        ({"margin": None}, TypeError, "margin: value is None"),
    ],
)
def test_a_wrong_argument_is_named(wrong, error, message):
    with pytest.raises(error, match=message):
        sightline.points_in_boxes(**{"points": [CAR[:3]], "boxes": [CAR], **wrong})
