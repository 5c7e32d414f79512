"""CUDA arrays through the functions, against the same calls on the CPU."""

import gc
import sys

import numpy as np
import pytest

import sightline
from fake_cuda import Bare, Cupy, Jax, Torch
from sightline import _core, ops
from sightline.compat import mmcv, mx_driving, openpcdet

GRID = {"range": (-16, -16, -2, 16, 16, 2), "voxel_size": (4, 4, 4)}
CAPS = {"max_points": 3, "max_voxels": 50}


def explained(boxes, scores, labels, **on):
    result = sightline.explain_nms(boxes, scores, 0.1, labels=labels, **on)
    return result.kept, result.suppressed_by


CALLS = {
    "nms": lambda b, s, c, **on: sightline.nms(b, s, 0.1, labels=c, **on),
    "nms of a view": lambda b, s, c, **on: sightline.nms(b[::-2], s[::2], 0.1, **on),
    "nms by the mask": lambda b, s, c, **on: sightline.nms(b, s, 0.1, strategy="mask", **on),
    "nms of nothing": lambda b, s, c, **on: sightline.nms(b[:0, 0], s[:0], 0.1, **on),
    "explain_nms": explained,
    "nms_batch": lambda b, s, c, **on: sightline.nms_batch([b, b[:50]], [s, s[:50]], 0.1, **on),
    "mask": lambda b, s, c, **on: sightline.suppression_mask(
        b[:70], 0.01, metric="iou_3d", labels=c[:70], **on
    ),
    "mask of nothing": lambda b, s, c, **on: sightline.suppression_mask(
        b[:0], 1, metric="circle", **on
    ),
    "iou": lambda b, s, c, **on: sightline.iou(b[:40], b[::3], **on),
    "iou of nothing": lambda b, s, c, **on: sightline.iou(b[:0], b, **on),
    "overlap": lambda b, s, c, **on: sightline.overlap(b, b[::-1], aligned=True, **on),
    "voxelize": lambda b, s, c, **on: sightline.voxelize(b[:, :4], **GRID, **CAPS, **on),
    "voxel means": lambda b, s, c, **on: sightline.voxelize(
        b[:, ::2], **GRID, **CAPS, mean=True, **on
    ),
    "no voxels": lambda b, s, c, **on: sightline.voxelize(b[:0], **GRID, **CAPS, **on),
    "dynamic voxels": lambda b, s, c, **on: sightline.voxelize_dynamic(b, **GRID, **on),
    "floor": lambda b, s, c, **on: ops.floor(b.T[::-1], **on),
    "max": lambda b, s, c, **on: ops.max(b, **on),
    "upsample": lambda b, s, c, **on: ops.upsample_nearest3d(b[None, None, None], (2, 9, 9), **on),
}


def assert_same(found, expected, kind):
    if not isinstance(expected, tuple | list):
        found, expected = [found], [expected]
    for array, values in zip(found, expected, strict=True):
        assert type(array) is kind
        np.testing.assert_array_equal(array.fetch(), values, strict=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.float64])
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_results_are_the_cpus_and_stay_on_the_device(kind, crowd, call, dtype):
    host = crowd[0].astype(dtype), crowd[1].astype(dtype), crowd[2]
    arrays = list(map(kind, host))
    assert_same(call(*arrays), call(*host), kind)
    assert not any("host" in array.streams for array in arrays)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_named_backend_wins_and_results_still_return(kind, crowd, call):
    assert_same(call(*map(kind, crowd), backend="cpu"), call(*crowd), kind)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_numpy_on_the_cuda_backend_gives_numpy(cuda, crowd, call):
    found, expected = call(*crowd, backend="cuda"), call(*crowd)
    assert type(found) is type(expected)
    np.testing.assert_equal(found, expected)


def test_points_in_boxes_answers_on_the_device(kind, crowd):
    for call in (sightline.points_in_boxes, sightline.point_box_pairs):
        assert_same(call(kind(crowd[0]), kind(crowd[0])), call(crowd[0], crowd[0]), kind)


def test_select_broadcasts_and_takes_numbers(kind, crowd):
    boxes, flags = crowd[0], crowd[0] > 1
    for a, b in [(boxes, boxes[0]), (boxes, 0.5), (2, boxes.astype(np.int16)), (1, 2.5)]:
        operands = (kind(each) if isinstance(each, np.ndarray) else each for each in (a, b))
        assert_same(ops.select(kind(flags), *operands), ops.select(flags, a, b), kind)
    with pytest.raises(ValueError, match=r"0\.5 is not a value of int64"):
        ops.select(kind(flags[:, 0]), kind(crowd[2]), 0.5)


def test_compat_serves_cuda_tensors(libraries, crowd):
    for call in (
        lambda boxes, scores: mmcv.nms3d(boxes, scores, 0.1),
        lambda boxes, scores: mx_driving.nms3d_on_sight(boxes, scores, 0.5),
        lambda boxes, scores: openpcdet.nms_gpu(boxes, scores, 0.1, pre_maxsize=99)[0],
        lambda boxes, scores: openpcdet.boxes_aligned_iou3d_gpu(boxes, boxes[::-1]),
    ):
        boxes, scores = map(Torch, crowd[:2])
        assert_same(call(boxes, scores), call(*crowd[:2]), Torch)
        assert boxes.streams == []


def test_the_scatter(kind):
    scatter = sightline.PillarScatter(**GRID, channels=2)
    features, coords = np.array([[1.0, 2], [3, 4]]), np.array([[0, 1, 2], [0, 7, 0]], np.int32)
    expected = scatter(features, coords).copy()
    scatter(kind(features), kind(coords[:, [0, 2, 1]]))
    canvas = scatter(kind(features), kind(coords))
    del scatter
    gc.collect()
    assert_same(canvas, expected, kind)
    named = sightline.PillarScatter(**GRID, channels=2, backend="cuda")
    np.testing.assert_array_equal(named(features, coords), expected, strict=True)


def test_a_pillar_off_the_grid_is_an_error(kind):
    scatter = sightline.PillarScatter(**GRID, channels=1)
    features, coords = np.ones((2, 1)), np.array([[0, 1, 2], [0, -1, 0]], np.int32)
    with pytest.raises(ValueError, match=r"pillar 1 is at \(z, y, x\) = \(0, -1, 0\)"):
        scatter(kind(features), kind(coords))
    assert scatter(kind(features[:1]), kind(coords[:1])).fetch().sum() == 1


def test_conversions_return_to_the_device(kind, crowd):
    lowered = sightline.convert.to_bottom_z
    assert_same(lowered(kind(crowd[0])), lowered(crowd[0]), kind)


def test_dlpack_alone_is_enough(cuda, chain):
    kept = sightline.nms(Bare(chain[0].astype(float)), Bare(chain[1]), 0.1)
    assert kept.__dlpack_device__() == (2, 0)
    assert Bare.adopt(kept).fetch().tolist() == [0, 2]


def test_bfloat16_boxes_are_widened(cuda, chain):
    boxes = Bare((chain[0].view(np.uint32) >> 16).astype(np.uint16))
    boxes.bfloat16 = True
    found = Bare.adopt(sightline.iou(boxes, boxes)).fetch()
    np.testing.assert_array_equal(found, sightline.iou(chain[0], chain[0]))


def test_whole_floats_are_labels(kind, chain):
    boxes, scores = map(kind, chain)
    assert sightline.nms(boxes, scores, 0.1, labels=kind([0.0, 1, 1])).fetch().tolist() == [0, 1]
    with pytest.raises(ValueError, match=r"that of box 1 is 0\.5"):
        sightline.nms(boxes, scores, 0.1, labels=kind([0, 0.5, 1]))


@pytest.mark.parametrize("writable", [Torch, Cupy])
def test_out_is_filled_and_returned(libraries, chain, writable):
    out = writable(np.zeros((3, 16), np.int16))
    assert sightline.suppression_mask(writable(chain[0]), 0.1, metric="iou_bev", out=out) is out
    assert out.fetch()[:, :3].tolist() == [[1, 0, 1], [0, 1, 0], [1, 0, 1]]
    values = writable([0.5, 1.5, 2.5])
    assert ops.floor(values, out=values) is values
    assert values.fetch().tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="output may overlap input"):
        ops.floor(values[1:], out=values[:2])


def test_an_immutable_out_is_refused(cuda):
    with pytest.raises(TypeError, match="out: it is a JAX array"):
        ops.floor(Jax([0.5]), out=Jax([0.5]))


def test_operands_on_different_devices_are_named(kind, chain):
    boxes, elsewhere = kind(chain[0]), kind(chain[1])
    elsewhere.index = 1
    with pytest.raises(ValueError, match="scores: it is on cuda:1 and boxes is on cuda:0"):
        sightline.nms(boxes, elsewhere, 0.1)
    with pytest.raises(ValueError, match="a: it is not on a CUDA device and b is on cuda:0"):
        sightline.iou(chain[0], boxes)
    with pytest.raises(ValueError, match="out: it is not on a CUDA device and x is on cuda:0"):
        ops.floor(boxes, out=chain[0])
    with pytest.raises(ValueError, match=r"scores\[1\]: it is not on a CUDA device"):
        sightline.nms_batch([boxes, boxes], [kind(chain[1]), chain[1]], 0.1)


def test_a_gpu_that_cannot_be_used_is_an_error_only_if_asked_for(libraries, chain):
    boxes, scores = map(Torch, chain)
    boxes.index = scores.index = 99
    assert sightline.nms(boxes, scores, 0.1).fetch().tolist() == [0, 2]
    assert boxes.streams == ["host"]
    with pytest.raises(NotImplementedError, match="device"):
        sightline.nms(boxes, scores, 0.1, backend="cuda")


@pytest.fixture
def events(libraries, monkeypatch):
    """The streams that floor was enqueued on, and those that were waited for, in order."""
    ops.floor(Bare([0.5]))
    seen, floor, synchronize = [], _core.floor, _core.synchronize
    monkeypatch.setattr(_core, "floor", lambda *a: seen.append(("run", a[3][1])) or floor(*a))
    monkeypatch.setattr(
        _core, "synchronize", lambda t: seen.append(("wait", t[1])) or synchronize(t)
    )
    return seen


@pytest.mark.parametrize(("current", "stream"), [(0, 1), (2, 2)])
def test_torch_work_is_only_enqueued_on_the_current_stream(events, current, stream):
    sys.modules["torch"].cuda.current_stream(0).cuda_stream = current
    values = Torch([0.5])
    ops.floor(values)
    assert (events, values.streams) == ([("run", stream)], [])


def test_another_librarys_operand_is_ordered_before_torchs_stream(events):
    sys.modules["torch"].cuda.current_stream(0).cuda_stream = 2
    out = Cupy([0.5])
    ops.floor(Torch([0.5]), out=out)
    assert (events, out.streams) == ([("run", 2), ("wait", 2)], [2])


def test_a_tensor_off_the_current_device_is_ordered_before_cupys_call(events):
    out = Torch([0.5])
    ops.floor(Cupy([1.5]), out=out)
    assert (out.streams, out.fetch().tolist()) == ([1], [1])


@pytest.mark.parametrize("other", [Cupy, Jax, Bare])
def test_other_producers_get_our_stream_and_finished_results(events, other):
    values = other([0.5])
    ops.floor(values)
    assert (events, values.streams) == ([("run", 1), ("wait", 1)], [1])
