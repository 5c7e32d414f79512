"""Several lidars in one frame, and points that are corrected for the vehicle's motion."""

import pickle

import numpy as np
import pytest

import sightline
from sightline import Scan, Twist

STAMP = 1_700_000_000_123_456_789
TENTH = 100_000_000
DRIVE = Twist((20, 0, 0), (0, 0, 0.5))
XYZI = [(name, "f4") for name in ("x", "y", "z", "intensity")]


def travel(twist, seconds):
    """[..., 4, 4]: the pose after these seconds, by the matrix exponential's own series."""
    x, y, z = twist.angular
    rate = np.zeros((4, 4))
    rate[:3] = np.column_stack([[[0, -z, y], [z, 0, -x], [-y, x, 0]], twist.linear])
    step = rate * np.asarray(seconds, float)[..., None, None]
    pose = term = np.eye(4)
    for order in range(1, 25):
        term = term @ step / order
        pose = pose + term
    return pose


def mount(translation, turn):
    pose = travel(Twist(angular=turn), 1)
    pose[:3, 3] = translation
    return pose


MOUNTS = {"top": mount([0.4, 0.1, 0.2], [0, 0, 0.3]), "rear": mount([-0.5, 0, 0], [0.1, 0.2, 3])}
SENSORS = {name: {"model_from_sensor": {"matrix": pose}} for name, pose in MOUNTS.items()}
#: In UTM coordinates.
START = mount([4e5, 5e6, 30], [0, 0, 2])


def seen_from(pose, points):
    """One pose, or one for each point."""
    seen = np.array(points, float)
    seen[:, :3] = np.einsum("...ji,...j->...i", pose[..., :3, :3], seen[:, :3] - pose[..., :3, 3])
    return seen.astype("f4")


def make(sensors=SENSORS, **sections):
    """Without a stage after preprocessing."""
    return sightline.Pipeline(
        {"version": 1, "head": {"type": "boxes"}, "sensors": sensors} | sections
    )


def with_sensors(name, *overrides):
    mounts = (f"sensors.{k}.model_from_sensor.matrix={v.tolist()}" for k, v in MOUNTS.items())
    return sightline.Pipeline(name, overrides=[*mounts, *overrides])


def split(points, at):
    return {
        "top": seen_from(MOUNTS["top"], points[:at]),
        "rear": seen_from(MOUNTS["rear"], points[at:]),
    }


@pytest.fixture
def scene():
    """Places all round, out to 200 m, in the rig's frame at the frame's stamp."""
    return np.random.default_rng(2).uniform([-140, -140, -2, 0], [140, 140, 3, 1], (1500, 4))


def scanned(scene, seconds, twist=DRIVE, pose=None):
    """What a lidar on that mount sees of each place, so long after the frame's stamp."""
    return seen_from(travel(twist, seconds) @ (np.eye(4) if pose is None else pose), scene)


def error(points, scene):
    return np.linalg.norm(points[:, :3] - scene[:, :3], axis=1).max()


def as_records(points, name, times):
    """Packed, so that most fields are not aligned."""
    records = np.zeros(len(points), [*XYZI, ("ring", "u2"), (name, times.dtype)])
    for column, (field, _) in enumerate(XYZI):
        records[field] = points[:, column]
    records[name] = times
    return records


SWEEP = np.linspace(0, 0.1, 1500)


def test_a_split_scan_gives_the_whole_scans_boxes(street):
    whole = sightline.Pipeline("geometric").run(street)
    found = with_sensors("geometric").run_clouds(split(street[np.argsort(-street[:, 0])], 6000))
    assert len(whole) == 1
    np.testing.assert_allclose(found.boxes, whole.boxes, atol=0.05)


@pytest.mark.parametrize("frame", ["000008", "000021"])
def test_a_recorded_scan_split_between_two_lidars_gives_its_boxes(test_data, frame):
    path = test_data / f"data/kitti/velodyne/{frame}.bin"
    points = sightline.read_cloud(path).points
    points = points[np.argsort(points[:, 1] < 0, kind="stable")]
    whole = sightline.Pipeline("geometric").run(points)
    found = with_sensors("geometric").run_clouds(split(points, np.sum(points[:, 1] >= 0)))
    for one, other in ((whole, found), (found, whole)):
        sure = one.boxes[one.scores > 0.4]
        assert len(sure) > 1
        assert sightline.iou(sure, other.boxes).max(1).min() > 0.8


def test_a_split_sequence_gives_the_whole_ones_pillars():
    rng = np.random.default_rng(3)
    whole, rig = (
        sightline.Pipeline("pillars_nuscenes_input"),
        with_sensors("pillars_nuscenes_input"),
    )
    for tick in range(3):
        # In the middle of their pillars, so that no rounding takes one across a border.
        points = (
            rng.integers([-40, -40, -3, 0], [40, 40, 1, 255], (3000, 4)) * [0.2, 0.2, 1, 1] + 0.1
        )
        context = {
            "stamp_ns": tick * TENTH,
            "world_from_sensor": sightline.Pose((0.4 * tick, 0, 0)),
        }
        expected = whole.prepare(points.astype("f4"), **context)
        found = rig.prepare(split(points, 1000), **context)
        assert (found.past_sweeps, found.dropped) == (tick, expected.dropped)
        np.testing.assert_array_equal(found.coords, expected.coords)
        np.testing.assert_allclose(found.pillar_features, expected.pillar_features, atol=1e-4)


def test_a_split_scan_gives_a_networks_boxes():
    def network(frame):
        """A car scores by the height of each pillar."""
        scores = np.full((1, 248, 216, 18), -9, "f4")
        scores[0, frame.coords[:, 1] // 2, frame.coords[:, 2] // 2, 0] = frame.voxels[:, 0, 2]
        zeros = np.zeros((1, 248, 216, 42), "f4")
        return {"cls_preds": scores, "box_preds": zeros, "dir_cls_preds": zeros[..., :12]}

    points = np.float32([[10, 5.05, 0.5, 1], [30.1, -8.05, 0.2, 1], [20.05, 3, -0.5, 1]])
    whole = sightline.Pipeline("pointpillars_kitti", network=network).run(points)
    mounts = [f"sensors.{k}.model_from_sensor.matrix={v.tolist()}" for k, v in MOUNTS.items()]
    rig = sightline.Pipeline("pointpillars_kitti", overrides=mounts, network=network)
    found = rig.run_clouds(split(points, 1))
    assert len(found) == 3
    np.testing.assert_array_equal(found.boxes, whole.boxes)
    np.testing.assert_allclose(found.scores, whole.scores, atol=1e-5)


DRIVERS = {
    "ouster": ("t", 0, lambda s: (s * 1e9).astype("u4")),
    "velodyne": ("time", -0.1, lambda s: s.astype("f4")),
    "hesai": ("timestamp", 0, lambda s: STAMP / 1e9 + s),
    "robosense": ("timestamp", -0.1, lambda s: STAMP / 1e9 + s),
    "livox": ("timestamp", 0, lambda s: STAMP + s * 1e9),
    "livox_custom": ("offset_time", 0, lambda s: (s * 1e9).astype("u4")),
    "autoware": ("time_stamp", 0, lambda s: (s * 1e9).astype("u4")),
    "old_autoware": ("time_stamp", 0, lambda s: STAMP / 1e9 + s),
    "microseconds": ("Timestamp", 0, lambda s: STAMP // 1000 + (s * 1e6).astype("i8")),
    "big_endian": ("t", 0, lambda s: (s * 1e9).astype(">u4")),
}


@pytest.mark.parametrize("driver", DRIVERS)
def test_each_drivers_times_are_read_by_name(scene, driver):
    name, start, write = DRIVERS[driver]
    points = scanned(scene, start + SWEEP)
    assert error(points, scene) > 5
    records = as_records(points, name, write(start + SWEEP))
    found = make(None).prepare(records.reshape(30, 50), stamp_ns=STAMP, twist=DRIVE)
    assert error(found.points, scene) < 0.001
    np.testing.assert_array_equal(found.points[:, 3], points[:, 3])


@pytest.mark.parametrize("twist", [DRIVE, Twist((30, -2, 1), (0.3, -0.4, 2)), Twist((9, 0, 0))])
@pytest.mark.parametrize("model", [np.eye(4), mount([1, 0, -1.7], [0, 0, 1.5])])
def test_on_a_drive_the_poses_alone_bring_each_point_within_2_mm(scene, twist, model):
    pipeline = make(preprocess={"model_from_sensor": {"matrix": model}})
    in_model = seen_from(np.linalg.inv(model), scene)
    offsets = {"top": -0.1, "rear": -0.17}
    for tick in range(3):
        stamp = STAMP + tick * TENTH
        clouds = {
            name: Scan(
                scanned(scene, offset + SWEEP, twist, np.linalg.inv(model) @ MOUNTS[name]),
                times=SWEEP,
                stamp_ns=stamp + round(offset * 1e9),
            )
            for name, offset in offsets.items()
        }
        pose = START @ travel(twist, tick / 10)
        found = pipeline.prepare(clouds, stamp_ns=stamp, world_from_sensor=pose)
        assert (found.twist is None) == (tick == 0)
        assert (error(found.points, np.vstack([in_model] * 2)) < 0.002) == (tick > 0)


def test_a_twist_between_two_poses_is_that_of_the_arc():
    twist = Twist((30, -2, 1), (0.3, -0.4, 2))
    for seconds in (0.7, -0.1, 1e-6):
        found = Twist.between(MOUNTS["rear"], MOUNTS["rear"] @ travel(twist, seconds), seconds)
        np.testing.assert_allclose(found.linear + found.angular, twist.linear + twist.angular, 1e-6)
    with pytest.raises(ValueError, match="seconds is 0"):
        Twist.between(START, START, 0)


def test_the_last_pose_serves_only_within_a_sequence(scene):
    pipeline = make(None)

    def speed(seconds, x, times=SWEEP):
        stamp, pose = round(seconds * 1e9), sightline.Pose((x, 0, 0))
        twist = pipeline.prepare(Scan(scene, times), stamp_ns=stamp, world_from_sensor=pose).twist
        return twist and round(twist.linear[0], 6)

    assert [speed(10, 0), speed(10.1, 2), speed(10.1, 2), speed(10.1, 1)] == [None, 20, 20, 10]
    with pytest.raises(ValueError, match="times"):
        speed(10.2, 9, SWEEP + 77)
    assert speed(10.3, 2) == 5
    # A gap, a jump of the pose and a loop of the recording.
    assert [speed(12, 3), speed(12.1, 90), speed(12.2, 91), speed(5, 92)] == [None, None, 10, None]
    pipeline.reset()
    assert speed(5.1, 93) is None


def test_a_scan_without_times_is_moved_by_its_stamp(scene):
    clouds = {
        "top": Scan(scanned(scene, 0, pose=MOUNTS["top"]), stamp_ns=STAMP),
        "rear": Scan(scanned(scene, -0.05, pose=MOUNTS["rear"]), stamp_ns=STAMP - TENTH // 2),
    }
    assert error(make().prepare(clouds, twist=DRIVE).points, np.vstack([scene] * 2)) < 0.001


@pytest.mark.parametrize(
    ("times", "options"),
    [
        (SWEEP * 1e3, {"unit": 1e-3}),
        (SWEEP * 1e6, {"unit": 1e-6, "origin": "stamp"}),
        (SWEEP + 5000, {"origin": "first_point"}),
        ((SWEEP + 5000) * 1e9, {"origin": "first_point"}),
        (np.linspace(0, 1, 1500), {"unit": 0.1}),
        ((SWEEP + STAMP / 1e9).astype("f4"), None),
        (np.where(np.arange(1500) == 700, 3, SWEEP), None),
        (np.full(1500, np.nan), None),
    ],
)
def test_times_that_fit_no_driver_are_refused_until_the_config_explains_them(scene, times, options):
    cloud = {"top": Scan(scanned(scene, SWEEP), times, STAMP)}
    with pytest.raises(
        ValueError, match=r"sensor 'top': the points' times.*sensors.top.point_times"
    ):
        make({"top": {}}).prepare(cloud, twist=DRIVE)
    ignored = make({"top": {}}, input={"point_times": {"use": False}}).prepare(cloud, twist=DRIVE)
    np.testing.assert_array_equal(ignored.points[:, :4], cloud["top"].points)
    if options:
        found = make({"top": {"point_times": options}}).prepare(cloud, twist=DRIVE)
        assert error(found.points, scene) < 0.001


def test_times_count_back_from_the_last_point_and_in_a_clocks_first_second(scene):
    pipeline = make(None, input={"point_times": {"origin": "last_point"}})
    found = pipeline.prepare(Scan(scanned(scene, SWEEP - 0.1), SWEEP + 9), twist=DRIVE)
    assert error(found.points, scene) < 0.001
    for name in ("time", "timestamp"):
        for start in (0, 0.2):
            records = as_records(scanned(scene, SWEEP), name, SWEEP + start)
            found = make(None).prepare(records, stamp_ns=2 * TENTH, twist=DRIVE)
            assert error(found.points, scene) < 0.001


def test_a_point_cloud_and_a_data_frame_bring_their_times(scene):
    points = np.column_stack([scanned(scene, SWEEP), SWEEP * 1e9]).astype("f4")
    fields = ("x", "y", "z", "intensity", "t")
    clouds = [
        sightline.PointCloud(points, fields),
        sightline.PointCloud(points, (*fields[:4], "timestamp"), STAMP / 1e9 + SWEEP),
        pytest.importorskip("pyarrow").table(dict(zip(fields, points.T, strict=True))),
    ]
    for cloud in clouds:
        assert error(make(None).prepare(cloud, stamp_ns=STAMP, twist=DRIVE).points, scene) < 0.001


def test_times_are_not_read_without_a_motion_or_from_points_with_no_return(scene):
    points = scanned(scene, SWEEP)
    assert make(None).prepare(Scan(points, SWEEP * 77), stamp_ns=STAMP).points is points
    times = STAMP / 1e9 + SWEEP
    points[::2], times[::2], times[1] = 0, 0, np.nan
    found = make(None).prepare(Scan(points, times), stamp_ns=STAMP, twist=DRIVE)
    assert (found.dropped["no_return_points"], found.dropped["non_finite_points"]) == (750, 1)
    assert error(found.points, scene[3::2]) < 0.001


@pytest.mark.parametrize("frame", ["sensor", "model"])
def test_the_vehicles_own_points_are_not_smeared_out_of_its_box(frame):
    roof = Scan(np.float32([[0.5, 0, 0, 1], [0.5, 0, 0, 1], [9, 0, 0, 1]]), [0, 0.1, 0.1])
    lift = 5 * (frame == "model")
    box = {"range": [-1, -1, lift - 1, 1, 1, lift + 1], "frame": frame}
    model = {"model_from_sensor": {"translation": [0, 0, 5]}}
    for pipeline in (
        make(None, preprocess=model | {"ego_box": box}),
        make({"top": {"ego_box": box}}, preprocess=model),
    ):
        found = pipeline.prepare(roof, twist=Twist((20, 0, 0)))
        assert (found.points[:, :3].tolist(), found.dropped["ego_points"]) == ([[11, 0, 5]], 2)


def test_each_sensor_has_its_own_mount_scale_and_drops():
    sensors = {
        "top": {"model_from_sensor": {"translation": [1, 0, 2]}, "intensity_scale": 0.5},
        "rear": {"ego_box": {"range": [-1, -1, -1, 1, 1, 1]}, "topic": "/rear", "max_offset": 0.05},
    }
    pipeline = pickle.loads(pickle.dumps(make(sensors, preprocess={"intensity_scale": 3})))
    assert pipeline.sensors["rear"] == ("/rear", None, 0.05)
    assert pipeline.sensors["top"].model_from_sensor.translation == (1, 0, 2)
    points = np.float32([[0, 0, 0, 8], [0.5, 0, 0, 8], [np.nan, 0, 0, 8], [4, 0, 0, 8]])
    found = pipeline.prepare({"rear": points, "top": points})
    assert found.points.tolist() == [[1.5, 0, 2, 12, 0], [5, 0, 2, 12, 0], [4, 0, 0, 24, 0]]
    lost = {cause: count for cause, count in found.dropped.items() if count}
    assert lost == {"no_return_points": 2, "non_finite_points": 2, "ego_points": 1}

    from_tf = Scan(points[3:], rig_from_sensor=sightline.Pose((0, 7, 0)))
    assert pipeline.prepare({"top": from_tf}).points.tolist() == [[4, 7, 0, 12, 0]]


def test_a_sensor_in_map_coordinates_keeps_its_precision():
    pipeline = make({"pole": {"model_from_sensor": {"translation": [-4e5, -5e6, 0]}}})
    found = pipeline.prepare(np.array([[4e5 + 1.001, 5e6 + 2.002, 3], [0, 0, 0]]))
    np.testing.assert_allclose(found.points[:, :3], [[1.001, 2.002, 3]], atol=1e-6)


def test_a_missing_or_late_sensor_is_counted_and_the_frame_goes_on(street):
    pipeline = with_sensors("geometric")
    top = Scan(seen_from(MOUNTS["top"], street), stamp_ns=STAMP)
    late = Scan(street, stamp_ns=STAMP - 3 * TENTH)
    for others, counts in (({}, [1, 0]), ({"rear": None}, [1, 0]), ({"rear": late}, [0, 1])):
        found = pipeline.run_clouds({"top": top} | others)
        assert [found.dropped["missing_scans"], found.dropped["late_scans"]] == counts
        assert (len(found), found.stamp_ns) == (1, STAMP)
    with pytest.raises(ValueError, match="every scan is late"):
        pipeline.run_clouds({"top": top}, stamp_ns=0)


def test_a_failed_frame_leaves_no_sweep(scene):
    pipeline = make(preprocess={"past_sweeps": 2})
    counts = []
    for tick, times in enumerate((SWEEP, np.where(np.arange(1500) == 700, 3, SWEEP), SWEEP)):
        clouds = {"top": scene, "rear": Scan(scene, times)}
        try:
            found = pipeline.prepare(clouds, stamp_ns=STAMP + tick * TENTH, world_from_sensor=START)
            counts.append(len(found.points))
        except ValueError:
            counts.append(None)
    assert counts == [3000, None, 6000]


def test_one_wrong_sensor_among_good_ones_is_named(scene):
    pipeline = with_sensors("pillars_kitti_input")
    good = scene * [0.2, 0.2, 0.2, 1]
    for points, message in (
        (good[:100] * [1, 1, 1, 255], r"sensors.rear.intensity_scale is 1, .* it is 0.003921569"),
        (good[:100, :3], "sensor 'rear': points have 3 values"),
        (good[:100] * [1, 1, 1, np.nan], "sensor 'rear': 100% of the points have a NaN"),
        (good[:100] * [1000, 1000, 1000, 1], "sensor 'rear': .* expected metres"),
    ):
        with pytest.raises(ValueError, match=message):
            pipeline.prepare({"top": good, "rear": points})
    with pytest.raises(ValueError, match="above or below"):
        pipeline.prepare({"top": good + np.array([0, 0, 60, 0])})


def test_wrong_arguments_are_named(scene):
    pipeline = with_sensors("geometric")
    bad_pose = sightline.Pose(rotation_wxyz=(2, 0, 0, 0))
    for clouds, twist, message in (
        ({"roof": scene}, None, "sensor 'roof', expected one of top, rear"),
        ({}, None, "no scan"),
        ({"top": Scan(scene, SWEEP[1:])}, None, r"times: shape is \[1499\], expected \[1500\]"),
        ({"top": Scan(scene, rig_from_sensor=bad_pose)}, None, "'top': rig_from_sensor.rotation"),
        ({"top": Scan(scene, SWEEP)}, Twist((np.nan, 0, 0)), "the twist is"),
        ({"top": Scan(scene, SWEEP)}, Twist(angular=(0, 0, 30)), "at 30 radians a second"),
    ):
        with pytest.raises(ValueError, match=message):
            pipeline.run_clouds(clouds, twist=twist)
    with pytest.raises(ValueError, match=r"run_clouds.*top, rear"):
        pipeline.run(scene)
    with pytest.raises(TypeError, match="run_clouds"):
        pipeline.run({"top": scene})
    with pytest.raises(TypeError, match="a mapping"):
        pipeline.run_clouds(scene)
    with pytest.raises(ValueError, match="the config has no sensors"):
        sightline.Pipeline("geometric").run_clouds({"top": scene})


@pytest.mark.parametrize(
    ("sensors", "message"),
    [
        ({"a.b": {}}, "no dot"),
        ({"a": {"intensity_scale": 0}}, "sensors.a.intensity_scale is 0"),
        ({"a": {"max_offset": 2}}, "sensors.a.max_offset is 2"),
        ({"a": {"point_times": {"unit": -1}}}, "sensors.a.point_times.unit is -1"),
        ({"a": {"ego_box": {"range": [0] * 6}}}, "sensors.a.ego_box.range"),
        (["a"], "names with values"),
    ],
)
def test_wrong_keys_are_named(sensors, message):
    with pytest.raises(ValueError, match=message):
        make(sensors)


def test_cuda_arrays_give_the_hosts_pillars(kind, scene):
    pipeline = with_sensors("pillars_kitti_input")
    points = (scene * [0.2, 0.2, 0.2, 1]).astype("f4")
    expected = pipeline.prepare({"top": Scan(points, SWEEP), "rear": points}, twist=DRIVE)
    found = pipeline.prepare({"top": Scan(kind(points), SWEEP), "rear": kind(points)}, twist=DRIVE)
    np.testing.assert_array_equal(found.pillar_features.fetch(), expected.pillar_features)
