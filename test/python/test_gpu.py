"""Real torch tensors on a real GPU. Without one, these are skipped."""

import numpy as np
import pytest

import sightline
from sightline import ops
from sightline.compat import openpcdet
from test_cuda_arrays import CALLS
from test_head_tensors import each, make_frame


@pytest.fixture
def gpu(torch, cuda):
    if not torch.cuda.is_available():
        pytest.skip("torch finds no GPU")
    return lambda values: torch.tensor(values, device="cuda")


@pytest.mark.parametrize("name", ["nms", "mask", "iou", "voxelize", "voxel means", "max"])
def test_results_are_the_cpus(gpu, crowd, name):
    found, expected = CALLS[name](*map(gpu, crowd)), CALLS[name](*crowd)
    if not isinstance(expected, tuple):
        found, expected = [found], [expected]
    for tensor, values in zip(found, expected, strict=True):
        assert tensor.is_cuda
        np.testing.assert_array_equal(tensor.cpu().numpy(), values)


def test_work_follows_a_busy_side_stream(torch, gpu):
    with torch.cuda.stream(torch.cuda.Stream()):
        values = torch.zeros(1 << 24, device="cuda")
        for _ in range(200):
            values += 0.5
        floored = ops.floor(values + 0.5)
        assert bool((floored == 100).all())


def test_compat_takes_tensors_that_need_gradients(gpu, chain):
    boxes, scores = (gpu(array).requires_grad_() for array in chain)
    kept, _ = openpcdet.nms_gpu(boxes, scores, 0.1)
    assert (kept.device, kept.tolist()) == (boxes.device, [0, 2])


def test_head_tensors(torch, gpu, test_configs):
    pipeline, frame = sightline.Pipeline(test_configs / "openpcdet_anchor.yaml"), make_frame(0)
    found = pipeline.run(each(frame, lambda values: gpu(values).to(torch.bfloat16)))
    assert found.boxes.is_cuda
    np.testing.assert_array_equal(found.boxes.cpu().numpy(), pipeline.run(frame).boxes)
