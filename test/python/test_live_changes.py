"""Changes between frames, the forms of a mount, and the frame in which boxes come out."""

import pickle

import numpy as np
import pytest

import sightline
from sightline import Pipeline, Pose, convert

BOXES = np.array([[10, 2, 0, 4, 2, 1.5, 0.3], [20, -3, 0, 4, 2, 1.5, -1]], np.float32)
SCORES = np.array([0.9, 0.4], np.float32)
MOUNT = {"translation": [1.5, -0.5, 1.7], "rpy_degrees": [0, 0, 90]}
IN_MAP = Pose.from_rpy(yaw=0.5, translation=(512345.678, 4123456.789, 30))


def for_boxes(**sections):
    return Pipeline({"version": 1, "head": {"type": "boxes"}, **sections})


def pointpillars_tensors():
    random = np.random.default_rng(0)
    return {
        "cls_preds": random.normal(-6, 1.5, (248, 216, 18)).astype(np.float32),
        "box_preds": random.normal(0, 0.2, (248, 216, 42)).astype(np.float32),
        "dir_cls_preds": random.normal(0, 1, (248, 216, 12)).astype(np.float32),
    }


def test_a_changed_pipeline_gives_what_a_new_one_would(backend):
    tensors = pointpillars_tensors()
    pipeline = Pipeline(
        "pointpillars_kitti", overrides=["head.score_threshold=0.5"], backend=backend
    )
    few = pipeline.run(tensors)
    pipeline.set({"head.score_threshold": np.float32(0.25), "nms.0.threshold": 0.5})
    overrides = ["head.score_threshold=0.25", "nms.0.threshold=0.5"]
    expected = Pipeline("pointpillars_kitti", overrides=overrides).run(tensors)
    assert len(expected) > len(few)
    for each in (pipeline, pickle.loads(pickle.dumps(pipeline))):
        np.testing.assert_array_equal(each.run(tensors).boxes, expected.boxes)


def test_sweeps_outlast_a_change(cloud):
    pipeline = Pipeline("pillars_nuscenes_input")
    cloud = cloud.astype(np.float32)
    for frame in range(3):
        prepared = pipeline.prepare(cloud, stamp_ns=frame * 10**7, world_from_sensor=Pose())
        assert prepared.past_sweeps == frame
        pipeline.set("head.score_threshold", 0.1 * frame)


def test_tracks_outlast_a_change_and_have_their_own_stage():
    pipeline = for_boxes(tracker={"frame_period": 0.1})
    pipeline.run_boxes(BOXES, SCORES)
    pipeline.set("head.score_threshold", 0.5)
    found = pipeline.run_boxes(BOXES, SCORES)
    assert found.extras["age"].tolist() == [2]
    assert list(found.stage_times) == ["head", "nms", "tracker"]
    pipeline.set("tracker", None)
    assert not pipeline.run_boxes(BOXES, SCORES).extras


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("nms.0.threshold", 1.4, "nms.0.threshold is 1.4, expected 0 to 1"),
        ("head.score_treshold", 0.2, "nearest: 'score_threshold'"),
        ("preprocess.intensity_scale", 2, "preprocess is changed, expected that only in a new"),
        ("head.stride", 4, "head is changed to read another input"),
        ("head", {"type": "boxes"}, "head"),
    ],
)
def test_a_refused_change_leaves_everything(key, value, message):
    tensors = pointpillars_tensors()
    pipeline = Pipeline("pointpillars_kitti")
    before = pipeline.run(tensors)
    with pytest.raises(ValueError, match=message):
        pipeline.set({"head.score_threshold": 0.9, key: value})
    assert pipeline.get("head.score_threshold") == 0.1
    np.testing.assert_array_equal(pipeline.run(tensors).boxes, before.boxes)


def test_a_change_waits_for_an_enqueued_frame():
    pipeline = Pipeline("pointpillars_kitti")
    pipeline.enqueue(pointpillars_tensors())
    with pytest.raises(ValueError, match="expected a call to collect first"):
        pipeline.set("head.score_threshold", 0.9)
    assert pipeline.collect().scores.min() < 0.9


def test_get_gives_what_the_config_states():
    steps = [{"metric": "iou_bev", "per_class": True, "threshold": 0.25, "top_k": 9}]
    pipeline = for_boxes(nms=steps)
    assert pipeline.get("nms") == steps
    assert pipeline.get("head.top_k") is None
    with pytest.raises(TypeError, match="a key and its value"):
        pipeline.set("nms")


def test_the_forms_of_a_mount_are_one_pose():
    rotation = pytest.importorskip("scipy.spatial.transform").Rotation
    for angles in np.random.default_rng(0).uniform(-6.28, 6.28, (20, 3)):
        matrix = np.eye(4)
        matrix[:3] = np.c_[rotation.from_euler("xyz", angles).as_matrix(), [1, 2, 3]]
        for form in (
            {"translation": [1, 2, 3], "rpy": angles},
            {"translation": [1, 2, 3], "rpy_degrees": np.degrees(angles), "rpy": None},
            Pose.from_rpy(*angles, translation=(1, 2, 3)),
            {"matrix": matrix},
            {"matrix": matrix[:3].ravel()},
            matrix,
        ):
            moved = for_boxes(preprocess={"model_from_sensor": form}).prepare(BOXES[:, :3]).points
            expected = BOXES[:, :3] @ matrix[:3, :3].T + matrix[:3, 3]
            np.testing.assert_allclose(moved[:, :3], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"rpy": [0, 0, 90]}, "degrees go under rpy_degrees"),
        ({"rpy": [0, 0, np.inf]}, "expected radians"),
        ({"rpy": [0, 0, 1], "rotation_wxyz": [1, 0, 0, 0]}, "null, since rotation_wxyz is set"),
        ({"matrix": np.eye(4), "translation": [1, 2, 3]}, "null, since matrix is set"),
        ({"matrix": np.eye(3)}, "matrix.0 is a list of 3, expected a list of 4"),
        ([1, 2, 3], "expected a 4 x 4 or 3 x 4 matrix"),
        ({"matrix": np.diag([1, -1, 1, 1])}, "model_from_sensor.matrix: .* mirroring"),
    ],
)
def test_a_doubtful_mount_is_refused(form, message):
    with pytest.raises(ValueError, match=message):
        for_boxes(preprocess={"model_from_sensor": form})


@pytest.mark.parametrize("frame", ["sensor", "world"])
def test_boxes_come_out_in_the_frame_that_is_asked_for(frame):
    pipeline = for_boxes(preprocess={"model_from_sensor": MOUNT}, output={"frame": frame})
    velocity = {"vx": np.float32([1, 0]), "vy": np.float32([0, 2])}
    found = pipeline.run_boxes(
        BOXES, SCORES, extras=velocity, world_from_sensor=IN_MAP, keep_candidates=True
    )
    expected = np.array([[2.5, -8.5, -1.7], [-2.5, -18.5, -1.7]])
    turn = -np.pi / 2
    if frame == "world":
        cos, sin = np.cos(0.5), np.sin(0.5)
        expected = expected @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]] + IN_MAP.translation
        turn += 0.5
    for table in (found, found.candidates):
        np.testing.assert_allclose(table.boxes[:, :3], expected, rtol=0, atol=1e-5)
        np.testing.assert_allclose(table.boxes[:, 6], BOXES[:, 6] + turn, atol=1e-6)
        np.testing.assert_allclose(table.velocity[0], [np.cos(turn), np.sin(turn)], atol=1e-6)


@pytest.mark.parametrize("first", ["model", "sensor", "world"])
@pytest.mark.parametrize("second", ["model", "sensor", "world"])
def test_a_tracker_takes_another_pipelines_boxes_in_any_frame(first, second):
    """The objects stand still while the vehicle drives on."""
    detector = for_boxes(preprocess={"model_from_sensor": MOUNT}, output={"frame": first})
    tracker = for_boxes(tracker={}, output={"frame": second})
    mount = Pose.from_rpy(yaw=np.pi / 2, translation=MOUNT["translation"])
    in_world = convert.apply_pose(IN_MAP, BOXES.astype(np.float64))
    for frame in range(3):
        pose = convert.compose(
            IN_MAP, Pose.from_rpy(yaw=0.1 * frame, translation=(2 * frame, 0, 0))
        )
        seen = convert.apply_pose(convert.compose(mount, convert.inverse(pose)), in_world)
        found = tracker.run_boxes(
            detector.run_boxes(seen, SCORES, stamp_ns=frame * 10**8, world_from_sensor=pose)
        )
        assert found.extras["track_id"].tolist() == [1, 2]
        np.testing.assert_allclose(found.velocity, 0, atol=0.02)
        labels = sightline.Detections(convert.apply_pose(convert.inverse(pose), in_world), SCORES)
        where = convert.apply_pose(found.detector.model_from_sensor, labels.boxes)
        np.testing.assert_allclose(found.boxes, where, rtol=0, atol=2e-3)
