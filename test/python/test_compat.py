"""compat's conventions, on values that follow from the frameworks' source."""

import math
import pickle
import warnings

import numpy as np
import pytest

from sightline.compat import mmcv, mx_driving, openpcdet
from sightline.compat.mx_driving import detection


@pytest.fixture
def crossed():
    """The footprints have IoU 1/3, and 1 with yaw ignored. The volumes have IoU 1/7."""
    return np.array([[0, 20, 0, 4, 2, 2, 0], [0, 20, 1, 4, 2, 2, np.pi / 2]]), [0.5, 0.9]


def test_mx_driving(crossed):
    assert mx_driving.nms3d(*crossed, threshold=0.5).tolist() == [1, 0]
    assert mx_driving.npu_nms3d(*crossed, iou_threshold=0.3).tolist() == [1]
    assert mx_driving.npu_nms3d_normal(*crossed, 0.5).tolist() == [1]
    with pytest.raises(TypeError, match="either threshold or iou_threshold"):
        mx_driving.nms3d_normal(*crossed)
    on_a_ray = [[0, 20, 0, 1, 1, 1, 0], [0.3, 23, 0, 1, 1, 1, 0]], [1, 2]
    assert mx_driving.nms3d_on_sight(*on_a_ray, threshold=-0.5).tolist() == [1]
    assert mx_driving.npu_nms3d_on_sight(*on_a_ray, 0.2).tolist() == [1, 0]


def test_mmcv(crossed):
    boxes = crossed[0]
    assert mmcv.nms3d(*crossed, iou_threshold=0.5).tolist() == [1, 0]
    assert mmcv.nms3d_normal(*crossed, iou_threshold=0.5).tolist() == [1]
    np.testing.assert_allclose(mmcv.boxes_iou3d(boxes_a=boxes[:1], boxes_b=boxes), [[1, 1 / 7]])
    np.testing.assert_allclose(mmcv.boxes_overlap_bev(boxes[:1], boxes), [[8, 4]])


def test_openpcdet(crossed):
    boxes = crossed[0]
    kept, nothing = openpcdet.nms_gpu(*crossed, thresh=0.5, NMS_TYPE="nms_gpu")
    assert (kept.tolist(), nothing) == ([1, 0], None)
    assert openpcdet.nms_gpu(*crossed, 0.5, pre_maxsize=1)[0].tolist() == [1]
    assert openpcdet.nms_normal_gpu(*crossed, 0.5, NMS_THRESH=0.5)[0].tolist() == [1]
    np.testing.assert_allclose(openpcdet.boxes_iou_bev(boxes[:1], boxes), [[1, 1 / 3]])
    np.testing.assert_allclose(openpcdet.boxes_iou3d_gpu(boxes[:1], boxes), [[1, 1 / 7]])
    aligned = openpcdet.boxes_aligned_iou3d_gpu(boxes, boxes[::-1])
    assert aligned.shape == (2, 1)
    np.testing.assert_allclose(aligned, 1 / 7)


@pytest.fixture(params=["numpy", "torch"])
def array(request):
    """Makes float32 arrays of one kind."""
    if request.param == "numpy":
        return np.float32
    torch = request.getfixturevalue("torch")
    return lambda values: torch.from_numpy(np.float32(values))


def assert_holds(result, expected, array, dtype="float32", atol=1e-6):
    assert type(result) is type(array([0]))
    assert (np.asarray(result).dtype, tuple(result.shape)) == (dtype, np.shape(expected))
    np.testing.assert_allclose(np.asarray(result), expected, atol=atol, rtol=0)


#: The square lies within the bar if a positive angle turns +x towards +y, and off it otherwise.
BAR, SQUARE = [0, 0, 10, 2, math.pi / 4], [2, 2, 1, 1, 0]
BAR_CORNERS, SQUARE_CORNERS = [-5, -1, 5, 1, math.pi / 4], [1.5, 1.5, 2.5, 2.5, 0]


def test_the_direction_of_mmcvs_angles(array):
    bar, square = array([BAR]), array([SQUARE])
    assert_holds(mmcv.box_iou_rotated(bar, square), [[0.05]], array)
    assert_holds(mmcv.box_iou_rotated(bar, square, clockwise=False), [[0]], array)
    assert_holds(mmcv.box_iou_rotated(square, bar, mode="iof", aligned=True), [1], array)
    assert_holds(mmcv.diff_iou_rotated_2d(bar[None], square[None]), [[0.05]], array)
    corners, scores = array([BAR_CORNERS, SQUARE_CORNERS]), array([0.25, 0.5])
    assert_holds(mmcv.boxes_iou_bev(corners[:1], corners[1:]), [[0.05]], array)
    assert_holds(mmcv.nms_bev(corners, scores, 0.01), [1], array, "int64")
    assert_holds(mmcv.nms_normal_bev(corners, scores, 0.01), [1, 0], array, "int64")
    table, kept = mmcv.nms_rotated(array([BAR, SQUARE]), scores, 0.01, clockwise=False)
    assert_holds(table, [[*SQUARE, 0.5], [*BAR, 0.25]], array)
    assert_holds(kept, [1, 0], array, "int64")


def test_the_direction_of_driving_sdks_angles(array):
    bar, square = array([BAR_CORNERS]), array([SQUARE_CORNERS])
    assert_holds(detection.boxes_overlap_bev(bar, square), [[0]], array)
    turned = array([[*BAR_CORNERS[:4], -math.pi / 4]])
    assert_holds(detection.npu_boxes_overlap_bev(turned, square), [[1]], array)
    bar, square = array([[0, 0, 0, 10, 2, 1, math.pi / 4]]), array([[2, 2, 9, 1, 1, 1, 0]])
    assert_holds(mx_driving.boxes_overlap_bev(bar, square), [[1]], array)
    assert_holds(mx_driving.boxes_iou_bev(bar, square), [[0.05]], array)
    bars = array([[[-5, -1, 5, 1, 45]], [[-5, -1, 5, 1, -45]]])
    values = detection.npu_rotated_iou(bars, array([[SQUARE_CORNERS]] * 2), True, 0, True, 0, 0)
    assert_holds(values, [[[0.05]], [[0]]], array)


def test_rotated_overlaps_are_those_that_torch_npu_expects_of_an_npu(array):
    boxes = [[35.75, 48.6562, 12, 13, 66], [43.125, 53.5625, 17, 6, -130]]
    queries = [[38.7188, 37.4062, 12, 12, -99], [52.1562, 56.6875, 18, 15, 163]]
    values = detection.npu_rotated_overlaps(array([boxes]), array([queries]), False)
    assert_holds(values, [[[13.27, 1.022], [0, 54.12]]], array, atol=0.02)  # From float16.


def test_the_scene_of_mmcvs_nms3d_test_keeps_three_boxes_that_its_margin_drops():
    draw = np.random.RandomState(42).rand
    assert len(mmcv.nms3d(np.float32(draw(555, 7)), np.float32(draw(555)), 0.3)) == 179


def test_diff_iou_rotated_3d_takes_z_as_the_centre(array):
    a, b = array([[[0, 0, 0, 4, 2, 2, 0]]] * 2), array([[[0, 0, z, 4, 2, 1, 0]] for z in (1, 0)])
    assert_holds(mmcv.diff_iou_rotated_3d(a, b), [[0.2], [0.5]], array)


def test_paired_and_host_iou_of_openpcdet(crossed, array):
    boxes = crossed[0]
    paired = openpcdet.paired_boxes_iou3d_gpu(array(boxes), array(boxes[::-1].copy()))
    assert_holds(paired, [1 / 7, 1 / 7], array)
    assert_holds(openpcdet.boxes_bev_iou_cpu(boxes[:1], array(boxes)), [[1, 1 / 3]], array)
    assert_holds(openpcdet.boxes_bev_iou_cpu(array(boxes[:1]), boxes), [[1, 1 / 3]], np.float32)


def test_each_frameworks_faces_and_z(array):
    boxes = array([[50, 0, 0, 1, 1, 1, 0], [0, 0, 0, 4, 2, 2, 0], [0, 0, 0, 1, 1, 2, 0]])
    points = array([[0, 0, -1], [0, 0, 0], [0, 0, 2], [2, 0, 1], [2.005, 0, 1], [1, 0, 1.005]])
    part = mmcv.points_in_boxes_part(points[None], boxes[None])
    assert_holds(part, [[-1, 1, 1, -1, -1, 1]], array, "int32")
    table = np.transpose([[0] * 6, [0, 1, 1, 0, 0, 1], [0, 1, 1, 0, 0, 0]])
    assert_holds(mmcv.points_in_boxes_all(points[None], boxes[None]), [table], array, "int32")
    first = openpcdet.points_in_boxes_gpu(points[None], boxes[None])
    assert_holds(first, [[1, 1, -1, 1, -1, -1]], array, "int32")
    table = [[0] * 6, [1, 1, 0, 1, 1, 0], [1, 1, 0, 0, 0, 0]]
    assert_holds(openpcdet.points_in_boxes_cpu(points, boxes), table, array, "int32")


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("values", [3, 20])
def test_voxels_keep_the_points_type_and_width(dtype, values):
    points = np.full((4, values), 0.1, dtype)
    points[:, 0] = [2.7, 0.1, 2.2, 3.1]
    grid = [1, 1, 1], [0, 0, 0, 2.5, 1, 1]  # Two and a half cells count as three.
    voxels, coords, counts = mmcv.voxelization(points, *grid, 2, 9)
    assert voxels.dtype == dtype
    np.testing.assert_array_equal(voxels, [points[[0, 2]], [points[1], np.zeros(values)]])
    assert (coords.tolist(), counts.tolist()) == ([[0, 0, 2], [0, 0, 0]], [2, 1])
    cells = mmcv.voxelization(points, *grid, -1)
    assert cells.tolist() == [[0, 0, 2], [0, 0, 0], [0, 0, 2], [-1, -1, -1]]


def test_the_voxel_layer_has_a_cap_for_training_and_one_for_testing(torch):
    layer = mmcv.Voxelization([1, 1, 1], [0, 0, 0, 3, 2, 1], 5, max_voxels=(1, 2))
    layer = pickle.loads(pickle.dumps(layer))
    points = torch.tensor([[0.5, 0, 0], [1.5, 0, 0], [2.5, 0, 0]])
    assert [len(layer.train(mode)(points)[0]) for mode in (True, False)] == [1, 2]
    assert (layer.grid_size.tolist(), layer.pcd_shape) == ([3, 2, 1], [1, 2, 3])


def test_nothing_in_gives_nothing_out(array):
    def none(*shape):
        return array(np.zeros(shape))

    dets = none(0, 5)
    table, kept = mmcv.nms_rotated(dets, none(0), 0.1)
    assert table is dets
    assert kept is None
    for result, shape in [
        (mmcv.nms(none(0, 4), none(0), 0.1)[0], (0, 5)),
        (mmcv.nms_bev(dets, none(0), 0.1), (0,)),
        (mmcv.box_iou_rotated(dets, none(2, 5), "iof"), (0, 2)),
        (mmcv.diff_iou_rotated_2d(none(2, 0, 5), none(2, 0, 5)), (2, 0)),
        (mmcv.points_in_boxes_part(none(0, 4, 3), none(0, 2, 7)), (0, 4)),
        (mmcv.points_in_boxes_all(none(1, 4, 3), none(1, 0, 7)), (1, 4, 0)),
        (openpcdet.points_in_boxes_cpu(none(0, 3), none(2, 7)), (2, 0)),
        (mmcv.voxelization(none(0, 20), [1] * 3, [0, 0, 0, 1, 1, 1])[0], (0, 35, 20)),
        (mmcv.voxelization(none(0, 4), [1] * 3, [0, 0, 0, 1, 1, 1], -1), (0, 3)),
    ]:
        assert tuple(result.shape) == shape
    assert_holds(mmcv.box_iou_rotated(none(1, 5), array([BAR]), "iof"), [[0]], array)


def test_bad_arguments_are_named(array):
    def ones(*shape):
        return array(np.ones(shape))

    for call, message in [
        (lambda: mmcv.nms_rotated(ones(2, 7), ones(2), 0.1), r"dets: .*\[2, 7\], expected \[N, 5"),
        (lambda: mmcv.nms(ones(2, 4), ones(2), 0.1, offset=2), "offset is 2"),
        (lambda: mmcv.box_iou_rotated(ones(2, 5), ones(2, 5), "giou"), "mode is 'giou'"),
        (lambda: mmcv.diff_iou_rotated_3d(ones(2, 3, 7), ones(3, 2, 7)), r"\[2, 3\] and \[3, 2\]"),
        (lambda: mmcv.points_in_boxes_all(ones(2, 1, 3), ones(1, 1, 7)), "sizes are 2 and 1"),
        (lambda: mmcv.points_in_boxes_part(ones(2, 3), ones(1, 1, 7)), r"expected \[B, M, 3\]"),
        (lambda: mmcv.voxelization(ones(2, 2), [1] * 3, [0, 0, 0, 1, 1, 1]), "2 values"),
        (lambda: mmcv.voxelization(ones(2, 3), [1, 0, 1], [0, 0, 0, 1, 1, 1]), "voxel_size"),
        (lambda: mx_driving.boxes_overlap_bev(ones(2, 5), ones(2, 7)), "boxes_b: shape"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(NotImplementedError, match="mode is 1"):
        detection.npu_rotated_iou(ones(1, 1, 5), ones(1, 1, 5), False, 1)
    with pytest.raises(NotImplementedError, match=r"mx_driving\.border_align"):
        detection.border_align(ones(1))


FOOTPRINT = [0, 1, 3, 4, 6]


def corners(boxes):
    """[N, 5] as mmcv's nms_bev takes them."""
    return (
        boxes[:, [0, 1, 0, 1, 6]]
        + boxes[:, [3, 4, 3, 4, 6]] * boxes.new_tensor([-1, -1, 1, 1, 0]) / 2
    )


def scene(torch, seed, count):
    """Boxes that overlap, and as many others."""
    rng = np.random.default_rng(seed)
    boxes = rng.uniform([-2, -1, -0.5, 1, 1, 1, -3], [2, 1, 0.5, 4, 3, 2, 3], (2, count, 7))
    return tuple(torch.from_numpy(np.float32(side)) for side in boxes)


DIFFERENTIABLE = {
    "boxes_iou3d": mmcv.boxes_iou3d,
    "diff_2d": lambda a, b: mmcv.diff_iou_rotated_2d(a[None, :, FOOTPRINT], b[None, :, FOOTPRINT]),
    "diff_3d": lambda a, b: mmcv.diff_iou_rotated_3d(a[None], b[None]),
    "boxes_iou3d_gpu": openpcdet.boxes_iou3d_gpu,
    "aligned": openpcdet.boxes_aligned_iou3d_gpu,
    "paired": openpcdet.paired_boxes_iou3d_gpu,
    "nms": lambda a, b: mmcv.nms(corners(a)[:, :4], b[:, 0], 0.1, score_threshold=0.5)[0],
    "nms_rotated": lambda a, b: mmcv.nms_rotated(a[:, FOOTPRINT], b[:, 0], 0.1)[0],
}
GRID = [1, 1, 1], [-2, -2, -1, 2, 2, 1]
DETACHED = {
    "overlap": mmcv.boxes_overlap_bev,
    "iou_bev": lambda a, b: mmcv.boxes_iou_bev(corners(a), corners(b)),
    "iof": lambda a, b: mmcv.box_iou_rotated(a[:, FOOTPRINT], b[:, FOOTPRINT], "iof"),
    "nms3d": lambda a, b: mmcv.nms3d(a, b[:, 0], 0.1),
    "nms_bev": lambda a, b: mmcv.nms_bev(corners(a), b[:, 0], 0.1, 9, 5),
    "nms_normal_bev": lambda a, b: mmcv.nms_normal_bev(corners(a), b[:, 0], 0.1),
    "part": lambda a, b: mmcv.points_in_boxes_part(a[None, :, :3], b[None]),
    "all": lambda a, b: mmcv.points_in_boxes_all(a[None, :, :3], b[None]),
    "voxels": lambda a, b: mmcv.voxelization(a, *GRID, 2, 9)[0],
    "wide_voxels": lambda a, b: mmcv.voxelization(a.repeat(1, 3), *GRID, 2, 9)[0],
    "cells": lambda a, b: mmcv.voxelization(a, *GRID, -1),
    "nms_gpu": lambda a, b: openpcdet.nms_gpu(a, b[:, 0], 0.1)[0],
    "bev_iou_cpu": openpcdet.boxes_bev_iou_cpu,
    "points_cpu": lambda a, b: openpcdet.points_in_boxes_cpu(a[:, :3], b),
    "points_gpu": lambda a, b: openpcdet.points_in_boxes_gpu(a[None, :, :3], b[None]),
    "npu_overlap": lambda a, b: mx_driving.boxes_overlap_bev(corners(a), corners(b)),
    "npu_iou": lambda a, b: mx_driving.npu_rotated_iou(
        a[None, :, FOOTPRINT], b[None, :, FOOTPRINT]
    ),
}


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_gradients_pass_where_the_originals_pass_them(torch, name):
    a, b = (boxes.double().requires_grad_() for boxes in scene(torch, 1, 6))
    DIFFERENTIABLE[name](a, b).sum().backward()
    assert a.grad[:, :2].any()
    assert b.grad[:, :2].any()
    # The others round to float32, which needs a longer step.
    loose = {} if name.startswith("diff") else {"eps": 1e-4, "atol": 2e-3}
    assert torch.autograd.gradcheck(lambda *x: DIFFERENTIABLE[name](*x).double(), (a, b), **loose)


@pytest.mark.parametrize("name", DETACHED)
def test_other_results_are_detached_as_the_originals_are(torch, name):
    assert not DETACHED[name](*(x.requires_grad_() for x in scene(torch, 1, 6))).requires_grad


@pytest.mark.parametrize("name", DIFFERENTIABLE | DETACHED)
def test_a_trace_follows_new_input(torch, name):
    function = (DIFFERENTIABLE | DETACHED)[name]
    with warnings.catch_warnings():
        warnings.simplefilter("error", torch.jit.TracerWarning)
        warnings.filterwarnings("ignore", "torch.(new_)?tensor results", torch.jit.TracerWarning)
        traced = torch.jit.trace(function, scene(torch, 1, 12), check_trace=False)
    new = scene(torch, 2, 40)
    assert function(*new).any()
    assert torch.equal(traced(*new), function(*new))


def test_a_trace_refuses_a_batch_of_another_size(torch):
    points, boxes = torch.zeros(3, 4, 3), torch.ones(3, 2, 7)
    for function in (mmcv.points_in_boxes_part, mmcv.points_in_boxes_all):
        traced = torch.jit.trace(function, (points[:2], boxes[:2]))
        with pytest.raises(RuntimeError, match="Expected 2 elements"):
            traced(points, boxes)


def test_all_of_it_compiles_into_one_graph_and_exports(torch2):
    class Everything(torch2.nn.Module):
        def forward(self, a, b):
            return [function(a, b) for function in (*DIFFERENTIABLE.values(), *DETACHED.values())]

    model, first, new = Everything(), scene(torch2, 1, 12), scene(torch2, 2, 12)
    compiled = torch2.compile(model, fullgraph=True, backend="aot_eager")
    compiled(*first)
    for recorded in (compiled, torch2.export.export(model, first).module()):
        torch2.testing.assert_close(recorded(*new), model(*new), rtol=0, atol=0)
