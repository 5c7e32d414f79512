"""compat beside mmcv's own CPU operators, on seeded random input."""

import inspect

import numpy as np
import pytest

from sightline.compat import mmcv

pytestmark = pytest.mark.usefixtures("mmcv_ops")


@pytest.fixture(params=range(3))
def draw(request, torch):
    """Makes a float32 tensor whose columns lie between two rows."""
    rng = np.random.default_rng(request.param)
    return lambda least, most, *shape: torch.from_numpy(
        np.float32(rng.uniform(least, most, (*shape, *np.shape(least))))
    )


@pytest.fixture
def agree(torch, mmcv_ops):
    """Compares types, shapes and values, and gives ours."""

    def check(name, *arguments, atol=0, **options):
        ours, theirs = (getattr(ops, name)(*arguments, **options) for ops in (mmcv, mmcv_ops))
        torch.testing.assert_close(ours, theirs, rtol=0, atol=atol)
        return ours

    return check


def centred(draw, *shape):
    return draw([-15, -15, 1, 1, -7], [15, 15, 6, 3, 7], *shape)


def cornered(draw, count):
    boxes = centred(draw, count)
    boxes[:, 2:4] += boxes[:, :2]
    return boxes


def test_the_signatures(mmcv_ops):
    def arguments(function):
        return [(p.name, p.default) for p in inspect.signature(function).parameters.values()]

    for name in {*mmcv.__all__, "Voxelization"} - {"voxelization"}:
        assert arguments(getattr(mmcv, name)) == arguments(getattr(mmcv_ops, name)), name


@pytest.mark.parametrize("clockwise", [True, False])
def test_nms_rotated(agree, draw, clockwise):
    boxes, scores = centred(draw, 400), draw(0, 1, 400)
    for labels in (None, draw(0, 3, 400).floor()):
        _, kept = agree("nms_rotated", boxes, scores, 0.2, labels, clockwise)
        assert 100 < len(kept) < 300


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_boxes_by_their_corners(agree, draw):
    boxes, scores = cornered(draw, 400), draw(0, 1, 400)
    assert len(agree("nms_bev", boxes, scores, 0.1)) < 300
    assert len(agree("nms_bev", boxes, scores, 0.1, pre_max_size=100)) < 100
    assert len(agree("nms_bev", boxes, scores, 0.1, post_max_size=50)) == 50
    assert len(agree("nms_normal_bev", boxes, scores, 0.1)) < 300
    assert agree("boxes_iou_bev", boxes[:100], boxes[100:], atol=1e-5).max() > 0.5
    for options in ({}, {"offset": 1}, {"score_threshold": 0.6}, {"max_num": 20}):
        assert len(agree("nms", boxes[:, :4].contiguous(), scores, 0.2, **options)[1]) < 300


@pytest.mark.parametrize("clockwise", [True, False])
@pytest.mark.parametrize("mode", ["iou", "iof"])
def test_box_iou_rotated(agree, draw, mode, clockwise):
    a, b = centred(draw, 200), centred(draw, 150)
    assert agree("box_iou_rotated", a, b, mode, False, clockwise, atol=1e-5).max() > 0.5
    near = a + draw([-1, -1, 0, 0, -1], [1] * 5, 200)
    assert agree("box_iou_rotated", a, near, mode, True, clockwise, atol=1e-5).mean() > 0.2


def test_diff_iou_rotated_has_the_values_of_box_iou_rotated(torch, mmcv_ops, draw):
    a = centred(draw, 2, 100)
    b = a + draw([-1, -1, 0, 0, -1], [1] * 5, 2, 100)
    theirs = mmcv_ops.box_iou_rotated(a.flatten(0, 1), b.flatten(0, 1), aligned=True)
    torch.testing.assert_close(mmcv.diff_iou_rotated_2d(a, b), theirs.view(2, 100))


def test_points_in_boxes(torch, agree, draw):
    points = draw([-10, -10, -1], [10, 10, 3], 2, 5000)
    boxes = draw([-10, -10, -1, 1, 1, 1, -7], [10, 10, 1, 6, 3, 2, 7], 2, 30)
    table = agree("points_in_boxes_cpu", points, boxes)
    assert table.sum(2).max() > 1
    first = torch.where(table.bool().any(2), table.argmax(2), -1).int()
    torch.testing.assert_close(mmcv.points_in_boxes_part(points, boxes), first)


@pytest.mark.parametrize("values", [4, 18])
@pytest.mark.parametrize("caps", [(3, (300, 5000)), (-1, -1)])
@pytest.mark.parametrize(
    "grid",
    [
        ([0.16, 0.16, 4], [0, -3.2, -3, 6.4, 3.2, 1]),
        ([0.16, 0.3, 0.7], [-10, -2, -3, 40, 3, 1]),  # No axis has a whole number of cells.
    ],
)
def test_voxelization(torch, mmcv_ops, draw, grid, caps, values):
    points = draw([-1, -4, -4] + [0] * (values - 3), [8, 4, 2] + [1] * (values - 3), 8000)
    points[:500, 0] = draw(39.8, 40.2, 500)
    points[500:1000, :2] = (points[500:1000, :2] / 0.16).round() * 0.16  # On the cells' borders.
    ours, theirs = (ops.Voxelization(*grid, *caps) for ops in (mmcv, mmcv_ops))
    assert repr(ours) == repr(theirs)
    assert (ours.grid_size.tolist(), ours.pcd_shape) == (
        theirs.grid_size.tolist(),
        theirs.pcd_shape,
    )
    for mode in (True, False):
        found, expected = (layer.train(mode)(points) for layer in (ours, theirs))
        torch.testing.assert_close(found, expected, rtol=0, atol=0)
