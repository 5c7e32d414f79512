import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from isolation import ISOLATED, skip_without_namespaces
from sightline._ros import NodeOptions
from sightline._ros.detector import Detector
from sightline._ros.health import ERROR, OK, WARN, Health
from sightline._ros.intake import Intake

#: ROS also talks through shared memory, so it gets its own.
IN_ROS = 'mount -t tmpfs none /dev/shm && source "$SIGHTLINE_TEST_ROS" && exec "$@"'
#: Humble always checks the types of a message's fields, and later releases only on request.
SETTINGS = {"ROS_PYTHON_CHECK_FIELDS": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
MS = 10**6


def test_the_node_among_real_publishers_and_subscribers(tmp_path):
    if not os.environ.get("SIGHTLINE_TEST_ROS"):
        pytest.skip("SIGHTLINE_TEST_ROS does not name a ROS 2's setup script")
    skip_without_namespaces("ROS")
    cases = [Path(__file__).with_name("ros_cases.py"), "-x", f"--basetemp={tmp_path / 'cases'}"]
    run = subprocess.run(
        [*ISOLATED, "bash", "-c", IN_ROS, "bash", sys.executable, "-m", "pytest", *cases],
        env=os.environ | SETTINGS | {"ROS_HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert run.returncode == 0, run.stdout + run.stderr


def test_without_ros_it_says_what_to_install():
    script = "import sys, _sightline_command as c; sys.modules['rclpy'] = None; sys.exit(c.main())"
    line = [sys.executable, "-c", script, "ros", "geometric", "--ros-args", "-r", "a:=b"]
    run = subprocess.run(line, capture_output=True, text=True)
    assert run.returncode == 1
    assert run.stderr.startswith("error: ros needs ROS 2's rclpy")
    assert "source /opt/ros/" in run.stderr


def header_at(stamp, frame):
    sec, nanosec = divmod(stamp, 10**9)
    return SimpleNamespace(stamp=SimpleNamespace(sec=sec, nanosec=nanosec), frame_id=frame)


class Driven:
    """An Intake, with stamps and arrivals in milliseconds."""

    def __init__(self, *sensors):
        self.health = Health()
        self.intake = Intake(dict.fromkeys(sensors or [""]), NodeOptions(""), self.health)

    def cloud(self, stamp, now, sensor="", frame="lidar", names="xyz"):
        fields = [SimpleNamespace(name=n, offset=4 * i, datatype=7) for i, n in enumerate(names)]
        layout = {"height": 1, "width": 1, "point_step": 16, "row_step": 16, "is_bigendian": False}
        message = SimpleNamespace(
            header=header_at(stamp * MS, frame), fields=fields, data=bytes(16), **layout
        )
        self.intake.add_cloud(sensor, message, now * MS)
        return self.take(now)

    def move(self, stamp, x, parent="odom", child="lidar", is_static=False):
        pose = SimpleNamespace(
            translation=SimpleNamespace(x=x, y=0, z=0), rotation=SimpleNamespace(w=1, x=0, y=0, z=0)
        )
        link = SimpleNamespace(
            header=header_at(stamp * MS, parent), child_frame_id=child, transform=pose
        )
        self.intake.add_transforms(SimpleNamespace(transforms=[link]), is_static)

    def take(self, now):
        return self.intake.take(now * MS)

    def report(self):
        return self.health.report(lambda: "silent", [])


def test_a_frame_waits_for_its_pose_only_if_it_has_a_use_for_it():
    driven = Driven()
    driven.move(1000, 0)
    assert len(driven.cloud(1050, now=0)) == 1
    driven.intake.tracks = True
    assert driven.cloud(1060, now=10) == []
    driven.move(1100, 2)
    (frame,) = driven.take(11)
    assert frame.pose.translation == pytest.approx([1.2, 0, 0])
    assert (frame.rig_frame, frame.world_frame) == ("lidar", "odom")


def test_points_with_times_get_the_motion_from_tf():
    driven = Driven()
    for stamp in range(900, 1300, 50):
        driven.move(stamp, stamp / 50)
    (frame,) = driven.cloud(1050, now=0, names="xyzt")
    assert np.array(frame.twist.linear) == pytest.approx([20, 0, 0])


def test_when_tf_stops_tracked_frames_fail_with_the_reason():
    driven = Driven()
    driven.intake.tracks = True
    assert driven.cloud(900, now=0)[0].pose is None
    assert "tracks are relative to the sensor" in driven.report().message
    driven.move(1000, 0)
    assert driven.cloud(1500, now=0) == driven.take(100) == []
    report = driven.report()
    assert report.values["failed frames"] == "1"
    assert "0.500 s outside the TF from lidar to odom" in report.message


@pytest.mark.parametrize("is_tf_first", [False, True])
def test_poses_from_before_a_jump_back_are_not_used(is_tf_first):
    driven = Driven()
    driven.intake.needs_pose = True
    for stamp in range(1000, 3000, 30):
        driven.move(stamp, 5)
    (before,) = driven.cloud(2900, now=0)
    if not is_tf_first:
        assert driven.cloud(1050, now=10) == []
    driven.move(1000, 70)
    driven.move(1100, 70)
    (after,) = driven.cloud(1050, now=10) if is_tf_first else driven.take(10)
    assert after.pose.translation[0] == pytest.approx(70)
    assert after.epoch != before.epoch


def test_a_late_or_broken_sensor_is_counted_and_the_frames_go_on():
    driven = Driven("front", "rear")
    for name, x in (("front", 2), ("rear", -1)):
        driven.move(0, x, "base_link", name, is_static=True)
    driven.cloud(1000, 0, "front", "front")
    driven.cloud(1000, 0, "rear", "rear")
    (whole,) = driven.take(100)
    assert [scan.rig_from_sensor.translation[0] for scan in whole.scans.values()] == [2, -1]
    assert whole.rig_frame == "base_link"
    driven.cloud(1100, 101, "front", "front")
    assert [list(frame.scans) for frame in driven.take(201)] == [["front"]]
    driven.cloud(1100, 202, "rear", "rear")
    driven.cloud(1200, 203, "front", "front")
    driven.cloud(1200, 203, "rear", "rear", names="xy")
    assert [list(frame.scans) for frame in driven.take(303)] == [["front"]]
    values = driven.report().values
    counts = "late scans of rear", "missing scans of rear", "bad clouds"
    assert [values[name] for name in counts] == ["1", "2", "1"]


def test_the_level_is_that_of_the_last_period_and_the_counts_go_on():
    health = Health()

    def report():
        return health.report(lambda: "silent", [])

    assert report()[:2] == (ERROR, "silent")
    health.count_stale()
    for seconds in (0.001, 0.002, 0.009):
        health.count_published({"pipeline": seconds}, {"non_finite_points": 2, "other": 0})
    level, _, values = report()
    assert level == WARN
    assert (values["pipeline median ms"], values["pipeline max ms"]) == ("2.000", "9.000")
    health.count_published({"pipeline": 0.004}, {})
    level, message, values = report()
    assert (level, message, values["pipeline max ms"]) == (OK, "running", "4.000")
    assert (values["stale frames"], values["dropped non_finite_points"]) == ("1", "6")
    assert "dropped other" not in values


@pytest.mark.parametrize(
    ("output", "frame_id", "shift"), [("sensor", "rig", -1), ("model", "rig_model", -3)]
)
def test_a_frame_that_only_the_config_defines_is_placed_under_a_sensors(output, frame_id, shift):
    overrides = [
        "sensors.top.model_from_sensor.translation=[3, 0, 0]",
        "preprocess.model_from_sensor.translation=[2, 0, 0]",
        f"output.frame={output}",
    ]
    options = NodeOptions("geometric", overrides)
    detector, driven = Detector(options), Driven()
    assert detector.topics == {"top": "points"}
    driven.intake = Intake(detector.mounts, options, driven.health)
    (frame,) = driven.cloud(1000, 0, "top", "/velodyne")
    _, name, (parent, place) = detector.run(frame)
    assert (name, parent) == (frame_id, "velodyne")
    assert place.translation == pytest.approx([shift, 0, 0])
