import subprocess
import sys

import pytest

import sightline
from sightline.compat import mx_driving


def test_the_package_does_not_import_torch():
    script = "import sys, sightline.compat; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_tensors_are_answered_in_kind(torch, chain, dtype):
    boxes, scores = (torch.tensor(a).to(getattr(torch, dtype)).requires_grad_() for a in chain)
    kept = sightline.nms(boxes, scores, 0.1, labels=torch.zeros(3, dtype=torch.int64))
    assert (kept.dtype, kept.tolist()) == (torch.int64, [0, 2])
    assert sightline.iou(boxes, boxes).dtype == torch.float32
    batch = sightline.nms_batch(boxes.expand(2, 3, 7), scores.expand(2, 3), 0.1)
    assert torch.stack(batch).tolist() == [[0, 2], [0, 2]]


def test_a_tensor_is_written_in_place(torch, chain):
    out = torch.zeros(3, 16, dtype=torch.int16)
    sightline.suppression_mask(torch.tensor(chain[0]), 0.1, metric="iou_bev", out=out)
    assert out[:, :3].tolist() == [[1, 0, 1], [0, 1, 0], [1, 0, 1]]


def test_the_pipeline_answers_in_kind(torch, configs, chain):
    boxes, scores = map(torch.tensor, chain)
    found = sightline.Pipeline(configs / "geometric.yaml").run_boxes(boxes, scores)
    assert torch.equal(found.boxes, boxes[found.candidate_indices])


def test_a_result_returns_to_the_tensors_device(torch, chain):
    class Elsewhere(torch.Tensor):
        """Stands in for an NPU tensor: it names another device, and must be fetched to be read."""

        device = torch.device("meta")

        def numpy(self):
            raise TypeError("not on the host")

        def cpu(self):
            return self.as_subclass(torch.Tensor)

    boxes, scores = (torch.tensor(array).as_subclass(Elsewhere) for array in chain)
    kept = mx_driving.npu_nms3d(boxes, scores, 0.1)
    assert (kept.device.type, kept.shape) == ("meta", (2,))


def test_the_scatter_answers_a_tensor_in_kind(torch):
    scatter = sightline.PillarScatter(range=[0, 0, 0, 2, 1, 1], voxel_size=[1, 1, 1], channels=1)
    canvas = scatter(torch.tensor([[5.0]]), torch.tensor([[0, 0, 1]], dtype=torch.int32))
    assert torch.equal(canvas, torch.tensor([[[0, 5.0]]]))
