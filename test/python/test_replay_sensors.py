"""Runs on several lidars, on points with times, and in each output frame."""

import csv
import json
import math
import shutil
import struct
import tracemalloc

import numpy as np
import pytest

import sightline

pytest.importorskip("rosbags")
pytest.importorskip("mcap")

from rosbags.highlevel import AnyReader
from rosbags.typesys import get_types_from_msg

import _sightline_command
from recordings import PERIOD, START, XYZI, Recording, command, files_in

#: x, y, z and yaw in base_link.
MOUNTS = {"left": (1, 0.5, 0.25, math.pi / 2), "right": (-1, -0.5, 0.5, -0.4)}
TOPICS = ["--topic", "left=/left/points", "--topic", "right=/right/points"]
MS = 10**6
SPEED, TURN_RATE = 20, 0.5
CALIBRATION = """P2: 300 0 620 0 0 300 180 0 0 0 1 0
R0_rect: 1 0 0 0 1 0 0 0 1
Tr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 0
"""


def into(pose, points):
    """From the frame in which the pose is given. Its parts may have a value for each point."""
    x, y, z, yaw = pose
    dx, dy = points[:, 0] - x, points[:, 1] - y
    c, s = np.cos(yaw), np.sin(yaw)
    return np.stack([c * dx + s * dy, c * dy - s * dx, points[:, 2] - z], 1)


def pose_at(seconds):
    yaw, radius = TURN_RATE * seconds, SPEED / TURN_RATE
    return radius * np.sin(yaw), radius * (1 - np.cos(yaw)), 0, yaw


@pytest.fixture
def scene(street):
    """Off the borders of the grid's cells, across which rounding would move points."""
    return street.astype(np.float64) + np.array([0.013, 0.017, 0.003])


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def with_mounts(bag, parent="base_link"):
    for name, (*shift, yaw) in MOUNTS.items():
        bag.transform("/tf_static", START, parent, name, shift, yaw)
    return bag


def split(path, scene, frames=3, without=(), delays=None, offset=3 * MS):
    """Each lidar sees one part of the car."""
    bag = Recording(path)
    for frame in range(frames):
        for name, part in [("left", scene[:, 0] < 12), ("right", scene[:, 0] >= 12)]:
            if (name, frame) in without:
                continue
            stamp = START + frame * PERIOD + offset * (name == "right")
            delay = (delays or {}).get((name, frame), 0)
            points = into(MOUNTS[name], scene[part])
            bag.cloud(points, stamp, topic=f"/{name}/points", frame=name, delay=delay)
    return bag


def with_drive(bag, frames, child="base_link", world_x=0):
    for stamp in range(-PERIOD, (frames + 1) * PERIOD, 10 * MS):
        x, y, z, yaw = pose_at(stamp / 1e9)
        bag.transform("/tf", START + stamp, "odom", child, (x + world_x, y, z), yaw)
    return bag


def run(*words, config="geometric"):
    return command("run", config, *words)


def summary_of(capfd, *words, code=0):
    capfd.readouterr()
    assert run(*words, "--json") == code
    return json.loads(capfd.readouterr().out)


def index_of(folder):
    return list(csv.DictReader((folder / "frames.tsv").read_text().splitlines(), delimiter="\t"))


def assert_boxes(path, points, atol=1e-3):
    expected = sightline.Pipeline("geometric").run(points.astype(np.float32)).boxes
    assert len(expected) == 1
    np.testing.assert_allclose(sightline.read_boxes(path).boxes, expected, atol=atol)


def written(folder, topic):
    with AnyReader([folder / "bag"]) as reader:
        links = [link for link in reader.connections if link.topic == topic]
        return [reader.deserialize(data, link.msgtype) for link, _, data in reader.messages(links)]


def xyz_of(cloud):
    return np.frombuffer(cloud.data, "f4").reshape(-1, 4)[:, :3]


@pytest.mark.parametrize("kind", ["ros1.bag", "sqlite", "mcap", "unindexed.mcap"])
def test_a_scan_split_over_two_topics_gives_the_whole_scans_boxes(kind, scene, tmp_path, out):
    bag = with_mounts(split(tmp_path / kind, scene)).save()
    assert run(bag, "--out", out, "--topic", "/left/points", "--topic", "right/points") == 0
    assert index_of(out / bag.stem)[2] == {
        "file": "000002.csv",
        "stamp_ns": str(START + 2 * PERIOD),
        "log_time_ns": str(START + 2 * PERIOD + 3 * MS + 1000),
        "frame_id": "base_link",
        "scan_left_points": str(START + 2 * PERIOD),
        "scan_right_points": str(START + 2 * PERIOD + 3 * MS),
        "status": "ok",
    }
    assert_boxes(out / bag.stem / "000002.csv", scene)


def stated(name, lift=0):
    x, y, z, yaw = MOUNTS[name]
    return f"{{model_from_sensor: {{translation: [{x}, {y}, {z + lift}], rpy: [0, 0, {yaw}]}}}}"


@pytest.mark.parametrize(
    "words",
    [
        ["--set", "sensors={left: {}, right: {}}"],
        ["--set", "sensors={a: {topic: /left/points}, b: {topic: /right/points}}"],
        ["--set", "sensors={a: {topic: /old}, right: {}}", "--topic", "a=/left/points"],
        ["--set", "sensors={a: {}, b: {}}", "--topic", "/left/points", "--topic", "/right/points"],
    ],
)
def test_a_configs_sensors_find_their_topics(words, scene, tmp_path, out):
    assert run(with_mounts(split(tmp_path / "a", scene, 1)).save(), "--out", out, *words) == 0
    assert_boxes(out / "a/000000.csv", scene)


def test_a_configs_mount_replaces_that_of_tf(scene, tmp_path, out):
    bag = split(tmp_path / "a", scene, 1)
    bag.transform("/tf_static", START, "base_link", "left", MOUNTS["left"][:3], MOUNTS["left"][3])
    bag.transform("/tf_static", START, "base_link", "right", (5, 5, 5)).save()
    one = f"sensors={{left: {{}}, right: {stated('right')}}}"
    assert run(bag.path, "--out", out, "--set", one) == 0
    assert_boxes(out / "a/000000.csv", scene)

    both = f"sensors={{left: {stated('left', 1)}, right: {stated('right', 1)}}}"
    assert run(split(tmp_path / "no_tf", scene, 1).save(), "--out", out, "--set", both) == 0
    assert_boxes(out / "no_tf/000000.csv", scene + np.array([0, 0, 1]))
    assert index_of(out / "no_tf")[0]["frame_id"] == "rig"


def test_the_rigs_frame_is_found_or_chosen(scene, tmp_path, out):
    bag = with_mounts(split(tmp_path / "a", scene, 1), "roof")
    bag.transform("/tf_static", START, "roof", "top", (1, 0, 0))
    bag.transform("/tf_static", START, "map", "roof", (500, 0, 0)).save()
    for words, frame, x in [([], "roof", 0), (["--rig-frame", "top"], "top", 1)]:
        assert run(bag.path, "--out", out, *TOPICS, *words) == 0
        assert index_of(out / "a")[0]["frame_id"] == frame
        assert_boxes(out / "a/000000.csv", scene - np.array([x, 0, 0]))
    alone = Recording(tmp_path / "b").cloud(into(MOUNTS["right"], scene), frame="right")
    assert run(with_mounts(alone).save(), "--out", out, "--rig-frame", "base_link") == 0
    assert_boxes(out / "b/000000.csv", scene)


def test_late_and_missing_scans_are_counted_and_the_frames_go_on(scene, tmp_path, out, capfd):
    without = [("left", 0), ("right", 3), *(("left", frame) for frame in range(18, 20))]
    delays = {("right", 1): 1500 * MS, ("left", 5): 450 * MS}
    bag = with_mounts(split(tmp_path / "a.mcap", scene, 20, without, delays)).save()
    report = summary_of(capfd, bag, "--out", out, *TOPICS)
    assert report["frames"] == 20
    assert report["sensors"] == {
        "left": {"matched": 17, "missing": 3, "late": 0, "spare": 0},
        "right": {"matched": 18, "missing": 1, "late": 1, "spare": 0},
    }
    assert (report["dropped"]["missing_scans"], report["dropped"]["late_scans"]) == (4, 1)
    lacking = {
        (name, frame): row[f"scan_{name}"]
        for frame, row in enumerate(index_of(out / "a"))
        for name in MOUNTS
        if not row[f"scan_{name}"].isdigit()
    }
    assert lacking == dict.fromkeys(without, "missing") | {("right", 1): "late"}
    assert_boxes(out / "a/000005.csv", scene)
    assert (out / "a/000001.csv").read_bytes() == (out / "a/000003.csv").read_bytes()
    assert (out / "a/000001.csv").read_bytes() != (out / "a/000002.csv").read_bytes()


def test_the_tolerance_and_each_sensors_limit_apply(scene, tmp_path, out, capfd):
    words = [with_mounts(split(tmp_path / "a", scene, offset=30 * MS)).save(), "--out", out]
    assert summary_of(capfd, *words, *TOPICS)["frames"] == 3
    assert summary_of(capfd, *words, *TOPICS, "--match-within", "0.02")["frames"] == 6
    strict = summary_of(capfd, *words, "--set", "sensors={left: {}, right: {max_offset: 0.02}}")
    assert strict["sensors"]["right"] == {"matched": 0, "missing": 0, "late": 3, "spare": 0}
    assert {row["scan_right"] for row in index_of(out / "a")} == {"late"}


def test_a_faster_lidars_spare_scans_are_counted(scene, tmp_path, out, capfd):
    bag = with_mounts(split(tmp_path / "a", scene, 6))
    for frame in range(5):
        bag.cloud(scene[:9], START + frame * PERIOD + 50 * MS, topic="/left/points", frame="left")
    assert run(bag.save(), "--out", out, *TOPICS) == 0
    assert "left: 6 scans matched, 0 missing, 0 late, 5 spare" in capfd.readouterr().err
    assert_boxes(out / "a/000004.csv", scene)


def test_a_damaged_scan_is_reported_and_its_frame_goes_on(scene, tmp_path, out, capfd):
    bag = with_mounts(split(tmp_path / "a", scene, without=[("right", 1)]))
    bag.cloud(scene, START + PERIOD, topic="/right/points", frame="right", cut=5).save()
    report = summary_of(capfd, bag.path, "--out", out, *TOPICS, code=1)
    assert (report["frames"], report["failed"]) == (3, ["a (a scan of right)"])


def test_a_sensor_may_be_absent_from_a_whole_bag(scene, tmp_path, out, capfd):
    bag = with_mounts(split(tmp_path / "a", scene, 2, [("left", 0), ("left", 1)])).save()
    assert summary_of(capfd, bag, "--out", out, *TOPICS)["sensors"]["left"]["missing"] == 2


def test_what_is_unclear_is_refused(scene, tmp_path, out, capfd):
    bag = with_mounts(split(tmp_path / "a", scene, 1)).save()
    np.save(tmp_path / "c.npy", scene)
    two = ["--set", "sensors={a: {}, b: {}}"]
    for words, cause in [
        ([bag], "merge some by repeating it"),
        ([bag, "--topic", "/left/points", "--topic", "/rihgt/points"], "no clouds on /rihgt"),
        ([bag, "--topic", "a=/left/points", "--topic", "b=left/points"], "two sensors have"),
        ([bag, "--topic", "a=/x", "--topic", "a=/y"], "twice"),
        ([bag, "--topic", "a.b=/x"], "no dot"),
        ([bag, *two], "give --topic a=TOPIC"),
        ([bag, *two, "--topic", "/left/points"], "a topic for each"),
        ([bag, *two, "--topic", "c=/left/points"], "one of the config's: a, b"),
        ([bag, *TOPICS, "--rig-frame", "bsae"], "set sensors.left.model_from_sensor"),
        ([split(tmp_path / "b", scene, 1).save(), *TOPICS], "TF does not join right to 'left'"),
        ([tmp_path / "c.npy", *two], "expected a bag with a topic for each"),
    ]:
        assert run(*words, "--out", out) == 1
        assert cause in capfd.readouterr().err
    assert run(bag, "--out", out, "--match-within", "100") == 2


def test_memory_does_not_grow_with_the_bag(scene, tmp_path):
    def peak_for(count):
        lost = [("left", n) for n in range(40, count)]
        bag = with_mounts(split(tmp_path / str(count), scene, count, lost))
        sensors = [(name.encode(), b"", None, True) for name in MOUNTS]
        request = bag.save(), sensors, b"", b"", 0, "", False, "", tmp_path, [], None
        source = _sightline_command.load_bag_source()(*request)
        source.next()  # It loads the messages' types.
        tracemalloc.start()
        frames = 1 + sum(1 for _ in iter(source.next, None))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert frames == count
        return peak, sum(len(message[3]) for message in bag.messages)

    (short_peak, short_bytes), (long_peak, long_bytes) = peak_for(120), peak_for(360)
    assert long_peak - short_peak < (long_bytes - short_bytes) / 10


def swept(scene, stamp, mount=(0, 0, 0, 0), start=0.0):
    """What a moving lidar sees in the 0.1 s from `start` after its stamp, and the points' times."""
    times = start + 0.1 * np.random.default_rng(0).random(len(scene))
    return into(mount, into(pose_at((stamp - START) / 1e9 + times), scene)), times


#: How drivers give times: the field, when the scan starts, and the values.
DRIVERS = {
    "ouster": ("t", "u4", 0, lambda times, stamp: times * 1e9),
    "velodyne": ("time", "f4", -0.1, lambda times, stamp: times),
    "hesai": ("timestamp", "f8", 0, lambda times, stamp: times + stamp / 1e9),
    "livox": ("timestamp", ">f8", 0, lambda times, stamp: times * 1e9 + stamp),
}


def add_swept(bag, scene, stamp, driver, mount=(0, 0, 0, 0), **options):
    name, kind, start, values = DRIVERS[driver]
    points, times = swept(scene, stamp, mount, start)
    dtype = np.dtype([*XYZI.descr, (name, kind)]).newbyteorder(">" if ">" in kind else "<")
    bag.cloud(points, stamp, dtype=dtype, **{name: values(times, stamp)}, **options)


def moving_rig(path, scene, drivers=("ouster", "velodyne"), frames=3, **drive):
    bag = with_drive(with_mounts(Recording(path)), frames, **drive)
    for frame in range(frames):
        for at, (name, driver) in enumerate(zip(MOUNTS, drivers, strict=True)):
            stamp = START + frame * PERIOD + at * 37 * MS
            options = {"topic": f"/{name}/points", "frame": name}
            add_swept(bag, scene[at::2], stamp, driver, MOUNTS[name], **options)
    return bag.save()


@pytest.mark.parametrize(
    ("kind", "drivers"), [("ros1.bag", ("ouster", "velodyne")), ("mcap", ("hesai", "livox"))]
)
def test_a_moving_rigs_points_lie_within_2_cm(kind, drivers, scene, tmp_path, out):
    bag = moving_rig(tmp_path / kind, scene, drivers)
    lifted = ["--set", "preprocess.model_from_sensor.translation=[0, 0, 0.5]"]
    assert run(bag, "--out", out, *TOPICS, "--write-bag", *lifted) == 0
    clouds = written(out / bag.stem, "/sightline/points")
    found = written(out / bag.stem, "/sightline/detections")
    assert [each.header.frame_id for each in clouds + found] == ["base_link"] * 6
    for frame, cloud in enumerate(clouds):
        truth = into(pose_at(frame / 10), np.vstack([scene[::2], scene[1::2]]))
        assert np.linalg.norm(xyz_of(cloud) - truth, axis=1).max() < 0.02
        (box,) = sightline.read_boxes(out / bag.stem / f"00000{frame}.csv").boxes
        assert found[frame].detections[0].bbox.center.position.z == pytest.approx(box[2] - 0.5)
        assert_boxes(out / bag.stem / f"00000{frame}.csv", truth + np.array([0, 0, 0.5]), 0.05)


@pytest.mark.parametrize("driver", DRIVERS)
def test_a_lone_topic_is_corrected_from_its_first_frame_on(driver, scene, tmp_path, out):
    bag = with_drive(Recording(tmp_path / "a"), 1, "lidar")
    add_swept(bag, scene, START, driver)
    assert run(bag.save(), "--out", out) == 0
    assert_boxes(out / "a/000000.csv", scene, 0.02)
    assert run(bag.path, "--out", out, "--set", "input.point_times.use=false") == 0
    raw = swept(scene, START, start=DRIVERS[driver][2])[0].astype(np.float32)
    expected = sightline.Pipeline("geometric").run(raw).boxes
    np.testing.assert_array_equal(sightline.read_boxes(out / "a/000000.csv").boxes, expected)


@pytest.mark.parametrize(
    ("driver", "side"), [("ouster", 1), ("velodyne", -1), ("hesai", 1), ("robosense", -1)]
)
def test_the_motion_is_that_during_the_scan(driver, side, scene, tmp_path, out):
    """The vehicle stands still on the other side of the stamp."""
    bag = Recording(tmp_path / "a")
    for step in (-1, 0, 1):
        *shift, yaw = pose_at(0.1 * step * (step == side))
        bag.transform("/tf", START + step * PERIOD, "odom", "lidar", shift, yaw)
    name, kind, _, values = DRIVERS.get(driver, DRIVERS["hesai"])
    points, times = swept(scene, START, start=min(side, 0) / 10)
    bag.cloud(points, dtype=np.dtype([*XYZI.descr, (name, kind)]), **{name: values(times, START)})
    assert run(bag.save(), "--out", out) == 0
    assert_boxes(out / "a/000000.csv", scene, 0.02)


@pytest.mark.parametrize("kind", ["ros1.bag", "mcap"])
def test_livoxs_own_messages_are_corrected(kind, scene, tmp_path, out):
    bag = with_drive(Recording(tmp_path / kind), 1, "lidar")
    point = "uint32 offset_time\nfloat32 x\nfloat32 y\nfloat32 z\nuint8 reflectivity\nuint8 tag\n"
    message = "std_msgs/Header header\nuint64 timebase\nuint32 point_num\nuint8 lidar_id\n"
    for name, text in [
        ("CustomPoint", point + "uint8 line"),
        ("CustomMsg", message + "uint8[3] rsvd\nCustomPoint[] points"),
    ]:
        bag.store.register(get_types_from_msg(text, f"livox_ros_driver2/msg/{name}"))
    points = [
        bag.make("livox_ros_driver2/CustomPoint", int(time * 1e9), *xyz, 0, 0, 0)
        for xyz, time in zip(*swept(scene, START), strict=True)
    ]
    parts = bag.header(START, "lidar"), START, len(points), 0, np.zeros(3, "u1"), points
    bag.add("/livox/lidar", START, bag.make("livox_ros_driver2/CustomMsg", *parts)).save()
    assert run(bag.path, "--out", out) == 0
    assert_boxes(out / bag.path.stem / "000000.csv", scene, 0.02)


@pytest.mark.parametrize("child", [None, "another"])
def test_points_stay_as_they_are_without_motion(child, scene, tmp_path, out, capfd):
    bag = Recording(tmp_path / "a")
    bag.cloud(scene, dtype=np.dtype([*XYZI.descr, ("time", "f4")]), time=77)
    assert run((with_drive(bag, 1, child) if child else bag).save(), "--out", out) == 0
    assert "points are not corrected" in capfd.readouterr().err
    assert_boxes(out / "a/000000.csv", scene, 0)


def test_resume_threads_and_a_worker_give_the_same_files(scene, tmp_path, out, capfd):
    bags = [moving_rig(tmp_path / name, scene) for name in ("a", "b.mcap")]
    words = [*bags, *TOPICS, "--match-within", "0.08", "--rig-frame", "base_link", "--out"]
    whole = summary_of(capfd, *words, tmp_path / "whole")
    assert run(*words, out, "--threads", "2") == 0
    assert files_in(out) == files_in(tmp_path / "whole")
    for name in ("a/000002.csv", "a/frames.tsv", "b/000001.csv"):
        (out / name).unlink()
    resumed = summary_of(capfd, *words, out, "--resume")
    assert (resumed["frames"], resumed["sensors"]) == (2, whole["sensors"])
    assert files_in(out) == files_in(tmp_path / "whole")
    assert run(*bags, *TOPICS, "--out", out, "--resume") == 1
    assert "--match-within was 0.08" in capfd.readouterr().err
    assert run(*bags, *TOPICS[2:], *TOPICS[:2], *words[6:], out, "--resume") == 1
    assert "the list of sensors was left, right" in capfd.readouterr().err


def test_a_clusters_workers_get_the_options_and_report_the_counts(
    scene, tmp_path, out, capfd, monkeypatch
):
    def spread(address, order, jobs, threads, needs_gpu, begin, end_job, is_stopped):
        begin()
        for job in jobs:
            end_job(job, _sightline_command.native().make_worker(order)(job))

    monkeypatch.setattr(_sightline_command, "load_cluster", lambda: spread)
    bags = [moving_rig(tmp_path / name, scene, frames=2) for name in ("a", "b.mcap")]
    words = [*bags, *TOPICS, "--match-within", "0.02", "--rig-frame", "left", "--out"]
    alone = summary_of(capfd, *words, tmp_path / "alone")
    shared = summary_of(capfd, *words, out, "--ray", "local")
    assert (shared["sensors"], shared["dropped"]) == (alone["sensors"], alone["dropped"])
    assert alone["dropped"]["missing_scans"] == 8
    assert files_in(out) == files_in(tmp_path / "alone")


def save_timed(path, points, times):
    records = np.zeros(len(points), [*XYZI.descr, ("timestamp", "f8")])
    for name, values in zip(("x", "y", "z", "timestamp"), (*points.T, times), strict=True):
        records[name] = values
    if path.suffix == ".npy":
        np.save(path, records)
        return
    if path.suffix == ".csv":
        np.savetxt(path, records, "%.17g", ",", header=",".join(records.dtype.names), comments="")
        return
    planes = b"".join(records[name].tobytes() for name in records.dtype.names)
    # LZF without matches: runs of up to 32 bytes.
    runs = (planes[at : at + 32] for at in range(0, len(planes), 32))
    packed = b"".join(bytes([len(each) - 1]) + each for each in runs)
    path.write_bytes(
        "FIELDS x y z intensity timestamp\nSIZE 4 4 4 4 8\nTYPE F F F F F\nCOUNT 1 1 1 1 1\n"
        f"WIDTH {len(points)}\nHEIGHT 1\nPOINTS {len(points)}\nDATA binary_compressed\n".encode()
        + struct.pack("<II", len(packed), len(planes))
        + packed
    )


def moving_files(folder, scene, suffix, world_x=0):
    folder.mkdir()
    rows = ["frame,stamp_ns,x,y,z,qw,qx,qy,qz"]
    for frame in range(3):
        stamp, (x, y, z, yaw) = START + frame * PERIOD, pose_at(frame / 10)
        points, times = swept(scene, stamp)
        save_timed(folder / f"{frame}{suffix}", points, times + stamp / 1e9)
        turn = f"{math.cos(yaw / 2)},0,0,{math.sin(yaw / 2)}"
        rows.append(f"{frame},{stamp},{x + world_x},{y},{z},{turn}")
    (folder.parent / "poses.csv").write_text("\n".join(rows))
    return [folder, "--poses", folder.parent / "poses.csv"]


@pytest.mark.parametrize("suffix", [".pcd", ".npy", ".csv"])
def test_cloud_files_are_corrected_by_the_poses(suffix, scene, tmp_path, out, capfd):
    folder, *poses = moving_files(tmp_path / "in", scene, suffix)
    assert run(folder, *poses, "--out", out) == 0
    assert "rounding" not in capfd.readouterr().err
    for frame in range(3):
        assert_boxes(out / f"{frame}.csv", into(pose_at(frame / 10), scene), 0.05)
    assert run(folder / f"1{suffix}", *poses, "--out", tmp_path / "one") == 0
    assert (tmp_path / "one/1.csv").read_bytes() == (out / "1.csv").read_bytes()
    times = sightline.read_cloud(folder / f"0{suffix}").times
    np.testing.assert_array_equal(times, swept(scene, START)[1] + START / 1e9)


def test_a_crop_to_the_camera_keeps_the_points_times(scene, tmp_path, out):
    calib = tmp_path / "calib.txt"
    calib.write_text(CALIBRATION)
    words = moving_files(tmp_path / "in", scene, ".npy")
    assert run(*words, "--out", out, "--calib", calib, "--set", "input.crop_to_camera=true") == 0
    assert_boxes(out / "0.csv", scene, 0.02)


def test_past_sweeps_are_corrected_wherever_a_run_starts(scene, tmp_path, out):
    words = [*moving_files(tmp_path / "in", scene, ".npy"), "--set", "preprocess.past_sweeps=2"]
    assert run(*words, "--out", tmp_path / "whole") == run(*words, "--out", out) == 0
    (out / "2.csv").unlink()
    assert run(*words, "--out", out, "--resume") == 0
    assert files_in(out) == files_in(tmp_path / "whole")


MOVED = ["--set", "preprocess.model_from_sensor.translation=[1, 0, 0.5]"]


def centre_in(path):
    (box,) = json.loads(path.read_text())["boxes"]
    return [box[axis] for axis in "xyz"]


def test_a_bags_boxes_come_out_in_each_frame(scene, tmp_path, capfd):
    bag = moving_rig(tmp_path / "a.mcap", scene, frames=2, world_x=4e6)
    words = [bag, *TOPICS, *MOVED, "--format", "json", "--picture", "--save-candidates"]
    files = {}
    for frame, name in [("model", "base_link_model"), ("sensor", "base_link"), ("world", "odom")]:
        out = tmp_path / frame / "out"
        assert run(*words, "--write-bag", "--out", out, "--set", f"output.frame={frame}") == 0
        assert json.loads((out / "a/000001.json").read_text())["frame"]["frame_id"] == name
        files[frame] = {n: data for n, data in files_in(out / "a").items() if ".json" not in n}
    assert files["model"] == files["sensor"] == files["world"]
    model, sensor, world = (centre_in(tmp_path / frame / "out/a/000001.json") for frame in files)
    assert sensor == pytest.approx(np.subtract(model, [1, 0, 0.5]), abs=1e-5)
    assert into(pose_at(0.1), np.array([world]) - [4e6, 0, 0])[0] == pytest.approx(sensor, abs=1e-3)
    labels = tmp_path / "labels"
    labels.mkdir()
    (box,) = sightline.read_boxes(tmp_path / "sensor/out/a/000001.json").boxes
    for frame in range(2):
        rows = ["x,y,z,dx,dy,dz,yaw,label", *[",".join([*map(str, box), "car"])] * frame]
        (labels / f"00000{frame}.csv").write_text("\n".join(rows))
    for frame in files:
        out = tmp_path / frame / "out"
        shown = ["--out", tmp_path / frame / "marked", "--labels", labels, "--iou", "0.99"]
        assert command("view", bag, out, *shown) == 0
        assert "1 false box and 0 misses" in "".join(capfd.readouterr())


def test_view_shows_the_merged_and_corrected_cloud(scene, tmp_path, out, monkeypatch):
    class Recorder:
        def add(self, text, stamp, layers):
            shown.append(np.frombuffer(layers["points"][0], "f8").reshape(-1, 3))

        close = finish = staticmethod(lambda: None)

    shown = []
    monkeypatch.setattr(_sightline_command, "open_recording", lambda path: Recorder())
    bag = moving_rig(tmp_path / "a.mcap", scene, frames=2)
    assert run(bag, *TOPICS, *MOVED, "--rig-frame", "right", "--out", out) == 0
    assert command("view", bag, out, "--rerun", tmp_path / "a.rrd") == 0
    truth = into(MOUNTS["right"], into(pose_at(0.1), np.vstack([scene[::2], scene[1::2]])))
    np.testing.assert_allclose(shown[1], truth + np.array([1, 0, 0.5]), atol=0.02)


def test_what_reads_a_runs_boxes_knows_their_frame(scene, tmp_path, capfd):
    words = [*moving_files(tmp_path / "in", scene, ".npy"), *MOVED, "--save-candidates"]
    for frame in ("model", "sensor", "world"):
        assert run(*words, "--out", tmp_path / frame, "--set", f"output.frame={frame}") == 0
    for results in ("sensor", "sensor/candidates", "world/candidates"):
        scores = sightline.evaluate(tmp_path / results, tmp_path / "model", iou=0.99)
        assert scores.overall.recall == 1
    loose = shutil.copy(tmp_path / "sensor/1.csv", tmp_path)
    config = tmp_path / "sensor/sightline-config.yaml"
    scores = sightline.evaluate(loose, tmp_path / "model/1.csv", iou=0.99, config=config)
    assert scores.overall.recall == 1
    in_world = sightline.read_boxes(tmp_path / "world/1.csv")
    with pytest.raises(ValueError, match=r"output\.frame"):
        sightline.evaluate(in_world, tmp_path / "model/1.csv")
    again = ["--out", tmp_path / "again"]
    assert run(tmp_path / "world/candidates", *again) == 0
    assert files_in(tmp_path / "again")["1.csv"] == files_in(tmp_path / "model")["1.csv"]
    assert run(tmp_path / "sensor", "--out", tmp_path / "plain") == 0
    assert files_in(tmp_path / "plain")["1.csv"] == files_in(tmp_path / "sensor")["1.csv"]
    for refused in [
        ["eval", tmp_path / "world", tmp_path / "model"],
        ["eval", tmp_path / "model", tmp_path / "world"],
        ["eval", tmp_path / "world", tmp_path / "model", "--protocol", "nuscenes"],
        ["view", tmp_path / "in/0.npy", tmp_path / "world", "--out", tmp_path / "0.png"],
        ["run", "geometric", tmp_path / "world", *again],
        ["run", "geometric", tmp_path / "sensor", *again, *MOVED],
        ["run", "geometric", tmp_path / "in", *again, "--set", "output.frame=world"],
    ]:
        capfd.readouterr()
        assert command(*refused) == 1
        assert "output.frame" in capfd.readouterr().err


@pytest.mark.parametrize("tracker", [[], ["--set", "tracker={}"]])
def test_kittis_labels_are_the_same_in_any_output_frame(tracker, scene, tmp_path):
    calib = tmp_path / "calib.txt"
    calib.write_text(CALIBRATION)
    words = [*moving_files(tmp_path / "in", scene, ".npy"), *MOVED, *tracker]
    words += ["--format", "kitti", "--calib", calib, "--out"]
    labels = []
    for frame in ("model", "world"):
        assert run(*words, tmp_path / frame, "--set", f"output.frame={frame}") == 0
        labels.append(files_in(tmp_path / frame))
    assert labels[0] == labels[1]
    assert any(b"car" in data.lower() for name, data in labels[0].items() if name.endswith(".txt"))
