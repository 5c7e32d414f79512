import numpy as np
import pytest

import sightline
from sightline import ops

BACKEND = sightline.available_backends()[1]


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
