"""sightline.torch in eager mode: its values, types, gradients and registration."""

import importlib
import inspect

import numpy as np
import pytest

import sightline
from sightline._iou import METRICS

GRID = {"range": [-48, -48, -4, 48, 48, 4], "voxel_size": [16, 16, 8]}
#: Each changes what is kept of the crowd, or says how to find it.
NMS_OPTIONS = [
    {"metric": "iou_3d", "top_k": np.int64(300), "max_keep": 150},
    {"strategy": "mask", "backend": "cpu", "threads": 2},
    {"class_thresholds": {0: 0.5, 2: 0.01}},
    {"metric": "on_sight", "on_sight": sightline.OnSight(sensor_x=3, wrap_heading=True)},
    {"tasks": [[0, 2], [1]], "task_thresholds": [0.3, 0.02]},
    {"top_k_per_group": 50, "max_keep_per_group": {1: 5, 2: 9}},
    {"tasks": [[1], [0, 2]], "top_k_per_group": [20, 90], "max_keep_per_group": np.array([9, 30])},
    {"dropped_boxes_suppress": True, "max_center_distance": 1.5},
    {"separate_classes": [1]},
    {"classes": (0, 1)},
    {"size_factors": {1: 2.5}},
]


@pytest.fixture
def operators(torch):
    return importlib.import_module("sightline.torch")


@pytest.fixture
def pairs(torch):
    """Two sets of float64 boxes. Most rows overlap, and the last ones are apart."""
    rng = np.random.default_rng(3)
    a, b = rng.uniform([-1, -1, -0.5, 3, 2, 1, -3], [1, 1, 0.5, 5, 3, 2, 3], (2, 4, 7))
    b[-1, 0] += 9
    return torch.tensor(a, requires_grad=True), torch.tensor(b, requires_grad=True)


@pytest.mark.parametrize("options", NMS_OPTIONS, ids=lambda options: ",".join(options))
def test_nms_takes_each_option(torch, operators, crowd, options):
    boxes, scores, labels = crowd
    expected = sightline.nms(boxes, scores, 0.1, labels=labels, **options).tolist()
    if "strategy" not in options:
        assert expected != sightline.nms(boxes, scores, 0.1, labels=labels).tolist()

    def nms(boxes, scores, labels):
        return operators.nms(boxes, scores, 0.1, labels=labels, **options)

    tensors = tuple(map(torch.tensor, crowd))
    calls = [nms, torch.jit.trace(nms, tuple(tensor[:9] for tensor in tensors))]
    if torch.__version__ >= "2.4" and not any(hasattr(x, "dtype") for x in options.values()):
        torch.compiler.reset()
        calls.append(torch.compile(nms, backend="eager", fullgraph=True))
    for call in calls:
        assert call(*tensors).tolist() == expected


def test_no_argument_is_left_out(operators):
    def defaults(function):
        return {name: p.default for name, p in inspect.signature(function).parameters.items()}

    for name in set(operators.__all__) - {"nms"}:
        assert defaults(getattr(operators, name)) == defaults(getattr(sightline, name))
    tested = {"boxes", "scores", "threshold", "labels"}.union(*NMS_OPTIONS)
    assert tested == set(defaults(sightline.nms))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"threshold": "0.1"}, TypeError, "threshold: value is '0.1', expected a number"),
        ({"threshold": 1.5}, ValueError, "threshold"),
        ({"top_k": 2.5}, TypeError, "top_k: value is 2.5, expected an integer"),
        ({"metric": None}, TypeError, "metric: value is None, expected a string"),
        ({"class_thresholds": {"car": 0.1}}, TypeError, "class_thresholds: value is 'car'"),
        ({"tasks": [0, 1]}, TypeError, "tasks: value is 0, expected a sequence"),
        ({"topk": 3}, TypeError, "unexpected keyword argument 'topk'"),
        ({"boxes": np.zeros((3, 7))}, TypeError, "boxes: type is ndarray, expected a torch tensor"),
        ({"scores": [0.5]}, ValueError, "scores"),
    ],
)
def test_a_wrong_argument_is_named(torch, operators, chain, options, error, message):
    arguments = {"boxes": torch.tensor(chain[0]), "scores": chain[1], "threshold": 0.1}
    with pytest.raises(error, match=message):
        operators.nms(**arguments | options)


@pytest.mark.parametrize("mean", [False, True])
def test_voxels_are_those_of_arrays_and_have_no_gradient(torch, operators, cloud, mean):
    options = GRID | {"max_points": 2, "max_voxels": 20, "mean": mean}
    points = torch.tensor(cloud, requires_grad=True)
    found = operators.voxelize(points, **options)
    for tensor, array in zip(found, sightline.voxelize(cloud, **options), strict=True):
        assert tensor.numpy().dtype == array.dtype
        np.testing.assert_array_equal(tensor.numpy(), array)


def test_opcheck(torch2, operators, pairs, crowd, cloud):
    a, b = pairs
    boxes, scores, labels = (torch2.tensor(array[:30]) for array in crowd)
    points = torch2.tensor(cloud, requires_grad=True)
    grid = [list(map(float, values)) for values in GRID.values()]
    far = [[5e6, 0.0, -4.0, 5e6 + 64, 64.0, 4.0], grid[1]]
    ours = torch2.ops.sightline
    for operator, arguments in [
        (ours.nms, (boxes.requires_grad_(), scores, 0.1, labels)),
        (ours.iou, (a, b[:3].detach().float())),
        (ours.overlap, (a, b, "iou_3d", True, False)),
        (
            ours.iou_backward,
            (a.detach(), boxes.detach(), b.new_ones(4, 30), "iou_3d", False, False, 1),
        ),
        (ours.voxelize, (points, *grid, 2, 20)),
        (ours.voxelize, (points, *far, 2, 20, True)),
        (ours.voxelize_dynamic, (points, *grid)),
        (ours.points_in_boxes, (points, boxes)),
        (ours.point_box_pairs, (points, boxes, [3.0, 3.0, 3.0])),
    ]:
        torch2.library.opcheck(operator, arguments)


@pytest.mark.parametrize("aligned", [False, True])
@pytest.mark.parametrize("metric", METRICS)
def test_gradcheck(torch, operators, pairs, metric, aligned):
    measures = [operators.iou, operators.overlap] if metric.startswith("iou") else [operators.iou]
    for measure in measures:
        assert torch.autograd.gradcheck(
            lambda a, b, measure=measure: measure(a, b, metric=metric, aligned=aligned), pairs
        )


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_types_of_values_and_gradients(torch, operators, pairs, dtype):
    a, b = (boxes.detach().to(getattr(torch, dtype)).requires_grad_() for boxes in pairs)
    wide = [boxes.detach().double().requires_grad_() for boxes in (a, b)]
    with torch.autocast("cpu"):
        values = operators.iou(a, b)
    assert values.dtype == (torch.float64 if dtype == "float64" else torch.float32)
    expected = operators.iou(*wide)
    torch.testing.assert_close(values, expected.to(values.dtype))
    torch.testing.assert_close(
        torch.autograd.grad(values.sum(), (a, b)),
        [gradient.to(a.dtype) for gradient in torch.autograd.grad(expected.sum(), wide)],
    )


@pytest.mark.parametrize("name", ["iou", "overlap"])
@pytest.mark.parametrize("learns", [0, 1])
def test_plain_functions_pass_gradients_and_keep_their_values(
    torch, operators, pairs, name, learns
):
    boxes = [each if side == learns else each.detach() for side, each in enumerate(pairs)]
    values = getattr(sightline, name)(*boxes)
    with torch.no_grad():
        detached = getattr(sightline, name)(*boxes)
    assert (values.dtype, detached.requires_grad) == (torch.float32, False)
    assert torch.equal(values, detached)
    (expected,) = torch.autograd.grad(getattr(operators, name)(*boxes).sum(), boxes[learns])
    assert expected.abs().sum() > 0.1
    torch.testing.assert_close(torch.autograd.grad(values.sum(), boxes[learns])[0], expected)


def test_the_other_boxes_may_be_an_array(torch, pairs):
    a, b = pairs
    found = sightline.iou(a, b.detach().numpy()[::-1])
    assert found.requires_grad
    assert torch.equal(found, sightline.iou(a, b.flip(0)))


def test_no_boxes_give_no_gradient(operators, pairs):
    a, b = pairs
    operators.iou(a[:0], b).sum().backward()
    assert not a.grad.any()
    assert not b.grad.any()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_traced_loss_has_gradients(torch, operators, pairs):
    traced = torch.jit.trace(lambda a, b: sightline.iou(a, b), tuple(x.detach()[:2] for x in pairs))
    found, expected = (torch.autograd.grad(f(*pairs).sum(), pairs) for f in (traced, operators.iou))
    torch.testing.assert_close(found, expected)


def test_derivatives_that_are_missing_raise(torch, operators, pairs):
    a, b = pairs
    (gradient,) = torch.autograd.grad(operators.iou(a, b).sum(), a, create_graph=True)
    with pytest.raises(RuntimeError, match="no second derivative"):
        (gradient.square().sum() + a.sum()).backward()
    forward = torch.autograd.forward_ad
    with forward.dual_level(), pytest.raises(RuntimeError, match="jvp"):
        operators.iou(forward.make_dual(a.detach(), torch.ones_like(a)), b.detach())


def test_an_unknown_back_end_is_refused_in_float64_too(operators, pairs):
    with pytest.raises(ValueError, match="abacus"):
        operators.iou(*pairs, backend="abacus")
