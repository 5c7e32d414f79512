"""GIoU, DIoU and the gradients, through the functions that the PyTorch operator calls."""

import math

import numpy as np
import pytest

import sightline
from reference_iou import reference_value
from sightline._iou import METRICS, iou_backward, iou_forward

PLAIN = METRICS[:3]
FORMULAS = [(metric, False) for metric in METRICS] + [(metric, True) for metric in PLAIN]
CAR = [10, 5, -1, 4, 2, 1.5, 0.3]
every_formula = pytest.mark.parametrize(("metric", "overlap_only"), FORMULAS)
every_metric = pytest.mark.parametrize("metric", METRICS)


def random_boxes(count, seed):
    """Of two such sets, most pairs cross, and some are nested or apart."""
    low, high = [-2, -2, -1, 0.3, 0.3, 0.3, -7], [2, 2, 1, 7, 5, 3, 7]
    return np.random.default_rng(seed).uniform(low, high, (count, 7))


def lattice_pairs(count, yaw):
    """Pairs with parallel edges, many of which coincide or touch, in a scene turned by `yaw`."""
    low, high = [-1, -1, -1, 1, 1, 1, 0], [2, 2, 2, 5, 5, 4, 4]
    boxes = np.random.default_rng(5).integers(low, high, (2, count, 7)).astype(float)
    place = (boxes[..., 0] + 1j * boxes[..., 1]) * np.exp(1j * yaw)
    boxes[..., 0], boxes[..., 1] = place.real, place.imag
    boxes[..., 6] = boxes[..., 6] * np.pi / 2 + yaw
    return boxes


def gradients(a, b, metric, overlap_only=False):
    """[2, N, 7]."""
    return np.array(iou_backward(a, b, np.ones(len(a)), metric, True, overlap_only))


def one_sided_slopes(a, b, metric, overlap_only, step):
    pairs = np.array([a, b])
    middle = iou_forward(a, b, metric, True, overlap_only)
    slopes = np.empty(pairs.shape)
    for side, field in np.ndindex(2, 7):
        moved = pairs.copy()
        moved[side, :, field] += step
        slopes[side, :, field] = (iou_forward(*moved, metric, True, overlap_only) - middle) / step
    return slopes


@every_formula
def test_values_equal_plain_polygon_routines(metric, overlap_only):
    for a, b in (
        (random_boxes(200, 1), random_boxes(200, 2)),
        (random_boxes(20, 3), random_boxes(20, 4) + np.array([300, -90, 7, 0, 0, 0, 1e12])),
        lattice_pairs(100, 0),
        lattice_pairs(100, 0.7),
    ):
        expected = [reference_value(*pair, metric, overlap_only) for pair in zip(a, b, strict=True)]
        values = iou_forward(a, b, metric, True, overlap_only)
        np.testing.assert_allclose(values, expected, rtol=0, atol=1e-11)
        np.testing.assert_array_equal(values, iou_forward(b, a, metric, True, overlap_only))
        matrix = iou_forward(a, b, metric, False, overlap_only)
        np.testing.assert_array_equal(values, matrix.diagonal())


def test_giou_and_diou_of_arrays(chain):
    boxes = chain[0]
    far = np.float32([[8, 0, 3, 4, 2, 2, 0]])
    for metric, expected in (
        ("giou_bev", [-1 / 3, -1 / 5, 0]),
        ("giou_3d", [32 / 120 - 1, 32 / 100 - 1, 32 / 80 - 1]),
        ("diou_bev", [-64 / 148, -36 / 104, -16 / 68]),
        ("diou_3d", [-73 / 173, -45 / 129, -25 / 93]),
    ):
        in_map = np.array([5e5 + 0.1, 5.4e6 + 0.1, 0, 0, 0, 0, 0])
        for a, b in ((far, boxes), (far.astype("f2"), boxes), (far + in_map, boxes + in_map)):
            values = sightline.iou(a, b, metric=metric)
            assert values.dtype == np.float32
            np.testing.assert_allclose(values, [expected], atol=1e-7)


@every_formula
def test_gradients_equal_finite_differences(metric, overlap_only):
    a, b = random_boxes(500, 1), random_boxes(500, 2)
    ahead, behind = (one_sided_slopes(a, b, metric, overlap_only, step) for step in (1e-7, -1e-7))
    found = gradients(a, b, metric, overlap_only)
    np.testing.assert_allclose(found, (ahead + behind) / 2, rtol=0, atol=1e-6)
    assert (np.abs(found).max(axis=(0, 2)) > 0.01).mean() > 0.5


@every_formula
@pytest.mark.parametrize("yaw", [0, 0.7])
def test_at_a_kink_the_gradient_lies_between_the_slopes(metric, overlap_only, yaw):
    a, b = lattice_pairs(2000, 0 if metric == "iou_aligned" else yaw)
    slopes = [one_sided_slopes(a, b, metric, overlap_only, step) for step in (1e-7, -1e-7)]
    found = gradients(a, b, metric, overlap_only)
    between = (found >= np.min(slopes, axis=0) - 1e-5) & (found <= np.max(slopes, axis=0) + 1e-5)
    # A turn or a slanting step crosses several kinks at once, and those of this metric bend
    # opposite ways. The next test has its rule for them.
    assert between[..., slice(2, 6) if metric == "giou_3d" else slice(7)].all()


@pytest.mark.parametrize("metric", ["iou_bev", "iou_3d", "giou_bev", "giou_3d"])
@pytest.mark.parametrize("yaw", [0, 0.7])
def test_a_shared_edge_gets_the_mean_of_just_inside_and_just_outside(metric, yaw):
    pairs = lattice_pairs(2000, yaw)
    growth = np.array([0, 0, 0, 1e-8, 1e-8, 1e-8, 0])
    grown = iou_forward(pairs[0] + growth, pairs[1], metric.removeprefix("g"), True, False)
    a, b = pairs[:, (grown == 0) | (grown > 1e-6)]  # Those that touch have a rule of their own.
    inside, outside = (gradients(a + sign * growth, b, metric) for sign in (-1, 1))
    assert np.abs(inside - outside).max() > 0.1
    np.testing.assert_allclose(gradients(a, b, metric), (inside + outside) / 2, atol=1e-6)


@pytest.mark.parametrize("metric", ["iou_bev", "iou_3d"])
def test_boxes_that_touch_count_as_apart_at_any_heading(metric):
    apart = iou_forward(*lattice_pairs(2000, 0), metric, True, False) < 1e-9
    assert apart.sum() > 100
    assert np.abs(gradients(*lattice_pairs(2000, 0.7)[:, apart], metric)).max() < 1e-12


@every_metric
def test_a_box_that_lags_is_pulled_straight_ahead(metric):
    yaw = 0 if metric == "iou_aligned" else 0.3
    heading = np.array([math.cos(yaw), math.sin(yaw)])
    box, target = np.array([[[*place, 0, 4, 2, 1.5, yaw]] for place in ((0, 0), heading)])
    of_box, of_target = gradients(box, target, metric)[:, 0]
    assert of_box[:2] @ heading > 0.1
    np.testing.assert_allclose(of_box[:2], heading * (of_box[:2] @ heading), atol=1e-12)
    np.testing.assert_allclose(of_box[[2, 6]], 0, atol=1e-12)
    np.testing.assert_allclose(of_target[:2], -of_box[:2], atol=1e-12)


@every_metric
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_identical_boxes_give_one_and_stay(metric, dtype):
    boxes = (random_boxes(300, 1) * [50, 50, 1, 1, 1e-3, 1, 1]).astype(dtype)
    assert (iou_forward(boxes, boxes, metric, True, False) == 1).all()
    assert not gradients(boxes, boxes, metric).any()


@every_formula
def test_extreme_boxes_have_finite_gradients(metric, overlap_only):
    rng = np.random.default_rng(1)
    a, b = rng.choice([0, 0, 1e-300, 1e-60, 1e-9, 1, 1, 2, np.pi / 2, 1e9, 3e38], (2, 20_000, 7))
    values = iou_forward(a, b, metric, True, overlap_only)
    assert np.isfinite(values).all()
    assert overlap_only or np.abs(values).max() <= 1
    assert np.isfinite(gradients(a, b, metric, overlap_only)).all()


def test_boxes_of_zero_size():
    flat, point = [10, 5, -1, 3, 0, 1, 0.3], [1, 2, 3, 0, 0, 0, 0.5]
    assert gradients([flat], [CAR], "iou_3d")[0, 0, 4] == pytest.approx(3 / 12)
    for metric, value in (("iou_3d", 0), ("giou_3d", -1), ("diou_3d", 0)):
        assert iou_forward([point], [point], metric, True, False) == value


@every_formula
def test_the_matrix_sums_its_pairs(metric, overlap_only):
    a, b = (random_boxes(count, count) * [4, 4, 1, 1, 1, 1, 1] for count in (130, 141))
    weights = np.random.default_rng(1).normal(size=(141, 130)).T
    of_a, of_b = iou_backward(a, b, weights, metric, False, overlap_only)
    each = gradients(np.repeat(a, 141, axis=0), np.tile(b, (130, 1)), metric, overlap_only)
    each = each.reshape(2, 130, 141, 7) * weights[:, :, None]
    np.testing.assert_allclose(of_a, each[0].sum(axis=1), atol=1e-11)
    np.testing.assert_allclose(of_b, each[1].sum(axis=0), atol=1e-11)


@pytest.mark.parametrize("metric", PLAIN)
def test_float32_has_the_plain_values_and_its_own_type(metric):
    a, b = (random_boxes(100, seed).astype(np.float32) for seed in (1, 2))
    for overlap_only, plain in ((False, sightline.iou), (True, sightline.overlap)):
        expected = plain(a, b, metric=metric)
        values = iou_forward(a, b, metric, False, overlap_only)
        wide = iou_forward(a, b.astype(float), metric, False, overlap_only)
        assert (values.dtype, wide.dtype) == (np.float32, np.float64)
        np.testing.assert_array_equal(values, expected)
        np.testing.assert_array_equal(wide.astype(np.float32), expected)
    of_a, of_b = iou_backward(a, b.astype(float), np.ones(100, "f2"), metric, True, False)
    assert (of_a.dtype, of_b.dtype) == (np.float32, np.float64)
    np.testing.assert_array_equal(of_a, gradients(a, b, metric)[0])


@pytest.mark.parametrize("metric", ["iou_bev", "giou_bev", "diou_bev"])
@pytest.mark.parametrize(("field", "value"), [(0, np.nan), (3, -1e-60), (4, 1e39), (6, np.inf)])
def test_an_invalid_box_gives_nan_unless_its_weight_is_zero(metric, field, value):
    a, b = random_boxes(3, 1), random_boxes(2, 2)
    a[1, :2] = 99
    a[1, field], a[2, 2] = value, np.nan
    assert np.isnan(iou_forward(a, b, metric, False, False)).tolist() == [[0, 0], [1, 1], [0, 0]]
    of_a, of_b = iou_backward(a, b, [[1, 1], [0, 1], [1, 1]], metric, False, False)
    spoilt, clean = [1, 1, 0, 1, 1, 0, 1], [0] * 7
    assert np.isnan(of_a).tolist() == [clean, spoilt, clean]
    assert np.isnan(of_b).tolist() == [clean, spoilt]


def test_no_boxes():
    none = np.empty((0, 7))
    assert sightline.iou(none, [CAR], metric="giou_3d").shape == (0, 1)
    of_a, of_b = iou_backward(none, [CAR], np.empty((0, 1)), "giou_3d", False, False)
    assert (of_a.shape, of_b.tolist()) == ((0, 7), [[0] * 7])


@pytest.mark.parametrize(
    ("metric", "reach"), [("giou_bev", 30), ("giou_3d", 30), ("diou_bev", 30), ("diou_3d", 10)]
)
def test_descent_brings_boxes_onto_their_target(metric, reach):
    """By Adam, from any size and heading, and up to `reach` metres away in x and in y."""
    target = np.tile(CAR, (64, 1))
    boxes = random_boxes(64, 1) * [reach / 2, reach / 2, 3, 1, 1, 1, 1]
    boxes[:, :3] += CAR[:3]
    mean = square = 0
    for rate in np.geomspace(0.2, 1e-4, 3000):
        uphill = gradients(boxes, target, metric)[0]
        mean, square = 0.9 * mean + 0.1 * uphill, 0.99 * square + 0.01 * uphill**2
        boxes += rate * mean / (np.sqrt(square) + 1e-12)
        boxes[:, 3:6] = np.maximum(boxes[:, 3:6], 0.01)
    assert sightline.iou(boxes, target, metric=metric[1:], aligned=True).min() > 0.999


def test_wrong_requests_are_named(chain):
    boxes, scores = chain
    for name in METRICS[3:]:
        with pytest.raises(ValueError, match=f"metric is '{name}', expected one of iou_bev"):
            sightline.nms(boxes, scores, 0.1, metric=name)
        with pytest.raises(ValueError, match=f"metric is '{name}', expected one of .*iou_aligned$"):
            sightline.overlap(boxes, boxes, metric=name)
    with pytest.raises(ValueError, match=r"metric is 'circle', expected one of .*diou_3d"):
        sightline.iou(boxes, boxes, metric="circle")
    with pytest.raises(ValueError, match="2 and 3 boxes"):
        sightline.iou(boxes[:2], boxes, metric="giou_bev", aligned=True)
    with pytest.raises(ValueError, match=r"upstream: shape is \[3\], expected \[3, 3\]"):
        iou_backward(boxes, boxes, scores, "iou_bev", False, False)
