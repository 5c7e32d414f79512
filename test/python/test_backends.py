import os
import subprocess
import sys

import numpy as np
import pytest

import sightline
from sightline import ops

BACKEND = next(name for name in sightline.available_backends() if name.startswith("ascend"))


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.float64])
def test_host_arrays_go_through_the_device(crowd, dtype):
    boxes = crowd[0].astype(dtype)
    for call in (
        lambda **on: sightline.suppression_mask(boxes, 0.2, metric="iou_3d", **on),
        lambda **on: ops.floor(boxes[::-1, ::2], **on),
        lambda **on: ops.max(boxes, **on),
        lambda **on: ops.select(boxes > 1, boxes, 0, **on),
        lambda **on: ops.upsample_nearest3d(boxes.reshape(1, 2, 10, 20, 7), (3, 30, 16), **on),
    ):
        np.testing.assert_array_equal(call(backend=BACKEND), call(), strict=True)


def test_overlaps_are_judged_as_on_the_cpu(backend):
    values = np.arange(8, dtype=np.float32) + 0.5
    with pytest.raises(ValueError, match="output may overlap input"):
        ops.floor(values[1:], out=values[:-1], backend=backend)
    with pytest.raises(ValueError, match="output may overlap b"):
        ops.select(values > 3, 0, values[::-1], out=values, backend=backend)
    ops.floor(values[::2], out=values[1::2], backend=backend)
    assert values.tolist() == [0.5, 0, 2.5, 2, 4.5, 4, 6.5, 6]
    ops.floor(values, out=values, backend=backend)
    assert values.tolist() == [0, 0, 2, 2, 4, 4, 6, 6]


def test_fields_of_one_record_stay_aligned_on_the_device(backend):
    layout = np.dtype([("tag", "u1"), ("chosen", "?"), ("value", "f4")], align=True)
    records = np.array([(7, True, 3), (8, False, 3)], layout)
    ops.select(records["chosen"], np.float32([1, 2]), 0, out=records["value"], backend=backend)
    assert records.tolist() == [(7, True, 1), (8, False, 0)]


def test_a_mask_follows_its_own_rule_whatever_ran_before(backend, chain):
    def suppresses(threshold, metric="iou_bev", **rule):
        boxes = chain[0] + np.float32([20, 0, 0, 0, 0, 0, 0])
        mask = sightline.suppression_mask(boxes, threshold, metric=metric, backend=backend, **rule)
        return mask[0, 1] == 0

    assert suppresses(0.1)
    assert not suppresses(0.1, labels=[0, 0, 0], class_thresholds={0: 0.5})
    assert suppresses(0.1)
    assert not suppresses(0.5)
    assert not suppresses(0.5, "on_sight")
    assert suppresses(0.5, "on_sight", on_sight=sightline.OnSight(sector_width=0))
    for _ in range(2):
        with pytest.raises(ValueError, match="threshold is 2"):
            suppresses(2)


def test_a_missing_gpu_is_an_error_only_when_asked_for():
    script = (
        "import sightline, pytest\n"
        "assert sightline.ops.max([1, 2]) == 2\n"
        "with pytest.raises(NotImplementedError, match=\"backend 'cuda'\"):\n"
        "    sightline.ops.max([1, 2], backend='cuda')"
    )
    if os.environ.get("SIGHTLINE_REQUIRE_CUDA"):
        pytest.skip("the stand-in for a GPU cannot be hidden")
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    subprocess.run([sys.executable, "-c", script], env=hidden, check=True)
