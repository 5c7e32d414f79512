"""The node's topics and threads. ROS's executor receives, and a thread of its own runs frames."""

import signal
import threading
import time
from contextlib import ExitStack
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import PointCloud2
from visualization_msgs.msg import MarkerArray

from sightline._replay.box_messages import BoxMessages
from sightline._ros import NodeOptions, how_to_install
from sightline._ros.detector import Detector, Outcome
from sightline._ros.health import FAILED, OK, Health
from sightline._ros.intake import Frame, Intake
from sightline._ros.newest import Newest
from sightline._ros.parameters import offer_parameters

#: The longest that the executor sleeps, and so by how much a wait may overrun.
_TICK_SECONDS = 0.02
_REPORT_PERIOD_NS = 10**9
#: As tf2_ros has them.
_TF_QOS = QoSProfile(depth=100)
_STATIC_TF_QOS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
#: Packages that a ROS install may lack, and what is lost without each.
_OPTIONAL = {"vision_msgs": "only markers are published", "tf2_msgs": "TF is not read"}


@cache
def _type(name: str) -> Any:
    package, kind = name.split("/")
    return getattr(import_module(f"{package}.msg"), kind)


def _make(name: str, /, **fields: Any) -> Any:
    return _type(name)(**fields)


class Node:
    """Between calls of the executor that has `node`, its thread must call `advance`."""

    def __init__(self, options: NodeOptions, detector: Detector) -> None:
        self.node = rclpy.create_node(
            "sightline",
            allow_undeclared_parameters=True,
            automatically_declare_parameters_from_overrides=True,
        )
        self._detector, self._health = detector, Health()
        self._intake = Intake(detector.mounts, options, self._health)
        self._messages = BoxMessages(_make, detector.pipeline.classes)
        self._newest: Newest[Frame] = Newest()
        offer_parameters(self.node, detector, self._take_settings)
        self._lacks = [package for package in _OPTIONAL if find_spec(package) is None]
        self._connect()
        self._placed_frames: dict[str, Any] = {}
        self._report_ns, self._logged = time.monotonic_ns() + _REPORT_PERIOD_NS, ""
        self._worker = threading.Thread(target=self._work, name="sightline")
        self._worker.start()

    def advance(self) -> None:
        now_ns = time.monotonic_ns()
        for frame in self._intake.take(now_ns):
            if self._newest.put(frame):
                self._health.count_stale()
        if now_ns >= self._report_ns:
            self._report_ns = now_ns + _REPORT_PERIOD_NS
            self._report()

    def close(self) -> None:
        """Finishes the frame in hand."""
        self._newest.close()
        self._worker.join()
        self.node.destroy_node()

    def _take_settings(self) -> None:
        self._intake.needs_pose = self._detector.needs_pose
        self._intake.tracks = self._detector.tracks

    def _connect(self) -> None:
        node = self.node
        self._markers = node.create_publisher(MarkerArray, "~/markers", 10)
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._detections = self._static_tf = None
        if "vision_msgs" not in self._lacks:
            kind = _type("vision_msgs/Detection3DArray")
            self._detections = node.create_publisher(kind, "~/detections", 10)
        if "tf2_msgs" not in self._lacks:
            kind = _type("tf2_msgs/TFMessage")
            self._static_tf = node.create_publisher(kind, "/tf_static", _STATIC_TF_QOS)
            for topic, qos in (("/tf", _TF_QOS), ("/tf_static", _STATIC_TF_QOS)):
                add = partial(self._add_transforms, qos is _STATIC_TF_QOS)
                node.create_subscription(kind, topic, add, qos)
        subscriptions = [
            node.create_subscription(
                PointCloud2, topic, partial(self._add_cloud, sensor), qos_profile_sensor_data
            )
            for sensor, topic in self._detector.topics.items()
        ]
        self._topics = [each.topic_name for each in subscriptions]
        node.get_logger().info(f"reading {', '.join(self._topics)}")

    def _add_transforms(self, is_static: bool, message: Any) -> None:
        self._intake.add_transforms(message, is_static)

    def _add_cloud(self, sensor: str, message: Any) -> None:
        self._intake.add_cloud(sensor, message, time.monotonic_ns())

    def _work(self) -> None:
        while (frame := self._newest.take()) is not None:
            try:
                self._publish(frame, self._detector.run(frame))
            except Exception as error:  # Whatever one frame does, the next must get its turn.
                self._health.count(FAILED, error)

    def _publish(self, frame: Frame, outcome: Outcome) -> None:
        start_ns = time.monotonic_ns()
        self._place_in_tf(outcome, frame.stamp_ns)
        header, boxes = self._messages.header(frame.stamp_ns, outcome.frame_id), outcome.boxes()
        if self._detections is not None:
            self._detections.publish(self._messages.detections(header, boxes))
        age_ns = self.node.get_clock().now().nanoseconds - frame.stamp_ns
        sent_ns = time.monotonic_ns()
        if self._markers.get_subscription_count():
            self._markers.publish(self._messages.markers(header, boxes))
        stages = outcome.detections.stage_times
        seconds = {
            "age": age_ns / 1e9,
            "latency": (sent_ns - frame.arrival_ns) / 1e9,
            "pipeline": sum(stages.values()),
            "publishing": (time.monotonic_ns() - start_ns) / 1e9,
        }
        seconds |= {f"stage {name}": each for name, each in stages.items()}
        self._health.count_published(seconds, outcome.detections.dropped)

    def _place_in_tf(self, outcome: Outcome, stamp_ns: int) -> None:
        name, placed = outcome.frame_id, self._placed_frames
        if outcome.parent is None or name in placed or self._static_tf is None:
            return
        parent, place = outcome.parent
        placed[name] = self._messages.transform(
            self._messages.header(stamp_ns, parent), name, place
        )
        self._static_tf.publish(_make("tf2_msgs/TFMessage", transforms=list(placed.values())))

    def _report(self) -> None:
        warnings = [
            f"without {package}, {_OPTIONAL[package]}: {how_to_install(package)}"
            for package in self._lacks
        ]
        level, message, values = self._health.report(self._silence, warnings)
        status = DiagnosticStatus(
            level=bytes([level]),
            name=f"{self.node.get_fully_qualified_name()}: detector",
            message=message,
            hardware_id=", ".join(self._topics),
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        header = self._messages.header(self.node.get_clock().now().nanoseconds, "")
        self._diagnostics.publish(DiagnosticArray(header=header, status=[status]))
        if message != self._logged:
            self._logged = message
            if level == OK:
                self.node.get_logger().info(message)
            else:
                self.node.get_logger().warning(message)

    def _silence(self) -> str:
        others = [
            topic
            for topic, kinds in self.node.get_topic_names_and_types()
            if "sensor_msgs/msg/PointCloud2" in kinds and topic not in self._topics
        ]
        advice = f", and --topic can choose from {', '.join(others)}" if others else ""
        return f"no cloud has come on {', '.join(self._topics)}{advice}"


def run_node(options: NodeOptions) -> None:
    detector = Detector(options)
    stops: list[int] = []

    def stop(number: int, _: object) -> None:
        stops.append(number)
        signal.signal(number, signal.SIG_DFL)  # A second one ends a frame that is stuck.

    with ExitStack() as stack:
        # A middleware's sockets expect SIGPIPE to be ignored, as Python has it.
        stack.callback(signal.signal, signal.SIGPIPE, signal.signal(signal.SIGPIPE, signal.SIG_IGN))
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, stop))
        # ROS's own handlers would shut the publishers down under the frame in hand.
        rclpy.init(
            args=["sightline", *options.ros_arguments],
            signal_handler_options=SignalHandlerOptions.NO,
        )
        stack.callback(rclpy.shutdown)
        node = Node(options, detector)
        stack.callback(node.close)
        executor = SingleThreadedExecutor()
        stack.callback(executor.shutdown)
        executor.add_node(node.node)
        while not stops:
            executor.spin_once(timeout_sec=_TICK_SECONDS)
            node.advance()
