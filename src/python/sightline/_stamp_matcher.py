"""Several sensors' scans, gathered into frames by their stamps."""

import math
from bisect import insort
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from operator import attrgetter
from statistics import median_low
from typing import Generic, Literal, NamedTuple, TypeVar

Item = TypeVar("Item")

#: One turn at 10 Hz, within which such lidars each give a scan, whatever their phases.
DEFAULT_TOLERANCE_NS = 10**8
#: A sensor that is silent for this long is not waited for. If every scan is late for this long,
#: the clock was set back.
_PATIENCE_NS = 10**9
#: Of one sensor. This bounds the memory where the time of arrival stands still.
_MOST_HELD = 64
_STAMPS_FOR_PERIOD = 10
#: The share of a period by which stamps may jitter without a change in the frames.
_JITTER = 0.15


@dataclass(frozen=True)
class Match(Generic[Item]):
    """One frame."""

    #: That of its oldest scan, among its slowest sensors.
    stamp_ns: int
    #: In the order of the sensors. It has at least one.
    scans: dict[str, Item]
    missing: tuple[str, ...]


class Unused(NamedTuple):
    """A scan that came after its frame had gone, or a faster sensor's that a nearer one beat."""

    sensor: str
    stamp_ns: int
    cause: Literal["late", "spare"]


@dataclass(frozen=True)
class _Scan(Generic[Item]):
    sensor: str
    stamp_ns: int
    arrival_ns: int
    item: Item


@dataclass
class _Sensor(Generic[Item]):
    #: Both are in the order of the stamps.
    waiting: list[_Scan[Item]] = field(default_factory=list)
    stamps: list[int] = field(default_factory=list)
    heard_ns: int | None = None

    def period(self, least_steps: int = 1) -> float:
        """Infinite until it is known."""
        steps = [after - before for before, after in pairwise(self.stamps) if after > before]
        return median_low(steps) if len(steps) >= least_steps else math.inf


class StampMatcher(Generic[Item]):
    """Each scan ends up in exactly one Match or Unused. No sensor leads, so any may drop out.

    The stamps in a frame differ by less than `tolerance_ns`, and a scan that is clearly nearer to
    the next frame goes there. A frame waits `wait_ns` from its first scan's arrival, but if
    `is_live` only until each sensor has answered. Arrivals may count by any clock. The scans of a
    lone sensor pass straight through.
    """

    def __init__(
        self,
        sensors: Sequence[str],
        *,
        wait_ns: int,
        tolerance_ns: int = DEFAULT_TOLERANCE_NS,
        is_live: bool = False,
    ) -> None:
        self._sensors: dict[str, _Sensor[Item]] = {name: _Sensor() for name in sensors}
        self._wait_ns, self._tolerance_ns, self._is_live = wait_ns, tolerance_ns, is_live
        self._ready: list[Match[Item]] = []
        self._unused: list[Unused] = []
        #: Late, unless it turns out that the clock was set back.
        self._behind: list[_Scan[Item]] = []
        #: The stamps that made the last frame, and the span of the last that lacked no sensor.
        self._last: dict[str, int] = {}
        self._whole_span_ns = 0

    def add(self, sensor: str, stamp_ns: int, item: Item, now_ns: int) -> None:
        if len(self._sensors) == 1:
            self._ready.append(Match(stamp_ns, {sensor: item}, ()))
            return
        scan = _Scan(sensor, stamp_ns, now_ns, item)
        self._sensors[sensor].heard_ns = now_ns
        if not self._has_missed_its_frame(scan):
            self._give_up_on_late_scans()
            self._queue(scan)
            return
        self._behind.append(scan)
        is_full = len(self._behind) > _MOST_HELD * len(self._sensors)
        if is_full or now_ns - self._behind[0].arrival_ns >= _PATIENCE_NS:
            self._start_anew()

    def take(self, now_ns: int | None) -> list[Match[Item]]:
        """The frames that are due, oldest first. With None, no more scans come, and all are."""
        if now_ns is None:
            self._give_up_on_late_scans()
        self._release(now_ns)
        ready, self._ready = self._ready, []
        return ready

    def take_unused(self) -> list[Unused]:
        """Those since the last call."""
        unused, self._unused = self._unused, []
        return unused

    def _queue(self, scan: _Scan[Item]) -> None:
        sensor = self._sensors[scan.sensor]
        insort(sensor.waiting, scan, key=attrgetter("stamp_ns"))
        insort(sensor.stamps, scan.stamp_ns)
        del sensor.stamps[:-_STAMPS_FOR_PERIOD]

    def _has_missed_its_frame(self, scan: _Scan[Item]) -> bool:
        if not self._last:
            return False
        if scan.stamp_ns < min(self._last.values()):
            return True
        joined = self._last | {scan.sensor: scan.stamp_ns}
        return scan.sensor not in self._last and self._first_frame(joined) == joined

    def _give_up_on_late_scans(self) -> None:
        self._unused += [Unused(scan.sensor, scan.stamp_ns, "late") for scan in self._behind]
        self._behind = []

    def _start_anew(self) -> None:
        self._release(None)
        self._last = {}
        for sensor in self._sensors.values():
            sensor.stamps.clear()
        for scan in self._behind:
            self._queue(scan)
        self._behind = []

    def _release(self, now_ns: int | None) -> None:
        sensors = self._sensors.values()
        while any(each.waiting for each in sensors) and (now_ns is None or self._is_due(now_ns)):
            self._ready.append(self._match())

    def _is_due(self, now_ns: int) -> bool:
        def has_answered(sensor: _Sensor[Item]) -> bool:
            if sensor.waiting:
                return sensor.period() < math.inf
            return bool(self._last) and (
                sensor.heard_ns is None or now_ns - sensor.heard_ns > _PATIENCE_NS
            )

        sensors = self._sensors.values()
        first_arrival = min(scan.arrival_ns for each in sensors for scan in each.waiting)
        return (
            now_ns - first_arrival >= self._wait_ns
            or any(len(each.waiting) > _MOST_HELD for each in sensors)
            or (self._is_live and all(map(has_answered, sensors)))
        )

    def _within_tolerance(self, stamps: Mapping[str, int]) -> dict[str, int]:
        end = min(stamps.values()) + self._tolerance_ns
        return {name: stamp for name, stamp in stamps.items() if stamp < end}

    def _first_frame(self, stamps: Mapping[str, int]) -> dict[str, int]:
        """Those up to the widest gap, if that is clearly wider than the one to the next turn."""
        near = self._within_tolerance(stamps)
        order = sorted(near.values())
        first = min(near, key=near.__getitem__)
        period, span = self._sensors[first].period(), order[-1] - order[0]
        slack = _JITTER * period
        # The gap that a missing sensor leaves is no reason to part.
        if len(near) < len(self._sensors) and span <= self._whole_span_ns + slack:
            return near
        gap, last = max(((b - a, a) for a, b in pairwise(order)), default=(0, order[-1]))
        if gap <= period - span + slack:
            return near
        return {name: stamp for name, stamp in near.items() if stamp <= last}

    def _faster(self, names: Sequence[str]) -> list[str]:
        """Those that turn clearly faster than another, which itself turns within the tolerance."""
        periods = {name: self._sensors[name].period(least_steps=3) for name in names}
        longest = self._tolerance_ns * (1 + _JITTER)
        slowest = max((period for period in periods.values() if period <= longest), default=0)
        return [name for name in names if periods[name] * (1 + 2 * _JITTER) < slowest]

    def _match(self) -> Match[Item]:
        queues = {name: each.waiting for name, each in self._sensors.items() if each.waiting}
        heads = self._within_tolerance({name: queue[0].stamp_ns for name, queue in queues.items()})
        faster = self._faster(list(heads))
        slow = self._first_frame({name: heads[name] for name in heads if name not in faster})
        start, end = min(slow.values()), max(slow.values())
        scans = {}
        for name, queue in queues.items():
            if name in faster:
                distances = [abs(2 * scan.stamp_ns - start - end) for scan in queue]
                for _ in range(distances.index(min(distances))):
                    self._unused.append(Unused(name, queue.pop(0).stamp_ns, "spare"))
            if name in faster or name in slow:
                scans[name] = queue.pop(0)
        # A faster sensor is in the frame, but has no say in when that is.
        self._last = dict.fromkeys(scans, start) | slow
        missing = tuple(name for name in self._sensors if name not in scans)
        if not missing:
            self._whole_span_ns = end - start
        return Match(start, {name: scan.item for name, scan in scans.items()}, missing)
