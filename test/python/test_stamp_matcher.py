from collections import Counter

import numpy as np
import pytest

from sightline._stamp_matcher import StampMatcher

MS = 10**6


def turns(sensor, first, period=100, count=30, without=(), delay=5):
    """Scans as (arrival, sensor, stamp), in milliseconds."""
    stamps = [first + turn * period for turn in range(count) if turn not in without]
    return [(stamp + delay, sensor, stamp) for stamp in stamps]


def match(scans, sensors="ab", wait=1000, **options):
    """Each frame's stamps by sensor, and the scans that no frame has."""
    matcher = StampMatcher(sensors, wait_ns=wait * MS, **options)
    found = []
    for arrival, sensor, stamp in sorted(scans):
        found += matcher.take(round(arrival * MS))
        matcher.add(sensor, round(stamp * MS), stamp, round(arrival * MS))
        found += matcher.take(round(arrival * MS))
    found += matcher.take(None)
    unused = matcher.take_unused()
    used = [(sensor, round(stamp * MS)) for each in found for sensor, stamp in each.scans.items()]
    given = [(sensor, round(stamp * MS)) for _, sensor, stamp in scans]
    assert Counter(used + [each[:2] for each in unused]) == Counter(given)
    assert all(set(each.missing) == set(sensors) - set(each.scans) for each in found)
    return [each.scans for each in found], [(s, stamp / MS, cause) for s, stamp, cause in unused]


@pytest.mark.parametrize("options", [{}, {"is_live": True, "wait": 120}])
@pytest.mark.parametrize("period", [100, 50])
@pytest.mark.parametrize("sensors", ["ab", "abc", "abcde"])
def test_sensors_of_any_phases_give_whole_frames(sensors, period, options):
    rng = np.random.default_rng(period + len(sensors))
    even = np.arange(len(sensors)) / len(sensors)
    for phases in [even, even * 0, *rng.random((12, len(sensors)))]:
        scans = [
            (arrival, sensor, stamp + rng.uniform(-0.015, 0.015) * period)
            for sensor, phase in zip(sensors, phases, strict=True)
            for arrival, _, stamp in turns(sensor, phase * period, period)
        ]
        frames, unused = match(scans, sensors, **options)
        assert unused == []
        assert len(frames) in (30, 31)
        assert sum(len(frame) < len(sensors) for frame in frames) <= 2
        widest = (1.1 - 1 / len(sensors)) * period
        assert all(np.ptp(list(frame.values())) < widest for frame in frames[1:])


@pytest.mark.parametrize("phase", [0, 3, 35])
@pytest.mark.parametrize("gone", [[0], [4], range(5, 22), range(9, 30), range(30)])
@pytest.mark.parametrize("lost", "ab")
def test_any_sensor_may_drop_out(lost, gone, phase):
    firsts = {"a": 0, "b": phase}
    scans = [s for n in "ab" for s in turns(n, firsts[n], without=gone if n == lost else ())]
    expected = [
        {name: firsts[name] + turn * 100 for name in "ab" if name != lost or turn not in gone}
        for turn in range(30)
    ]
    assert match(scans) == (expected, [])


def test_one_lost_scan_of_three_does_not_make_a_sensor_slow():
    frames, _ = match(turns("a", 1, count=3) + turns("b", 0, count=3, without=[1]))
    assert frames == [{"a": 1, "b": 0}, {"a": 101}, {"a": 201, "b": 200}]


def test_the_gap_of_a_missing_sensor_does_not_split_its_frame():
    frames, _ = match(turns("a", 0) + turns("b", 30, without=[7]) + turns("c", 60), "abc")
    assert len(frames) == 30
    assert frames[7] == {"a": 700, "c": 760}


@pytest.mark.parametrize("phase", [0, 20, 45, 70, 95])
def test_a_faster_sensor_gives_its_nearest_scan(phase):
    scans = turns("a", 0, 50, 60) + turns("b", phase) + turns("c", phase + 2)
    frames, unused = match(scans, "abc")
    whole = [frame for frame in frames if len(frame) == 3]
    assert len(whole) >= 29
    assert len(frames) <= 31
    assert all(abs(frame["a"] - frame["b"]) <= 25 for frame in whole[:-1])
    assert {(sensor, cause) for sensor, _, cause in unused} == {("a", "spare")}
    frames, unused = match(scans, "abc", tolerance_ns=40 * MS)
    assert (len(frames), unused) == (60 + (phase == 95), [])


def test_a_faster_sensor_goes_on_alone():
    frames, _ = match(turns("a", 0, 50, 60) + turns("b", 0, count=10))
    assert frames[10:] == [{"a": stamp} for stamp in range(950, 3000, 50)]


def test_scans_out_of_order_find_their_frames_until_they_are_late():
    scans = turns("a", 0, count=50) + turns("b", 10, count=50, without=[3, 6])
    frames, unused = match([*scans, (950, "b", 310), (3600, "b", 610)])
    assert frames[3] == {"a": 300, "b": 310}
    assert frames[6] == {"a": 600}
    assert (len(frames), unused) == (50, [("b", 610, "late")])


def test_a_sensor_that_is_always_late_makes_no_frames_of_its_own():
    frames, unused = match(turns("a", 0) + turns("b", 20, delay=60), wait=50, is_live=True)
    assert frames == [{"a": stamp} for stamp in range(0, 3000, 100)]
    assert [cause for _, _, cause in unused] == ["late"] * 30


def test_a_clock_that_is_set_back_loses_nothing():
    once = turns("a", 0) + turns("b", 10)
    frames, unused = match(once + [(arrival + 3000, *rest) for arrival, *rest in once])
    assert (frames, unused) == (2 * match(once)[0], [])


def test_live_frames_wait_only_for_sensors_that_are_alive():
    matcher = StampMatcher("ab", wait_ns=80 * MS, is_live=True)
    waited = []
    for turn in range(20):
        now = turn * 100 * MS
        for sensor in "ab" if turn < 3 else "a":
            matcher.add(sensor, now, turn, now)
        at_once = matcher.take(now)
        waited.append(not at_once)
        assert [each.scans["a"] for each in at_once + matcher.take(now + 80 * MS)] == [turn]
    assert waited == [True, False, False] + [True] * 10 + [False] * 7


def test_few_scans_are_held_if_the_time_of_arrival_stands_still():
    matcher = StampMatcher("ab", wait_ns=1000 * MS)
    for turn in range(200):
        matcher.add("a", turn * 100 * MS, turn, 0)
        matcher.take(0)
    assert len(matcher.take(None)) == 64


def test_a_lone_sensor_passes_through():
    stamps = [300, 100, 100, 0]
    scans = [(arrival, "a", stamp) for arrival, stamp in enumerate(stamps)]
    assert match(scans, "a") == ([{"a": stamp} for stamp in stamps], [])
