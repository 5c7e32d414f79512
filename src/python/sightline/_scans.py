"""A frame's scans, with their sensors, times and mounts, and the vehicle's motion."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Generic, NamedTuple, SupportsIndex, TypeAlias

import numpy as np

from sightline import _core
from sightline._arguments import wrong_type
from sightline._arrays import Operand, on_host
from sightline._clouds import PointCloud, as_cloud, points_in
from sightline._cuda import Cuda
from sightline._intensity import column_names
from sightline._kinds import Array, ArrayOf, Duck, HostArray, Kind, Numbers
from sightline._pose import (
    FrameContext,
    Pose,
    PoseLike,
    PoseLists,
    as_numbers,
    as_pose,
    as_stamp,
    from_lists,
)

_Layout: TypeAlias = list[tuple[int, str]]
_Times: TypeAlias = tuple[HostArray, str]
_Scan: TypeAlias = tuple[str, Operand, _Layout, _Times | None, int | None, PoseLists | None]
_Rig: TypeAlias = tuple[list[_Scan], FrameContext, tuple[list[float], list[float]] | None]


@dataclass(frozen=True, eq=False)
class Twist:
    """How fast a frame moves, along its own axes, as in the twist of ROS' Odometry."""

    #: Metres a second, of its origin.
    linear: Numbers | HostArray = (0.0, 0.0, 0.0)
    #: Radians a second.
    angular: Numbers | HostArray = (0.0, 0.0, 0.0)

    @staticmethod
    def between(earlier: PoseLike, later: PoseLike, seconds: float) -> "Twist":
        """The constant twist that takes a frame from one pose in the world to another."""
        poses = as_pose(earlier, "earlier"), as_pose(later, "later")
        linear, angular = _core.twist_between(*poses, seconds)
        return Twist(tuple(linear), tuple(angular))


@dataclass(frozen=True, eq=False)
class Scan(Generic[Kind]):
    """A cloud with what else its sensor knows of it."""

    #: Any cloud that `Pipeline.run` takes, in the sensor's own frame.
    points: ArrayOf[Kind] | PointCloud
    #: [N]: when each point was taken, as the driver wrote it. By default, the cloud's time field.
    times: Array | None = None
    #: By default, the frame's.
    stamp_ns: SupportsIndex | None = None
    #: The mount, as from TF. It takes the place of the config's.
    rig_from_sensor: PoseLike | None = None


class SensorInfo(NamedTuple):
    """What a config says of a sensor to whoever gathers its scans."""

    #: Empty if the config names none.
    topic: str
    #: None if it states none.
    model_from_sensor: Pose | None
    #: In seconds.
    max_offset: float

    @property
    def has_mount(self) -> bool:
        return self.model_from_sensor is not None


def sensors_of(config: _core.Config) -> dict[str, SensorInfo]:
    return {
        name: SensorInfo(topic, None if mount is None else from_lists(mount), max_offset)
        for name, topic, mount, max_offset in config.sensors
    }


Cloud: TypeAlias = ArrayOf[Kind] | PointCloud | Scan[Kind]
Clouds: TypeAlias = Mapping[str, Cloud[Kind] | None]


@lru_cache(64)
def _time_field(names: Sequence[str]) -> str | None:
    return next((name for name in names if _core.is_time_field(name)), None)


def _times_in(cloud: Duck) -> tuple[Duck, str]:
    """The values of the cloud's time field, or None, and its name."""
    if isinstance(cloud, PointCloud):
        name = _time_field(tuple(cloud.fields))
        if cloud.times is not None or name is None:
            return cloud.times, name or ""
        return np.asarray(cloud.points)[:, cloud.fields.index(name)], name
    is_array = isinstance(cloud, np.ndarray)
    name = _time_field((cloud.dtype.names or ()) if is_array else tuple(column_names(cloud)))
    if name is None:
        return None, ""
    values = np.asarray(cloud[name])
    # Text, a date or a list under such a name is no driver's.
    if values.dtype.kind not in "fiu" or (is_array and values.shape != cloud.shape):
        return None, ""
    return values.reshape(-1), name


def _as_times(values: Duck, name: str, count: int) -> _Times:
    times = on_host(values, "times")
    if times.shape != (count,):
        raise ValueError(f"times: shape is {list(times.shape)}, expected [{count}] as the points")
    if times.strides[0] < times.itemsize:
        times = np.ascontiguousarray(times)
    return times[:, None], name


def _as_twist(twist: Twist) -> tuple[list[float], list[float]]:
    if not isinstance(twist, Twist):
        raise wrong_type("twist", twist, "a Twist")
    return as_numbers(twist.linear, "linear", 3), as_numbers(twist.angular, "angular", 3)


class Scans:
    """A frame's clouds on their way to the extension."""

    def __init__(self, clouds: Clouds[Duck]) -> None:
        """The name "" is that of the only sensor, which cannot be missing."""
        self._given: dict[str, Duck] = {
            name: cloud for name, cloud in clouds.items() if cloud is not None or name == ""
        }
        #: By sensor. Results are of the first one's kind.
        self.points = {
            name: points_in(cloud.points if isinstance(cloud, Scan) else cloud)
            for name, cloud in self._given.items()
        }
        self.first: Duck = next(iter(self.points.values()), None)

    @property
    def has_stamp(self) -> bool:
        scans = (each for each in self._given.values() if isinstance(each, Scan))
        return any(scan.stamp_ns is not None for scan in scans)

    def as_rig(self, context: FrameContext, twist: Twist | None, cuda: Cuda | None) -> _Rig:
        scans = [self._as_scan(name, cuda) for name in self._given]
        return scans, context, None if twist is None else _as_twist(twist)

    def _as_scan(self, sensor: str, cuda: Cuda | None) -> _Scan:
        cloud = self._given[sensor]
        rows, layout = as_cloud(self.points[sensor], cuda)
        values, stamp, mount, name = None, None, None, ""
        if isinstance(cloud, Scan):
            if cloud.stamp_ns is not None:
                stamp = as_stamp(cloud.stamp_ns)
            if cloud.rig_from_sensor is not None:
                mount = as_pose(cloud.rig_from_sensor, "rig_from_sensor")
            values, cloud = cloud.times, cloud.points
        if values is None:
            values, name = _times_in(cloud)
        times = None if values is None else _as_times(values, name, rows.shape[0])
        return sensor, rows, layout, times, stamp, mount
