import csv
import hashlib

import numpy as np
import pytest

import sightline

GRID = {"range": (0, -4, -1, 6, 4, 1), "voxel_size": (0.5, 0.25, 1)}


@pytest.fixture
def points():
    cloud = np.random.default_rng(3).normal([3, 0, 0, 9], [2, 1, 0.6, 1], (3000, 4))
    cloud[::97, 1] = np.nan
    return cloud.astype(np.float32)


def plain_voxelizer(points, max_voxels):
    """Each cell's points, with the cells in order of first appearance."""
    cells = np.floor((points[:, :3] - np.float32([0, -4, -1])) / np.float32(GRID["voxel_size"]))
    voxels = {}
    for index in np.flatnonzero(((cells >= 0) & (cells < [12, 32, 2])).all(axis=1)):
        cell = tuple(cells[index, ::-1].astype(int).tolist())
        if cell in voxels or len(voxels) < max_voxels:
            voxels.setdefault(cell, []).append(index)
    return voxels


def test_padded_voxels_and_their_means(points):
    expected = plain_voxelizer(points, 200)
    voxels, coords, counts = sightline.voxelize(points, **GRID, max_points=5, max_voxels=200)
    means = sightline.voxelize(points, **GRID, max_points=5, max_voxels=200, mean=True)[0]
    assert (voxels.shape, coords.dtype, counts.dtype) == ((200, 5, 4), np.int32, np.int32)
    assert list(map(tuple, coords.tolist())) == list(expected)
    for voxel, mean, count, members in zip(voxels, means, counts, expected.values(), strict=True):
        np.testing.assert_array_equal(voxel[:count], points[members[:5]])
        assert not voxel[count:].any()
        np.testing.assert_array_equal(mean, sum(voxel[:count]) / np.float32(count))


def test_dynamic_voxels(points):
    expected = plain_voxelizer(points, len(points))
    voxel_of_point, coords, counts = sightline.voxelize_dynamic(points, **GRID)
    assert list(map(tuple, coords.tolist())) == list(expected)
    assert counts.tolist() == list(map(len, expected.values()))
    for voxel, members in enumerate(expected.values()):
        assert np.flatnonzero(voxel_of_point == voxel).tolist() == members
    assert (voxel_of_point == -1).sum() == len(points) - counts.sum()


def test_earlier_results_do_not_change_and_no_points_give_no_voxels(points):
    first = sightline.voxelize(points, **GRID, max_points=3, max_voxels=999)
    copies = [array.copy() for array in first]
    sightline.voxelize(points[::-2], **GRID, max_points=3, max_voxels=999)
    for cloud in (points[:0], points + 100):
        empty = sightline.voxelize(cloud, **GRID, max_points=3, max_voxels=999)
        assert [array.shape for array in empty] == [(0, 3, 4), (0, 3), (0,)]
    assert all(map(np.array_equal, first, copies))


def test_tensors_are_answered_in_kind(torch, points):
    grid = {name: np.array(values) for name, values in GRID.items()}
    tensors = sightline.voxelize(torch.tensor(points), **grid, max_points=2, max_voxels=50)
    arrays = sightline.voxelize(points, **GRID, max_points=2, max_voxels=50)
    assert all(map(torch.equal, tensors, map(torch.tensor, arrays)))


def test_bad_grids_are_named(points):
    caps = {"max_points": 5, "max_voxels": 9}
    with pytest.raises(ValueError, match=r"312\.5"):
        sightline.voxelize(points, range=(-10, 0, 0, 40, 8, 4), voxel_size=(0.16, 1, 1), **caps)
    with pytest.raises(ValueError, match="voxel_size is"):
        sightline.voxelize(points, range=GRID["range"], voxel_size=(1, 1), **caps)


def test_reference_cases(test_data):
    folder = test_data / "cases" / "voxels"
    cases = list(csv.DictReader((folder / "cases.csv").read_text().splitlines()))
    assert cases
    for case in cases:
        cloud = np.fromfile(test_data / "data" / case["cloud"], np.float32)
        voxels, coords, counts = sightline.voxelize(
            cloud.reshape(-1, int(case["values_per_point"])),
            range=np.array(case["range"].split(), float),
            voxel_size=np.array(case["voxel_size"].split(), float),
            max_points=int(case["max_points"]),
            max_voxels=int(case["max_voxels"]),
        )
        expected = np.load(folder / f"{case['name']}.npz")
        np.testing.assert_array_equal(coords, expected["coords_zyx"])
        np.testing.assert_array_equal(counts, expected["counts"])
        assert hashlib.sha256(voxels.tobytes()).hexdigest() == case["sha256_of_voxels"]
