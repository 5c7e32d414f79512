"""Messages for the node's tests, and a node that talks to it. It needs ROS."""

import array
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import rclpy
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from rcl_interfaces.srv import GetParameters, SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

START = 1_700_000_000_123_456_789
PERIOD = 100_000_000
LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
#: Only a test that fails waits this long.
PATIENCE_SECONDS = 60


def header(stamp, frame):
    return Header(stamp=Time(sec=stamp // 10**9, nanosec=stamp % 10**9), frame_id=frame)


def stamp_of(message):
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def cloud(points, stamp, frame="lidar", names=("x", "y", "z", "intensity")):
    fields = [
        PointField(name=name, offset=4 * index, datatype=PointField.FLOAT32, count=1)
        for index, name in enumerate(names[: points.shape[1]])
    ]
    return PointCloud2(
        header=header(stamp, frame),
        height=1,
        width=len(points),
        fields=fields,
        point_step=4 * points.shape[1],
        data=array.array("B", points.astype(np.float32).tobytes()),
    )


def transform(stamp, parent, child, shift, yaw=0.0):
    x, y, z = map(float, shift)
    turn = Quaternion(z=float(np.sin(yaw / 2)), w=float(np.cos(yaw / 2)))
    move = Transform(translation=Vector3(x=x, y=y, z=z), rotation=turn)
    return TransformStamped(header=header(stamp, parent), child_frame_id=child, transform=move)


def boxes_of(message):
    """[N, 8]: each box, and its score."""
    rows = []
    for each in message.detections:
        at, size, turn = each.bbox.center.position, each.bbox.size, each.bbox.center.orientation
        yaw, score = 2 * np.arctan2(turn.z, turn.w), each.results[0].hypothesis.score
        rows.append([at.x, at.y, at.z, size.x, size.y, size.z, yaw, score])
    return np.array(rows).reshape(-1, 8)


class Peer:
    """It sends again until the answer comes, since discovery takes time and clouds may be lost."""

    def __init__(self):
        self.node = rclpy.create_node("peer")
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.detections, self.markers, self.reports, self.static_tf = [], [], [], []
        self.stamp, self.after_spin, self._publishers = START, lambda: None, {}
        subscribe = self.node.create_subscription
        subscribe(Detection3DArray, "/sightline/detections", self.detections.append, 100)
        subscribe(MarkerArray, "/sightline/markers", self.markers.append, 100)
        subscribe(DiagnosticArray, "/diagnostics", lambda m: self.reports.extend(m.status), 100)
        subscribe(TFMessage, "/tf_static", lambda m: self.static_tf.extend(m.transforms), LATCHED)
        client = self.node.create_client
        self._setter = client(SetParametersAtomically, "/sightline/set_parameters_atomically")
        self._getter = client(GetParameters, "/sightline/get_parameters")

    def close(self):
        self.executor.shutdown()
        self.node.destroy_node()

    def send(self, topic, message):
        if topic not in self._publishers:
            qos = {"/tf": 100, "/tf_static": LATCHED}.get(topic, qos_profile_sensor_data)
            self._publishers[topic] = self.node.create_publisher(type(message), topic, qos)
        self._publishers[topic].publish(message)

    def send_tf(self, topic, *transforms):
        self.send(topic, TFMessage(transforms=list(transforms)))

    def wait(self, find, send=lambda stamp: None):
        """Gives what `find` does, once that is true. Meanwhile `send` gets a new stamp at 20 Hz."""
        deadline, due = time.monotonic() + PATIENCE_SECONDS, 0
        while not (found := find()):
            assert time.monotonic() < deadline, [each.message for each in self.reports[-3:]]
            if time.monotonic() >= due:
                due, self.stamp = time.monotonic() + 0.05, self.stamp + PERIOD
                send(self.stamp)
            self.executor.spin_once(timeout_sec=0.01)
            self.after_spin()
        return found

    def next_detections(self, send, fits=lambda message: True):
        """The first that fit, of a frame that is sent from now on."""
        sent = set()

        def note_and_send(stamp):
            sent.add(stamp)
            send(stamp)

        self.detections.clear()
        fitting = lambda: [m for m in self.detections if stamp_of(m) in sent and fits(m)]  # noqa: E731
        return self.wait(fitting, note_and_send)[0]

    def next_report(self, fits, send=lambda stamp: None):
        """Its level, message and values. `fits` is given the last two."""

        def find():
            for each in self.reports:
                values = {entry.key: float(entry.value) for entry in each.values}
                if fits(each.message, values):
                    return each.level[0], each.message, values
            return None

        return self.wait(find, send)

    def _call(self, client, request):
        self.wait(client.service_is_ready)
        deadline = time.monotonic() + PATIENCE_SECONDS
        # A reply is lost if the node has not yet discovered this client.
        while time.monotonic() < deadline:
            answer = client.call_async(request)
            self.executor.spin_until_future_complete(answer, timeout_sec=2)
            if answer.done():
                return answer.result()
        raise TimeoutError(client.srv_name)

    def set(self, changes):
        entries = [Parameter(key, value=value).to_parameter_msg() for key, value in changes.items()]
        request = SetParametersAtomically.Request(parameters=entries)
        return self._call(self._setter, request).result

    def get(self, name):
        request = GetParameters.Request(names=[name])
        return self._call(self._getter, request).values[0]


@contextmanager
def command(*words, prelude=""):
    """`sightline ros`, which must be running until the block stops it or ends."""
    script = f"import sys, _sightline_command\n{prelude}\nsys.exit(_sightline_command.main())"
    line = [sys.executable, "-c", script, "ros", *map(str, words)]
    with subprocess.Popen(line) as process:
        try:
            yield process
            process.terminate()
            assert process.wait(PATIENCE_SECONDS) == 0
        finally:
            process.kill()
