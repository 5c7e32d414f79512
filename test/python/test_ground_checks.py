"""A tilted ground, or one at the wrong height, fails with a cure that works. Good scans pass."""

import json
import re

import numpy as np
import pytest

import sightline
from mounted_scans import BEAMS, CARS, HOUSES, ROAD, STREET, block, car, hill, plane, scan, turn


def cure_for(cloud, config="geometric", overrides=(), cause="the ground is"):
    with pytest.raises(ValueError, match=f"{cause}.*check_layout=false") as failure:
        sightline.Pipeline(config, overrides=list(overrides)).prepare(cloud)
    return re.search(r"Set (\S+=\{.*\})", str(failure.value))[1]


def found_cars(detections):
    return {tuple(place) for place in detections.boxes[detections.labels == 0, :2].round()}


def with_intensity(points):
    return np.column_stack([points, np.full(len(points), 0.5)]).astype(np.float32)


def ground_of(points):
    """The least-squares z = a x + b y + c through the near road, as a, b, c."""
    x, y, z = points[:, :3].T
    road = (np.abs(y) < 2.5) & (np.abs(x) < 9)
    return np.linalg.lstsq(np.c_[x, y, np.ones_like(x)][road], z[road], rcond=None)[0]


@pytest.mark.parametrize(
    ("roll", "pitch"), [(0, 45), (0, -45), (45, 0), (0, 19), (-20, 25), (0, 90), (180, 0), (160, 9)]
)
def test_a_tilted_lidar_fails_with_the_rotation_that_levels_it(roll, pitch):
    cloud = scan(STREET, columns=720) @ turn(roll, pitch)
    cured = sightline.Pipeline("geometric", overrides=[cure_for(cloud, cause="tilted by")])
    assert found_cars(cured.run(cloud)) == set(CARS)
    sightline.Pipeline("geometric", overrides=["input.check_layout=false"]).run(cloud)


@pytest.mark.parametrize("beams", BEAMS)
def test_the_cure_keeps_the_mounts_place_and_heading(beams):
    rotation, place = turn(5, 40, 60), [1.5, -0.5, 2]
    cloud = scan(STREET, place, rotation, beams)
    stated = f"preprocess.model_from_sensor={{translation: {place}, rpy_degrees: [-9, 0, 60]}}"
    cured = sightline.Pipeline("geometric", overrides=[stated, cure_for(cloud, overrides=[stated])])
    np.testing.assert_allclose(
        cured.prepare(cloud).points[:, :3], cloud @ rotation.T + place, atol=0.3
    )


def test_a_cameras_axes_are_cured_to_look_ahead():
    level = scan(STREET, beams="32")
    cloud = level[:, [1, 2, 0]] * [-1, -1, 1]
    cured = sightline.Pipeline("geometric", overrides=[cure_for(cloud)])
    np.testing.assert_allclose(cured.prepare(cloud).points[:, :3], level, atol=0.2)


def test_a_tilted_map_stays_where_it_was_moved_to():
    level, offset = scan(STREET), np.float64([5e5, 4e6, 30])
    cloud = level @ turn(0, 30) + offset
    stated = f"preprocess.model_from_sensor.translation={(-offset).tolist()}"
    cured = sightline.Pipeline("geometric", overrides=[cure_for(cloud, overrides=[stated])])
    np.testing.assert_allclose(cured.prepare(cloud).points[:, :3], level, atol=0.2)


@pytest.mark.parametrize(
    ("config", "overrides", "lift", "pitch", "ground"),
    [
        ("pillars_kitti_input", [], 1.73, 0, -1.73),
        ("pillars_kitti_input", [], 1.73, 35, -1.73),
        ("pillars_kitti_input", [], -1, 0, -1.73),
        ("pillars_kitti_input", [], -1, 35, -1.73),
        ("pointpillars_kitti", ["preprocess.ground_z=null"], 1.73, 0, -1.78),  # By its anchors.
        (
            "pillars_nuscenes_input",
            ["preprocess.past_sweeps=0", "preprocess.intensity_range=null"],
            1.73,
            0,
            -1.84,
        ),
        ("geometric", [], 6, 0, -1.73),
        ("geometric", [], 9, 0, -1.73),
        ("geometric", [], -4, 0, -1.73),
    ],
)
def test_a_cloud_at_the_wrong_height_fails_with_its_translation(
    config, overrides, lift, pitch, ground
):
    cloud = with_intensity((scan(STREET) + np.float32([0, 0, lift])) @ turn(0, pitch))
    cured = sightline.Pipeline(config, overrides=[*overrides, cure_for(cloud, config, overrides)])
    points = cured.prepare(cloud).points[: len(cloud)]
    np.testing.assert_allclose(ground_of(points), [0, 0, ground], atol=0.03)


@pytest.mark.parametrize("config", ["geometric", "obstacles"])
def test_a_ground_that_the_bev_stage_cannot_follow_fails(config):
    cloud = scan(STREET, columns=720) @ turn(0, 12)
    cure_for(cloud, config, cause="tilted by 12")
    sightline.Pipeline(config, overrides=["bev.max_ground_slope=0.25"]).prepare(cloud)


def test_the_model_may_have_its_ground_elsewhere():
    cloud = with_intensity(scan(STREET) + np.float32([0, 0, 1.73]))
    pipeline = sightline.Pipeline("pointpillars_kitti", overrides=["preprocess.ground_z=0"])
    assert len(pipeline.prepare(cloud).coords) > 1000
    with pytest.raises(ValueError, match="ground_z"):
        sightline.Pipeline("pointpillars_kitti", overrides=["preprocess.ground_z=.inf"])


def wall(y):
    return plane([0, 1, 0], [0, y, 0])


def ceiling(z):
    return plane([0, 0, 1], [0, 0, z])


GOOD_SCENES = {
    "street": STREET,
    "empty road": [ROAD],
    "steep street": [hill(16, 0), *HOUSES],
    "tunnel": [ROAD, wall(4), wall(-4), ceiling(5)],
    "garage": [ROAD, ceiling(2.6), wall(20), wall(-15), car(8, 3)],
    "wall ahead": [ROAD, plane([1, 0, 0], [3.2, 0, 0])],
    "between trucks": [
        *STREET,
        block([3, -1.3, 0.3], [12, 1.3, 4]),
        block([-8, 2, 0.3], [8, 4.5, 4]),
    ],
    "bank": [ROAD, plane(turn(roll=35)[:, 2], [0, 2.5, 0]), car(12, 0)],
    **{f"{d} degrees from {x} m": [ROAD, hill(d, x), *HOUSES] for d in (5, 19) for x in (0, 4, 10)},
    "cliff ahead": [ROAD, hill(45, 6), *HOUSES],
}


@pytest.mark.parametrize("scene", GOOD_SCENES)
def test_what_a_level_lidar_may_see_passes(scene):
    pipeline = sightline.Pipeline("pillars_kitti_input")
    for beams in BEAMS:
        for width in (360, 90):
            cloud = with_intensity(scan(GOOD_SCENES[scene], beams=beams, columns=150, width=width))
            blocked = [] if scene == "cliff ahead" else [cloud[cloud[:, 2] > 0]]
            for seen in (cloud, cloud[cloud[:, 1] > 0], *blocked):
                assert len(pipeline.prepare(seen).point_voxels) == len(seen)


def mount_of(program, path):
    return json.loads(program("info", path, "--json"))["mount"]


def test_info_gives_the_mounts_height_and_tilt(program):
    np.save("a.npy", scan(STREET, (0, 0, 2.4), turn(pitch=10), "32"))
    mount = mount_of(program, "a.npy")
    assert (mount["height"], mount["tilt_degrees"]) == (2.4, 10)
    assert mount["rotation_wxyz"] == pytest.approx([0.9962, 0, 0.0872, 0], abs=1e-3)
    assert re.search(r"Mount height +2.40 m .*\nMount tilt +10.0 degrees", program("info", "a.npy"))
    np.save("b.npy", np.random.default_rng(0).uniform(-20, 20, (5000, 3)))
    assert mount_of(program, "b.npy") is None


TILTED_RECORDINGS = {"compressed_ring_timestamp_side.pcd": 44, "binary_time_double.pcd": 37}


@pytest.mark.parametrize("name", TILTED_RECORDINGS)
def test_recorded_side_lidars_are_levelled(name, test_data, program):
    path = test_data / "data/clouds" / name
    assert mount_of(program, path)["tilt_degrees"] == pytest.approx(TILTED_RECORDINGS[name], abs=1)
    cloud = sightline.read_cloud(path)
    cured = sightline.Pipeline("geometric", overrides=[cure_for(cloud, cause="tilted by")])
    assert (cured.run(cloud).boxes[:, 2] > -1.7).all()  # Both had a car 3.5 m or more down.


def test_recorded_scans_pass_until_they_are_turned_or_lifted(test_data):
    data = test_data / "data"
    geometric = sightline.Pipeline("geometric")
    for path in (*data.glob("clouds/*.p*"), *data.glob("nuscenes/*.bin")):
        if path.name not in (
            *TILTED_RECORDINGS,
            "ascii_crlf.pcd",
        ):  # That is a cat, in centimetres.
            geometric.prepare(sightline.read_cloud(path))
    pillars = sightline.Pipeline("pillars_kitti_input")
    paths = sorted(data.glob("kitti/velodyne*/*.bin"))
    assert len(paths) == 27
    for path in paths:
        cloud = np.fromfile(path, np.float32).reshape(-1, 4)
        pillars.prepare(cloud)
        is_whole = path.parent.name == "velodyne"
        for pitch in (0, -8, 8) if is_whole else (0, -12, 12):
            geometric.prepare(cloud[:, :3] @ turn(0, pitch))
        with pytest.raises(ValueError, match=r"translation: \[0, 0, -1\.[5-9]"):
            pillars.prepare(cloud + np.float32([0, 0, 1.73, 0]))
        for angles in ((0, 45), (45, 0), (180, 0), *[(0, 14), (-14, 0)] * is_whole):
            with pytest.raises(ValueError, match="tilted by"):
                geometric.prepare(cloud[:, :3] @ turn(*angles))
