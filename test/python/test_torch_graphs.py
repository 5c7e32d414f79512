"""Traced, exported and compiled code gives eager's results on new inputs, or fails."""

import importlib
import subprocess
import sys

import numpy as np
import pytest

import sightline

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

GRID = {"range": [-8, -8, -2, 8, 8, 2], "voxel_size": [2, 2, 4]}
#: Of boxes and points. The first frame is the one that is recorded.
SIZES = [(20, 90), (57, 300), (3, 2), (1, 1), (0, 0)]


def frame(torch, boxes, points):
    """Boxes, scores, labels and points."""
    rng = np.random.default_rng(boxes)
    arrays = (
        rng.uniform([-6, -6, -1, 2, 1, 1, -4], [6, 6, 1, 5, 3, 2, 4], (boxes, 7)).astype("f4"),
        rng.random(boxes, "f4"),
        rng.integers(0, 3, boxes),
        rng.uniform([-9, -9, -1, 0], [9, 9, 1, 1], (points, 4)).astype("f4"),
    )
    return tuple(torch.from_numpy(array).clone() for array in arrays)


def model_of(torch, api):
    """Each operator, with some of them on the results of others."""

    class Model(torch.nn.Module):
        def forward(self, boxes, scores, labels, points):
            kept = api.nms(boxes, scores * 2, 0.1, labels=labels, class_thresholds={1: 0.02})
            voxels, coords, counts = api.voxelize(points, **GRID, max_points=3, max_voxels=40)
            return (
                kept,
                api.iou(boxes[kept], boxes, metric="iou_3d") * 2,
                api.overlap(boxes, boxes.flip(0), aligned=True),
                voxels * 2,
                coords,
                counts,
                *api.voxelize_dynamic(points, **GRID),
                api.points_in_boxes(points, boxes[kept]),
                *api.point_box_pairs(points, boxes, margin=0.5),
            )

    return Model()


def assert_same(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        assert ours.tolist() == theirs.tolist()


def assert_follows_its_inputs(torch, recorded, frames=SIZES):
    for sizes in frames:
        inputs = frame(torch, *sizes)
        assert_same(recorded(*inputs), model_of(torch, sightline)(*inputs))


def export(torch, model, **options):
    boxes, points = torch.export.Dim("boxes"), torch.export.Dim("points")
    shapes = ({0: boxes}, {0: boxes}, {0: boxes}, {0: points})
    return torch.export.export(model, frame(torch, *SIZES[0]), dynamic_shapes=shapes, **options)


@pytest.fixture(params=["sightline", "sightline.torch"])
def api(request, torch):
    return importlib.import_module(request.param)


@pytest.fixture
def compile_anew(torch2):
    torch2.compiler.reset()
    return torch2.compile


@pytest.mark.filterwarnings("error::torch.jit.TracerWarning")
def test_tracing(torch, api):
    traced = torch.jit.trace(model_of(torch, api), frame(torch, *SIZES[0]))
    assert_follows_its_inputs(torch, traced)


@pytest.mark.parametrize("strict", [False, True])
def test_export(torch2, api, strict):
    assert_follows_its_inputs(torch2, export(torch2, model_of(torch2, api), strict=strict).module())


def test_make_fx_on_real_tensors(torch2):
    from torch.fx.experimental.proxy_tensor import make_fx

    graph = make_fx(model_of(torch2, sightline))(*frame(torch2, *SIZES[0]))
    assert_follows_its_inputs(torch2, graph)


def test_compiling(torch2, compile_anew, api):
    model = model_of(torch2, api)
    compiled = compile_anew(model, backend="aot_eager", fullgraph=True, dynamic=True)
    assert_follows_its_inputs(torch2, compiled)


def test_compiling_with_graph_breaks(torch2, compile_anew):
    compiled = compile_anew(model_of(torch2, sightline), backend="eager")
    assert_follows_its_inputs(torch2, compiled, SIZES[:2])


def test_inductor_forwards_and_backwards(torch2, compile_anew):
    model = model_of(torch2, importlib.import_module("sightline.torch"))
    compiled = compile_anew(model, fullgraph=True, dynamic=True)
    # Inputs of no or one row would be compiled again, so here the results are what is empty.
    boxes, scores, labels, points = frame(torch2, 9, 30)
    nothing = boxes, scores * np.nan, labels, points + 100
    for boxes, *others in (frame(torch2, *SIZES[0]), frame(torch2, *SIZES[1]), nothing):
        boxes.requires_grad_()
        found, expected = compiled(boxes, *others), model(boxes, *others)
        assert_same(found, expected)
        gradients = [
            torch2.autograd.grad(each[1].sum() + each[2].sum(), boxes) for each in (found, expected)
        ]
        torch2.testing.assert_close(*gradients)
    assert len(found[0]) == len(found[3]) == 0


def test_a_limit_may_be_a_dynamic_size(torch2, compile_anew):
    class Half(torch2.nn.Module):
        def forward(self, boxes, scores, labels, points):
            return [sightline.nms(boxes, scores, 0.9, top_k=boxes.shape[0] // 2)]

    compiled = compile_anew(Half(), backend="eager", fullgraph=True, dynamic=True)
    inputs = frame(torch2, *SIZES[1])
    for recorded in (compiled, export(torch2, Half()).module()):
        recorded(*frame(torch2, *SIZES[0]))
        assert_same(recorded(*inputs), Half()(*inputs))


NEW_PROCESS = """
import sys
import torch
import sightline

inputs, expected = torch.load("frame.pt")
if "model.pt2" in sys.argv:  # The first use of the operators is within the compiled code.
    nms = lambda boxes, scores: sightline.nms(boxes, scores, 0.1)
    kept = torch.compile(nms, backend="eager", fullgraph=True)(*inputs[:2])
    assert torch.equal(kept, nms(*inputs[:2]))

import sightline.torch

for path in sys.argv[1:]:
    model = torch.export.load(path).module() if path.endswith(".pt2") else torch.jit.load(path)
    assert all(torch.equal(a, b) for a, b in zip(model(*inputs), expected, strict=True)), path
"""


def test_saved_graphs_run_in_a_new_process(torch, tmp_path):
    model, inputs = model_of(torch, sightline), frame(torch, *SIZES[1])
    torch.save((inputs, model(*inputs)), tmp_path / "frame.pt")
    torch.jit.trace(model, frame(torch, *SIZES[0])).save(str(tmp_path / "model.pt"))
    if torch.__version__ >= "2.4":
        torch.export.save(export(torch, model), tmp_path / "model.pt2")
    command = [sys.executable, "-c", NEW_PROCESS, *(path.name for path in tmp_path.glob("model.*"))]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def pipeline(**config):
    return sightline.Pipeline({"version": 1, "head": {"type": "boxes"}, **config})


def head_boxes(scores):
    model = sightline.Pipeline("pointpillars_kitti")
    channels = {"cls_preds": 18, "box_preds": 42, "dir_cls_preds": 12}
    tensors = {name: scores.new_full((1, 248, 216, n), -9) for name, n in channels.items()}
    tensors["cls_preds"][0, 140, 37, 0] = scores[0]
    return [model.run(tensors).scores]


POSE = sightline.Pose((1, 2, 3), (0.6, 0, 0, 0.8))
#: Calls of boxes, scores and points that have no operator.
OTHERS = {
    "explain_nms": lambda b, s, p: [sightline.explain_nms(b, s, 0.1).suppressed_by],
    "nms_batch": lambda b, s, p: sightline.nms_batch([b], [s], 0.1),
    "soft_nms": lambda b, s, p: sightline.soft_nms(b, s),
    "vote_nms": lambda b, s, p: [sightline.vote_nms(b, s, 0.1, vote_above=0.1).boxes],
    "mask": lambda b, s, p: [sightline.suppression_mask(b, 0.1, metric="iou_bev")],
    "scores alone": lambda b, s, p: [s[sightline.nms(np.ones((20, 7), "f4"), s[:20], 0.1)]],
    "run_boxes": lambda b, s, p: [pipeline().run_boxes(b, s).boxes],
    "head": lambda b, s, p: head_boxes(s),
    "prepare": lambda b, s, p: [sightline.Pipeline("pointpillars_kitti").prepare(p).coords],
    "tracker": lambda b, s, p: [sightline.Tracker().run(b, s, stamp_ns=0).boxes],
    "scatter": lambda b, s, p: [
        sightline.PillarScatter(**GRID, channels=7)(b[:1], np.zeros((1, 3), "i4"))
    ],
    "floor": lambda b, s, p: [sightline.ops.floor(p)],
    "bfloat16": lambda b, s, p: [sightline.ops.max(p.bfloat16())],
    "out": lambda b, s, p: [sightline.ops.floor(np.full(2, 1.5, "f4"), out=s[:2].clone())],
    "apply_pose": lambda b, s, p: [sightline.convert.apply_pose(POSE, b)],
    "to_bottom_z": lambda b, s, p: [sightline.convert.to_bottom_z(b)],
}


def module_of(torch, call):
    class Other(torch.nn.Module):
        def forward(self, boxes, scores, labels, points):
            return tuple(call(boxes, scores, points))

    return Other()


@pytest.mark.parametrize("name", OTHERS)
def test_other_functions_refuse_to_be_traced(torch, name):
    with pytest.raises(RuntimeError, match="would record its values as constants"):
        torch.jit.trace(module_of(torch, OTHERS[name]), frame(torch, *SIZES[0]))


@pytest.mark.parametrize("name", OTHERS)
def test_other_functions_refuse_to_be_exported(torch2, name):
    with pytest.raises(RuntimeError, match="would record its values as constants"):
        torch2.export.export(
            module_of(torch2, OTHERS[name]), frame(torch2, *SIZES[0]), strict=False
        )


@pytest.mark.filterwarnings("ignore:Dynamo does not know")
@pytest.mark.parametrize("name", OTHERS)
def test_other_functions_run_between_compiled_graphs(torch2, compile_anew, name):
    model = module_of(torch2, OTHERS[name])
    with pytest.raises(torch2._dynamo.exc.Unsupported):
        compile_anew(model, backend="eager", fullgraph=True)(*frame(torch2, *SIZES[0]))
    compiled = compile_anew(model, backend="eager")
    for sizes in SIZES[:2]:
        assert_same(compiled(*frame(torch2, *sizes)), model(*frame(torch2, *sizes)))


@pytest.mark.parametrize(
    "call",
    [
        lambda b, s, p: [sightline.nms(b, s, s.mean())],
        lambda b, s, p: [sightline.nms(b, s, 0.1, top_k=b.shape[0] // 2)],
        lambda b, s, p: [sightline.points_in_boxes(p, b, margin=s[:3])],
    ],
)
def test_a_traced_setting_is_refused(torch, call):
    with pytest.raises(RuntimeError, match=r"(threshold|top_k|margin): it is a tensor"):
        torch.jit.trace(module_of(torch, call), frame(torch, *SIZES[0]))


def test_a_mode_that_only_watches_refuses_nothing(torch2):
    from torch.utils.flop_counter import FlopCounterMode

    boxes, scores, *_ = frame(torch2, *SIZES[0])
    with FlopCounterMode(display=False):
        found = sightline.soft_nms(boxes, scores)
    assert_same(found, sightline.soft_nms(boxes, scores))
