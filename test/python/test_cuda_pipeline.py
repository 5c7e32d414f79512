"""CUDA arrays through a Pipeline, against the same frames on the CPU."""

import sys

import numpy as np
import pytest

import sightline
from fake_cuda import Torch
from test_head_tensors import each, make_frame
from test_networks import FILES, place, plain_network, save_models

SMALL = ["voxels.max_voxels=500"]


@pytest.fixture
def anchors(test_configs):
    return test_configs / "openpcdet_anchor.yaml"


@pytest.fixture
def centers(configs):
    return configs / "centerpoint_autoware.yaml"


def assert_same(found, expected, kind):
    """Of Detections or PreparedFrames."""
    for frame in (found, expected):
        getattr(frame, "voxels", None)  # They are among its vars once they are read.
    for name, values in (vars(expected) | getattr(expected, "extras", {})).items():
        if isinstance(values, np.ndarray):
            array = (vars(found) | getattr(found, "extras", {}))[name]
            assert type(array) is kind, name
            assert len(values) > 1
            fetched = array if kind is np.ndarray else array.fetch()
            np.testing.assert_array_equal(fetched, values, strict=True, err_msg=name)
    assert found.dropped == expected.dropped


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.float64])
def test_head_tensors(kind, anchors, dtype):
    pipeline = sightline.Pipeline(anchors)
    frame = each(make_frame(0), lambda values: values.astype(dtype))
    tensors = each(frame, kind)
    assert_same(pipeline.run(tensors), pipeline.run(frame), kind)
    assert not any("host" in tensor.streams for tensor in tensors.values())


def test_a_frame_in_two_calls(kind, anchors):
    pipeline, frame = sightline.Pipeline(anchors), make_frame(0)
    expected = pipeline.run(frame)
    pipeline.enqueue(each(frame, kind))
    with pytest.raises(ValueError, match="collect first"):
        pipeline.enqueue(frame)
    assert_same(pipeline.collect(), expected, kind)


def test_a_batch_of_quantized_tensors(kind, anchors):
    pipeline, frames = sightline.Pipeline(anchors), [make_frame(0), make_frame(1)]
    batch = {name: (np.stack([f[name] for f in frames]) * 8).astype(np.int8) for name in frames[0]}
    scales = dict.fromkeys(batch, 1 / 8)
    results = pipeline.run_batch(each(batch, kind), quantization=scales)
    for found, expected in zip(
        results, pipeline.run_batch(batch, quantization=scales), strict=True
    ):
        assert_same(found, expected, kind)


@pytest.mark.parametrize("named", [{"backend": "cpu"}, {"overrides": ["runtime.backend=cpu"]}])
def test_a_named_backend_wins(libraries, anchors, named, monkeypatch):
    pipeline, frame = sightline.Pipeline(anchors, **named), make_frame(0)
    monkeypatch.setattr(sys.modules["torch"], "to_dlpack", lambda host: host.numpy().__dlpack__())
    tensors = each(frame, lambda values: Torch(values.astype(np.float32)))
    monkeypatch.setattr("sightline._head_tensors._torch_types", lambda: {"float32"})
    assert_same(pipeline.run(tensors), pipeline.run(frame), Torch)
    assert tensors["cls_preds"].streams == ["host"]


def test_tensors_on_different_devices_are_named(kind, anchors):
    tensors = make_frame(0)
    tensors["box_preds"] = kind(tensors["box_preds"])
    with pytest.raises(ValueError, match="cls_preds: it is not on a CUDA device and box_preds is"):
        sightline.Pipeline(anchors).run(tensors)


def test_ready_made_boxes(kind, configs, crowd):
    pipeline = sightline.Pipeline(configs / "camera_on_sight.yaml")
    assert_same(pipeline.run_boxes(*map(kind, crowd[:2])), pipeline.run_boxes(*crowd[:2]), kind)


def test_ready_made_boxes_stay_on_the_device_and_keep_their_columns(kind, configs, crowd):
    pipeline = sightline.Pipeline(configs / "camera_on_sight.yaml")
    arrays = [kind(values) for values in crowd]
    ids = np.arange(400, dtype=np.int16)
    found = pipeline.run_boxes(*arrays, extras={"id": kind(ids)}, keep_candidates=True)
    assert not any("host" in array.streams for array in arrays)
    expected = pipeline.run_boxes(*crowd, extras={"id": ids}, keep_candidates=True)
    assert_same(found, expected, kind)
    assert_same(found.removed, expected.removed, kind)
    assert_same(found[kind(np.array([2, 0]))], expected[[2, 0]], kind)


def test_the_geometric_head(kind, configs, street):
    points = np.vstack([street, street * np.float32([-1, -1, 1])])
    pipeline = sightline.Pipeline(configs / "geometric.yaml")
    assert_same(pipeline.run(kind(points)), pipeline.run(points), kind)


def test_prepare_keeps_sweeps_when_clouds_come_from_elsewhere(kind, centers, cloud):
    pipeline, on_cpu = (sightline.Pipeline(centers, overrides=SMALL) for _ in range(2))
    for order in ([kind, kind, np.ndarray], [np.ndarray, kind]):
        for tick, cloud_kind in enumerate(order):
            points = cloud + tick
            given = points if cloud_kind is np.ndarray else kind(points)
            found = pipeline.prepare(given, **place(tick))
            assert found.past_sweeps == min(tick, 1)
            assert_same(found, on_cpu.prepare(points, **place(tick)), cloud_kind)
        pipeline.reset()
        on_cpu.reset()


def test_a_change_and_a_reset_reach_the_frames_of_a_stream(kind, cloud):
    pipeline = sightline.Pipeline(
        "pillars_kitti_input", overrides=["preprocess.intensity_range=null"]
    )

    def twist_at(tick):
        stamp_ns = tick * 10**8
        late = sightline.Scan(kind(cloud), stamp_ns=stamp_ns - 10**7)
        pose = sightline.Pose((tick, 0, 0))
        return pipeline.prepare(late, stamp_ns=stamp_ns, world_from_sensor=pose).twist

    assert twist_at(0) is None
    pipeline.set("head.score_threshold", 0.5)
    assert twist_at(1).linear == pytest.approx((10, 0, 0))
    boxes = kind(np.float32([[0, 0, 0, 4, 2, 2, 0]]))
    assert len(pipeline.run_boxes(boxes, kind(np.float32([0.4])))) == 0
    pipeline.reset()
    assert twist_at(2) is None


def test_a_network_takes_and_gives_cuda_arrays(kind, centers, cloud):
    outputs = []

    def network(frame):
        assert type(frame.pillar_features) is kind
        arrays = {name: getattr(frame, name).fetch() for name in ("coords", "pillar_features")}
        outputs.append(each(plain_network(type("Frame", (), arrays)), kind))
        return outputs[0]

    found = sightline.Pipeline(centers, overrides=SMALL, network=network).run(
        kind(cloud), **place()
    )
    expected = sightline.Pipeline(centers, network=plain_network).run(cloud, **place())
    assert_same(found, expected, kind)
    np.testing.assert_array_equal(found.velocity.fetch(), expected.velocity)
    assert "host" not in outputs[0]["heatmap"].streams


def test_a_networks_pillar_off_the_grid_fails_the_frame(kind, centers, cloud):
    scatter = sightline.PillarScatter(range=[0, 0, 0, 2, 2, 1], voxel_size=[1, 1, 1], channels=1)
    cells = [[0, 1, 5], [0, 1, 1]]

    def network(frame):
        assert frame.past_sweeps == 0
        scatter(kind(np.ones((1, 1))), kind(np.array([cells.pop(0)], np.int32)))
        arrays = {name: getattr(frame, name).fetch() for name in ("coords", "pillar_features")}
        return each(plain_network(type("Frame", (), arrays)), kind)

    pipeline = sightline.Pipeline(centers, overrides=SMALL, network=network)
    with pytest.raises(ValueError, match=r"pillar 0 is at \(z, y, x\) = \(0, 1, 5\)"):
        pipeline.run(kind(cloud), **place(0))
    assert len(pipeline.run(kind(cloud), **place(1))) > 0


def test_a_numpy_cloud_on_cuda_orders_a_networks_stream_before_its_own(libraries, centers, cloud):
    sys.modules["torch"].cuda.current_stream(0).cuda_stream = 2
    outputs = []

    def network(frame):
        outputs.append(each(plain_network(frame), Torch))
        return outputs[0]

    pipeline = sightline.Pipeline(centers, overrides=SMALL, network=network, backend="cuda")
    expected = sightline.Pipeline(centers, network=plain_network).run(cloud, **place())
    assert_same(pipeline.run(cloud, **place()), expected, np.ndarray)
    assert outputs[0]["heatmap"].streams == [1]


def test_onnx_files_serve_a_cuda_cloud(kind, centers, cloud, tmp_path):
    save_models(tmp_path, "pillars")
    pipeline = sightline.Pipeline(centers, overrides=[FILES, *SMALL], model_dir=tmp_path)
    expected = sightline.Pipeline(centers, network=plain_network).run(cloud, **place())
    assert_same(pipeline.run(kind(cloud), **place()), expected, kind)
