"""The geometric head gives the same boxes wherever the lidars are mounted."""

import json

import numpy as np
import pytest

import sightline
from mounted_scans import CARS, STREET, block, scan, turn


def mount(place, angles=(0, 0, 0)):
    return f"{{translation: {list(place)}, rpy_degrees: {list(angles)}}}"


def mounted(place, angles=(0, 0, 0)):
    return sightline.Pipeline(
        "geometric", overrides=[f"preprocess.model_from_sensor={mount(place, angles)}"]
    )


def rig(mounts):
    overrides = [
        f"sensors.{name}.model_from_sensor={mount(*pose)}" for name, pose in mounts.items()
    ]
    return sightline.Pipeline("geometric", overrides=overrides)


def share_found(expected, found, shift=(0, 0, 0)):
    """Of the expected boxes that score 0.3 or more."""
    clear = expected.scores >= 0.3
    assert clear.any()
    gaps = np.linalg.norm(expected.boxes[clear, None, :3] + shift - found.boxes[:, :3], axis=2)
    return ((gaps < 0.15) & (expected.labels[clear, None] == found.labels)).any(axis=1).mean()


def assert_same_boxes(expected, found, shift=(0, 0, 0)):
    assert share_found(expected, found, shift) == 1
    assert share_found(found, expected, np.negative(shift)) == 1


@pytest.fixture(scope="module")
def people():
    walkers = [block([x, y, 0], [x + 0.5, y + 0.5, 1.75]) for x, y in ((7, -3), (5, 7), (-5, 2.5))]
    return [*STREET, *walkers]


@pytest.mark.parametrize("place", [(0, 0, 1.73), (3, -2, 1.73), (-20, 14, 2.5)])
def test_a_shifted_frame_shifts_the_boxes(place, people):
    cloud = scan(people, columns=1200)
    expected = sightline.Pipeline("geometric").run(cloud)
    assert sorted(expected.labels) == [0, 0, 0, 0, 2, 2, 2]
    found = mounted(place).run(cloud)
    assert_same_boxes(expected, found, place)
    np.testing.assert_allclose(found.scores, expected.scores, atol=0.02)


@pytest.mark.parametrize(("lift", "place"), [(1.73, 0), (1.73, -1.73), (8, -8), (3, 0), (1.2, 0)])
def test_a_cloud_that_was_moved_before_is_seen_from_the_roof(lift, place, people):
    cloud = scan(people, columns=1200)
    found = mounted((0, 0, place)).run(cloud + np.float32([0, 0, lift]))
    assert_same_boxes(sightline.Pipeline("geometric").run(cloud), found, (0, 0, lift + place))


@pytest.mark.parametrize("width", [360, 190])
def test_two_lidars_each_judge_from_their_own_place(width, people):
    mounts = {"left": ((1.5, 0.9, 1.75), (0, 0, 90)), "right": ((-1, -0.9, 2), (0, -3, -90))}
    clouds = {
        name: scan(people, place, turn(*angles), columns=3 * width, width=width)
        for name, (place, angles) in mounts.items()
    }
    found = rig(mounts).run_clouds(clouds)
    assert {tuple(xy) for xy in found.boxes[found.labels == 0, :2].round()} == set(CARS)
    assert sorted(found.labels) == [0, 0, 0, 0, 2, 2, 2]


def test_a_tilted_lidar_of_two_is_named():
    clouds = {"top": scan(STREET), "side": scan(STREET, (0, 1, 1.5), turn(0, 45, 90), "32")}
    mounts = {"top": [(0, 0, 1.73)], "side": [(0, 1, 1.5), (0, 0, 90)]}
    with pytest.raises(ValueError, match=r"'side'.*tilted by 45") as failure:
        rig(mounts).run_clouds(clouds)
    cure = str(failure.value).partition("Set ")[2].partition(", or insist")[0]
    top = f"sensors.top.model_from_sensor={mount((0, 0, 1.73))}"
    prepared = sightline.Pipeline("geometric", overrides=[top, cure]).prepare(clouds)
    truth = clouds["side"] @ turn(0, 45, 90).T + [0, 1, 1.5]
    np.testing.assert_allclose(prepared.points[-len(truth) :, :3], truth, atol=0.3)


@pytest.mark.parametrize("y", [0.1, 0.5, -0.5])
def test_one_lidars_points_fill_the_gaps_between_the_others(y, street):
    mounts = {"a": ((0, y, 0), (0, 0, 0)), "b": ((0, -y, 0), (0, 0, 0))}
    found = rig(mounts).run_clouds(split_between(mounts, street, SPLITS["points"](street)))
    assert_same_boxes(sightline.Pipeline("geometric").run(street), found)


SPLITS = {
    "sector": lambda cloud: cloud[:, 1] > 0,
    "points": lambda cloud: np.arange(len(cloud)) % 2 == 0,
    "beams": lambda cloud: (
        np.cumsum(np.diff(np.arctan2(cloud[:, 1], cloud[:, 0]), prepend=0) < -0.5) % 2 == 0
    ),
}
RIGS = {
    "together": {"a": ((0, 0, 0), (0, 0, 40)), "b": ((0, 0, 0), (10, 30, -90))},
    "apart": {"a": ((1.5, 0.8, -0.3), (0, 0, 40)), "b": ((-1, -0.8, 0.2), (10, 30, -90))},
}


def split_between(mounts, cloud, is_first):
    return {
        name: ((cloud[chosen] - place) @ turn(*angles)).astype(np.float32)
        for (name, (place, angles)), chosen in zip(
            mounts.items(), (is_first, ~is_first), strict=True
        )
    }


@pytest.mark.parametrize("mounts", RIGS)
@pytest.mark.parametrize("split", SPLITS)
def test_a_recorded_scan_split_between_two_lidars_gives_its_boxes(split, mounts, test_data):
    for name in ("velodyne/000008.bin", "velodyne/000021.bin", "velodyne_reduced/000008.bin"):
        cloud = np.fromfile(test_data / "data/kitti" / name, np.float32).reshape(-1, 4)[:, :3]
        found = rig(RIGS[mounts]).run_clouds(
            split_between(RIGS[mounts], cloud, SPLITS[split](cloud))
        )
        whole = sightline.Pipeline("geometric").run(cloud)
        # Only every other ray of a full scan is looked at, so the points' order moves a weak box.
        least = 1 if "reduced" in name else 0.9
        assert min(share_found(whole, found), share_found(found, whole)) >= least


@pytest.mark.parametrize(
    ("place", "angles"),
    [
        ((0, 0, 0), (0, 0, 0)),
        ((0, 0, 1.73), (0, 0, 0)),
        ((1.3, -0.4, 1.73), (0, 0, 0)),
        ((3, -1, 1.73), (0, 0, 90)),
    ],
)
def test_kitti_scores_as_well_in_the_vehicles_frame(place, angles, test_data, program):
    kitti = test_data / "data/kitti"
    setting = f"preprocess.model_from_sensor={mount(place, angles)}"
    program("run", "geometric", kitti / "velodyne_reduced", "--out=out", "--set", setting)
    classes = json.loads(program("eval", "out", kitti / "label_2", "--json"))["classes"]
    precision = {score["name"]: score["average_precision"] for score in classes}
    assert precision["Pedestrian"] > 0.14
    assert precision["Car"] > 0.58
