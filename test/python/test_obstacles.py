"""The shipped config `obstacles`, on ray-cast scenes and on recorded ones."""

from functools import cache

import numpy as np
import pytest

import sightline
from lidar_scenes import LIDARS, ROADS, WALLED_ROADS, in_boxes, scan, solid

CRATE = solid(8, 0, (1, 1, 1), 0.3)
WALL = solid(8, 0, (0.2, 5, 2))
CAR, PERSON = (4.2, 1.8, 1.5), (0.4, 0.55, 1.75)


@pytest.fixture(scope="module")
def pipeline():
    return sightline.Pipeline("obstacles")


def with_settings(*overrides):
    return sightline.Pipeline("obstacles", overrides=overrides)


def names_of(found):
    return [found.classes[label] for label in found.labels]


def share_in_boxes(points, found):
    return in_boxes(points, found.boxes).mean()


@cache
def junction():
    things = [solid(12, 4, CAR, 0.2), solid(-7, -3, PERSON), solid(0, -8, (1, 1, 1), 0.3)]
    return scan(LIDARS["64 beams"], things)


@pytest.mark.parametrize("road", ROADS)
@pytest.mark.parametrize("lidar", LIDARS)
def test_an_empty_road_gets_no_box(pipeline, lidar, road):
    points, _ = scan(LIDARS[lidar], road=ROADS[road])
    found = pipeline.run(points - np.float32([0, 0, LIDARS[lidar].height]))
    assert len(found) == 0
    assert found.point_ground[np.abs(points).max(1) < 80].mean() > 0.999


def test_noise_and_reflections_under_the_road_get_no_box(pipeline):
    points, _ = scan(LIDARS["64 beams"], road=ROADS["slope"], noise=0.07)
    assert len(pipeline.run(points)) == 0
    points, _ = scan(LIDARS["64 beams"])
    points[::997, 2] -= np.linspace(0.1, 1.5, len(points[::997]))
    assert len(pipeline.run(points)) == 0


@pytest.mark.parametrize("thing", [CRATE, WALL], ids=["crate", "wall"])
@pytest.mark.parametrize("lidar", LIDARS)
def test_a_crate_or_a_wall_8_m_ahead_gets_one_tight_box(pipeline, lidar, thing):
    points, hit = scan(LIDARS[lidar], [thing])
    for origin in (0, LIDARS[lidar].height):  # The vehicle's frame, and the sensor's.
        moved = points - np.float32([0, 0, origin])
        found = pipeline.run(moved)
        assert names_of(found) == ["unknown"]
        assert share_in_boxes(moved[hit == 0], found) > 0.95
        assert found.boxes[0, 3] * found.boxes[0, 4] < (thing[3] + 0.45) * (thing[4] + 0.45)


@pytest.mark.parametrize("road", ["crest", "kerbs on a slope"])
@pytest.mark.parametrize("lidar", LIDARS)
def test_things_are_boxed_all_around_on_uneven_ground(pipeline, lidar, road):
    sizes = [(1, 1, 1), (0.6, 0.6, 0.6), (0.2, 3, 2), CAR, PERSON, (1.2, 0.8, 0.8)] * 2
    places = np.repeat([9, 14], 6) * np.exp(1j * np.arange(12) * 5 * np.pi / 6)
    things = [
        solid(at.real, at.imag, size, np.angle(at) + 0.4, ROADS[road](at.real, at.imag))
        for at, size in zip(places, sizes, strict=True)
    ]
    points, hit = scan(LIDARS[lidar], things, ROADS[road])
    found = pipeline.run(points)
    seen = [points[hit == index] for index in range(12) if (hit == index).sum() >= 30]
    assert len(seen) >= 6
    assert min(share_in_boxes(own, found) for own in seen) >= 0.8


@pytest.mark.parametrize("scene", WALLED_ROADS)
@pytest.mark.parametrize("lidar", ["16 beams", "32 beams", "128 beams on a truck"])
def test_walls_are_boxed_and_the_road_between_them_stays_free(pipeline, lidar, scene):
    solids, road = WALLED_ROADS[scene]
    points, hit = scan(LIDARS[lidar], solids)
    found = pipeline.run(points)
    in_the_way = (hit >= 0) & (np.abs(points[:, 2] - 1.35) < 1.05) & (np.abs(points).max(1) < 80)
    assert share_in_boxes(points[in_the_way], found) > 0.9
    assert share_in_boxes(road, found) < 0.002


def test_a_wall_is_cut_to_the_greatest_length():
    points, _ = scan(LIDARS["32 beams"], [solid(0, 6, (24, 0.2, 2))])
    for most, pieces in ((30, 1), (10, 4), (4, 8)):
        assert len(with_settings(f"head.max_length={most}").run(points)) == pieces


def test_what_hangs_over_the_road_is_an_obstacle_only_below_the_clearance():
    points, hit = scan(LIDARS["128 beams on a truck"], [solid(15, 0, (0.5, 8, 0.5), bottom=3)])
    pipeline = with_settings()
    found = pipeline.run(points)
    assert len(found) == 0
    assert not found.point_ground[hit == 0].any()
    pipeline.set("head.overhead_clearance", 4)
    assert share_in_boxes(points[hit == 0], pipeline.run(points)) == 1


def test_priors_name_the_boxes_that_fit_them(pipeline):
    points, hit = junction()
    found = pipeline.run(points)
    rows = [found.point_rows[hit == index].max() for index in range(3)]
    assert [names_of(found)[row] for row in rows] == ["car", "pedestrian", "unknown"]
    np.testing.assert_allclose(found.boxes[rows[0]], solid(12, 4, CAR, 0.2), atol=0.35)
    assert found.boxes[rows[0], 6] == pytest.approx(0.2, abs=0.03)
    assert names_of(with_settings("head.priors=[]").run(points)) == ["unknown"] * len(found)


@pytest.mark.parametrize("lidar", ["32 beams", "64 beams"])
def test_the_vehicle_gets_no_box_but_a_person_beside_it_does(pipeline, lidar):
    height = LIDARS[lidar].height
    body = [solid(0.3, 0, (4.4, 1.8, 0.7), bottom=0.3), solid(0, 0, (1.8, 1.5, 0.5), bottom=1)]
    points, hit = scan(LIDARS[lidar], [*body, solid(1, -1.7, PERSON)])
    assert np.isin(hit, (0, 1)).sum() > 500
    mounted = with_settings(f"preprocess.model_from_sensor.translation=[1.2, 0, {height}]")
    for each in (pipeline, mounted):
        found = each.run(points - np.float32([0, 0, height]))
        assert len(found) == 1
        np.testing.assert_array_equal(found.point_clusters == 0, hit == 2)
    # An ego box takes the place of the guess.
    exact = with_settings("preprocess.ego_box.range=[-0.1, -0.1, -0.1, 0.1, 0.1, 0.1]")
    assert len(exact.run(points - np.float32([0, 0, height]))) > 1


def test_each_point_of_a_cluster_lies_in_its_box(pipeline):
    points, hit = junction()
    found = pipeline.run(points)
    assert (found.point_ground.dtype, found.point_clusters.dtype) == (np.bool_, np.int32)
    assert found.point_ground[(hit < 0) & (np.abs(points).max(1) < 80)].all()
    raised = (hit >= 0) & (points[:, 2] > 0.3)
    assert not found.point_ground[raised].any()
    assert (found.point_clusters[raised] >= 0).mean() > 0.99
    for row, cluster in enumerate(found.candidate_indices):
        own = found.point_clusters == cluster
        np.testing.assert_array_equal(found.point_rows == row, own)
        assert share_in_boxes(points[own], found[row : row + 1]) == 1
    assert set(found[1:2].point_rows) == {-1, 0}


@pytest.mark.parametrize(
    "overrides",
    [
        [],
        ["preprocess.intensity_scale=0.5"],
        ["preprocess.ego_box.range=[-1, -1, 0, 1, 1, 3]"],
        ["preprocess.ego_box.range=[-1, -1, 0, 1, 1, 3]", "preprocess.past_sweeps=1"],
    ],
)
def test_labels_keep_the_places_of_the_points_that_were_passed(pipeline, overrides):
    points, _ = junction()
    clean = pipeline.run(points)
    spoilt = np.float32([[np.nan, 0, 0], [0, 0, 0], [0.5, 0.5, 1], [500, 0, 0]] * 300)
    places = np.linspace(0, len(points), len(spoilt)).astype(int)
    given = np.insert(points, places, spoilt, 0)
    detector = with_settings(*overrides)
    for stamp in (0, 10**8):
        found = detector.run(given, stamp_ns=stamp, world_from_sensor=np.eye(4))
        np.testing.assert_array_equal(found.point_ground, np.insert(clean.point_ground, places, 0))
        expected = np.insert(clean.point_clusters, places, -1)
        assert (found.point_clusters == expected).mean() > 0.9999


def test_labels_of_several_scans_follow_in_the_order_of_the_sensors(pipeline):
    points, _ = junction()
    whole = pipeline.run(points)
    is_left = points[:, 1] > 0
    left = np.vstack([[np.nan] * 3, points[is_left]]).astype(np.float32)
    rig = with_settings("sensors={left: {}, late: {}, absent: {}, right: {}}")
    late = sightline.Scan(points[:5], stamp_ns=0)
    found = rig.run_clouds({"right": points[~is_left], "late": late, "left": left}, stamp_ns=10**10)
    labels = whole.point_clusters
    expected = np.r_[-1, labels[is_left], [-1] * 5, labels[~is_left]]
    np.testing.assert_array_equal(found.point_clusters, expected)


def test_a_track_follows_a_crate_and_its_points():
    tracking = with_settings("tracker={frame_period: 0.1, predict: {}}")
    for frame in range(5):
        points, hit = scan(LIDARS["32 beams"], [solid(12 - frame / 2, 2, (1, 1, 1))], seed=frame)
        found = tracking.run(points)
        assert found.extras["track_id"].tolist() == [1]
        assert found.point_rows[hit == 0].max() == 0
    assert found.extras["vx"][0] == pytest.approx(-5, abs=0.6)
    missed = tracking.run(scan(LIDARS["32 beams"])[0])
    assert missed.candidate_indices.tolist() == [-1]
    assert (missed.point_rows == -1).all()


def test_only_a_cloud_gives_labels(pipeline, chain, street):
    assert pipeline.run(np.zeros((0, 4), np.float32)).point_clusters.shape == (0,)
    assert sightline.Pipeline("geometric").run(street).point_rows is None
    pipeline.run(street)
    assert pipeline.run_boxes(*chain).point_clusters.shape == (0,)


def test_labels_are_tensors_for_a_tensor(pipeline, street, torch):
    found = pipeline.run(torch.from_numpy(street))
    assert (found.point_ground.dtype, found.point_rows.dtype) == (torch.bool, torch.int32)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("head.max_length=0.5", "head.max_length is 0.5, expected 1 m or more"),
        ("head.overhead_clearance=9", "head.overhead_clearance is 9, expected above 0"),
        ("head.unknown_class=crate", "head.unknown_class is 'crate'"),
        ("head.min_points=2", "head.min_points is 2"),
        ("bev.cell_size=0", "bev.cell_size is 0"),
    ],
)
def test_a_bad_setting_is_named(setting, message):
    with pytest.raises(ValueError, match=message):
        with_settings(setting)


def recorded_frames(data):
    for path in sorted(data.glob("data/kitti/velodyne*/*.bin")):
        labels = sightline.read_boxes(data / f"data/kitti/boxes_lidar/{path.stem}.csv")
        yield np.fromfile(path, np.float32).reshape(-1, 4), labels
    (path,) = data.glob("data/nuscenes/*.pcd.bin")
    labels = sightline.read_boxes(path.with_name(path.name.replace("pcd.bin", "boxes.csv")))
    yield np.fromfile(path, np.float32).reshape(-1, 5), labels


def test_labelled_objects_lie_in_boxes_that_leave_the_ground_free(pipeline, test_data):
    shares, covered = {}, []
    for frame, (points, labels) in enumerate(recorded_frames(test_data)):
        found = pipeline.run(points)
        for index, box in enumerate(labels.boxes):
            own = points[in_boxes(points, box[None])]
            if len(own) >= 30:
                shares[frame, index, len(own)] = share_in_boxes(own, found)
        assert share_in_boxes(points[found.point_clusters >= 0], found) == 1
        covered.append(share_in_boxes(open_ground(points, found), found))
    assert len(shares) == 80
    assert np.mean([share >= 0.8 for share in shares.values()]) >= 0.97
    truck = max(key[::-1] for key in shares if key[0] == frame)[::-1]
    assert truck[2] > 450
    assert shares[truck] > 0.9
    assert np.mean(covered) < 0.005
    assert np.hypot(*found.boxes[:, :2].T).min() > 3  # The sweep has 8,000 points on its vehicle.


def open_ground(points, found):
    """The points of the ground that are over 0.5 m from all points of clusters."""
    spatial = pytest.importorskip("scipy.spatial")
    ground = points[found.point_ground]
    tree = spatial.cKDTree(points[found.point_clusters >= 0, :2])
    return ground[np.isinf(tree.query(ground[:, :2], distance_upper_bound=0.5)[0])]
