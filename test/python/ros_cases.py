"""The node among real publishers and subscribers. test_ros.py runs these on loopback alone."""

import fcntl
import signal
import socket
import struct
import subprocess
import sys
import threading

import numpy as np
import pytest
import rclpy
import yaml
from rosgraph_msgs.msg import Clock

import sightline
from ros_graph import (
    PATIENCE_SECONDS,
    PERIOD,
    Peer,
    boxes_of,
    cloud,
    command,
    header,
    stamp_of,
    transform,
)
from sightline._ros import NodeOptions
from sightline._ros.detector import Detector
from sightline._ros.node import Node

OK, WARN, ERROR = range(3)
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


@pytest.fixture(scope="session", autouse=True)
def _ros():
    assert socket.if_nameindex() == [(1, "lo")], "these may run only where there is just loopback"
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    rclpy.init()
    yield
    rclpy.shutdown()


@pytest.fixture
def peer():
    made = Peer()
    yield made
    made.close()


@pytest.fixture
def points(street):
    return np.pad(street, [(0, 0), (0, 1)], constant_values=0.5)


def table_of(found):
    assert len(found) > 0
    return np.column_stack([found.boxes, found.scores])


def seen_from(points, shift, yaw=0.0):
    """As a sensor with that pose sees them."""
    turn = np.array([[np.cos(yaw), -np.sin(yaw), 0], [np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]])
    return np.column_stack([(points[:, :3] - shift) @ turn, points[:, 3:]])


def test_it_gives_the_boxes_of_run_and_follows_its_parameters(peer, points, program, tmp_path):
    points.tofile(tmp_path / "scan.bin")
    program("run", "geometric", "scan.bin", "--out", "out", "--set", "head.min_points=12")
    expected = sightline.read_boxes(tmp_path / "out/scan.csv")
    words = ["--set", "head.min_points=12", "--ros-args", "-r", "points:=/top", "--", "--threads=2"]

    def send(stamp):
        peer.send("/top", cloud(points, stamp))

    with command("geometric", *words) as process:
        found = peer.next_detections(send)
        assert found.header.frame_id == found.detections[0].header.frame_id == "lidar"
        assert boxes_of(found) == pytest.approx(table_of(expected), abs=1e-5)
        assert [each.results[0].hypothesis.class_id for each in found.detections] == ["car"]
        clear, box, label = peer.wait(lambda: peer.markers, send)[0].markers
        assert (clear.action, box.type) == (clear.DELETEALL, box.CUBE)
        assert (box.pose, box.scale) == (
            found.detections[0].bbox.center,
            found.detections[0].bbox.size,
        )
        assert label.text == f"car {expected.scores[0]:.2f}"

        assert peer.get("head.min_points").integer_value == 12
        assert peer.set({"head.score_threshold": 1}).successful
        assert peer.next_detections(send).detections == []
        assert peer.wait(lambda: len(peer.markers[-1].markers) == 1, send)
        for key, value, reason in [
            ("nms.0.threshold", 1.4, "nms.0.threshold is 1.4, expected 0 to 1"),
            ("head.score_treshold", 0.1, "score_treshold"),
            ("bev.ground_clearance", 0.3, "only in a new Pipeline"),
        ]:
            refusal = peer.set({"head.score_threshold": 0.1, key: value})
            assert not refusal.successful
            assert reason in refusal.reason
        assert peer.get("nms.0.threshold").double_value == 0.02
        assert peer.next_detections(send).detections == []
        assert peer.set({"head.score_threshold": 0.1}).successful
        assert len(peer.next_detections(send).detections) == 1
        assert peer.set({"head.class_thresholds.car": 1.0}).successful
        names = [
            each.results[0].hypothesis.class_id for each in peer.next_detections(send).detections
        ]
        assert "car" not in names

        _, _, values = peer.next_report(lambda _, values: "latency max ms" in values, send)
        assert 0 < values["pipeline median ms"] <= values["latency max ms"]
        assert values["stage nms max ms"] > 0
        assert values["frames published"] <= values["clouds received"]
        assert values["failed frames"] == 0
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE_SECONDS) == 0


def test_two_lidars_on_a_moving_vehicle(peer, points, configs, tmp_path):
    config = yaml.safe_load((configs / "geometric.yaml").read_text())
    left, right = ((1, 0.5, 0.25), 0.5), ((1, -0.5, 0), 0.0)
    config["sensors"] = {
        "left": {"topic": "/velodyne"},
        "right": {"model_from_sensor": {"translation": list(right[0])}},
    }
    config["tracker"] = {"max_unseen": 1000}  # Any frame may be lost.
    (tmp_path / "rig.yaml").write_text(yaml.safe_dump(config))
    # The car is split between them.
    parts = points[points[:, 0] < 12], points[points[:, 0] >= 12]
    whole = table_of(sightline.Pipeline("geometric").run(points))

    def send(stamp, with_right=True):
        peer.send("/velodyne", cloud(seen_from(parts[0], *left), stamp, "left"))
        if with_right:
            peer.send("/right/points", cloud(seen_from(parts[1], *right), stamp, "right"))
        # The pose comes after its clouds.
        peer.send_tf("/tf", transform(stamp, "odom", "base_link", (100, 50, 0), np.pi / 2))

    def is_at(x, y):
        return lambda m: (
            len(m.detections) == 1 and np.allclose(boxes_of(m)[0, :2], (x, y), atol=0.1)
        )

    with command(tmp_path / "rig.yaml", "--wait", 0.5):
        peer.send_tf("/tf_static", transform(0, "base_link", "left", *left))
        x, y = whole[0, :2]
        found = peer.next_detections(send, is_at(x, y))
        assert found.header.frame_id == "base_link"
        assert boxes_of(found)[0, 2:6] == pytest.approx(whole[0, 2:6], abs=0.1)

        assert peer.set({"output.frame": "world"}).successful
        first = peer.next_detections(send, is_at(100 - y, 50 + x))
        assert first.header.frame_id == "odom"
        assert int(first.detections[0].id) >= 1
        assert peer.set({"head.score_threshold": 0.15}).successful
        later = peer.next_detections(send, is_at(100 - y, 50 + x))
        assert later.detections[0].id == first.detections[0].id

        peer.next_detections(lambda stamp: send(stamp, with_right=False))
        peer.reports.clear()
        level, _, values = peer.next_report(
            lambda message, got: "missing scans of right" in message and "age max ms" in got,
            lambda stamp: send(stamp, with_right=False),
        )
        assert level == WARN
        assert values["missing scans of right"] >= 1


def test_it_outlives_bad_clouds_and_a_clock_that_is_set_back(peer, points, tmp_path):
    settings = {"use_sim_time": True, "output": {"frame": "world"}}
    (tmp_path / "node.yaml").write_text(yaml.safe_dump({"/**": {"ros__parameters": settings}}))

    def drive(x):
        def send(stamp):
            peer.send("/clock", Clock(clock=header(stamp, "").stamp))
            peer.send_tf("/tf", transform(stamp, "odom", "lidar", (x, 0, 0)))
            peer.send("/points", cloud(points, stamp))

        return send

    def send_short(stamp):
        message = cloud(points[:10], stamp)
        message.width = 11
        peer.send("/points", message)

    car_x = table_of(sightline.Pipeline("geometric").run(points))[0, 0]
    with command("geometric", "--ros-args", "--params-file", tmp_path / "node.yaml"):
        level, _, _ = peer.next_report(
            lambda message, _: "data has 160 bytes, expected 176" in message, send_short
        )
        assert level == ERROR
        peer.next_report(
            lambda message, _: "failed frames: nothing on /tf moves lidar" in message,
            lambda stamp: peer.send("/points", cloud(points, stamp)),
        )
        assert boxes_of(peer.next_detections(drive(10)))[0, 0] == pytest.approx(car_x + 10)
        peer.stamp -= 250 * PERIOD
        assert boxes_of(peer.next_detections(drive(70)))[0, 0] == pytest.approx(car_x + 70)
        # By the wall clock, the age would be years.
        peer.next_report(
            lambda _, got: "jumps back in time" in got and abs(got.get("age max ms", 1e9)) < 1e6,
            drive(70),
        )


def test_stale_frames_are_dropped_and_counted(peer, points, monkeypatch):
    options = NodeOptions("geometric", ["preprocess.model_from_sensor.translation=[2, 0, 0]"])
    detector = Detector(options)
    taken, may_go_on, run = [], threading.Event(), detector.run

    def slow_run(frame):
        taken.append(frame.stamp_ns)
        may_go_on.wait(PATIENCE_SECONDS)
        return run(frame)

    monkeypatch.setattr(detector, "run", slow_run)
    node = Node(options, detector)
    peer.executor.add_node(node.node)
    peer.after_spin = node.advance
    try:
        _, message, _ = peer.next_report(lambda message, _: True)
        assert message.startswith("no cloud has come on /points")
        level, _, _ = peer.next_report(
            lambda _, values: values["stale frames"] >= 3 and taken,
            lambda stamp: peer.send("/points", cloud(points[::50], stamp)),
        )
        assert level == ERROR
        peer.reports.clear()
        peer.next_report(lambda message, _: message.startswith("no cloud"))
        newest = peer.stamp
        peer.reports.clear()
        peer.send("/points", cloud(points[::50], newest))
        _, _, values = peer.next_report(lambda message, _: message.startswith("stale frames"))
        may_go_on.set()
        peer.wait(lambda: len(peer.detections) == 2)
        assert [stamp_of(each) for each in peer.detections] == taken == [taken[0], newest]
        assert values["stale frames"] == values["clouds received"] - 2

        assert peer.detections[0].header.frame_id == "lidar_model"
        (link,) = peer.wait(lambda: peer.static_tf)
        assert (link.header.frame_id, link.child_frame_id) == ("lidar", "lidar_model")
        assert link.transform.translation.x == -2
    finally:
        may_go_on.set()
        peer.executor.remove_node(node.node)
        node.close()


def test_without_the_optional_packages_it_gives_markers_and_says_so(peer, points):
    def send(stamp):
        peer.send("/scan", cloud(points, stamp))

    hidden = "sys.modules.update(vision_msgs=None, tf2_msgs=None)"
    with command("geometric", "--topic", "/scan", prelude=hidden):
        assert len(peer.wait(lambda: peer.markers, send)[0].markers) == 3
        level, message, _ = peer.next_report(lambda _, values: "age max ms" in values, send)
        assert level == WARN
        assert "only markers are published: apt install ros-" in message


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["track_kitti"], "cloud"),
        (["pointpillars_kitti", "--model-dir", "nowhere"], "nowhere"),
        (["geometric", "--ros-args", "--no-such-flag"], "--no-such-flag"),
        (["geometric", "--ros-args", "-p", "head.min_points:=-3"], "head.min_points is -3"),
    ],
)
def test_it_fails_at_the_start_if_no_frame_could_succeed(words, cause):
    line = [sys.executable, "-m", "sightline", "ros", *words]
    run = subprocess.run(line, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert run.returncode == 1
    assert cause in run.stderr
    assert "Traceback" not in run.stderr
