"""Soft NMS, box voting and size factors, from Python and the program."""

import io
import subprocess
import sys

import numpy as np
import pytest

import sightline
from sightline._nms import GREEDY_DEFAULTS

BOX = ["x", "y", "z", "dx", "dy", "dz", "yaw"]
FLAGS = {
    "soft_linear": "--soft linear --threshold 0.3 --min-score 0.1 --per-class",
    "soft_gaussian": "--soft gaussian --sigma 0.5 --min-score 0.1",
    "vote": "--threshold 0.1 --vote-above 0.5 --per-class",
}


def table_of(text):
    return np.genfromtxt(io.StringIO(text), delimiter=",", names=True, ndmin=1)


@pytest.mark.parametrize("name", [*FLAGS, "scale_bevdet"])
def test_reference_cases(name, test_data, test_configs, program, tmp_path):
    folder = test_data / "cases/merging" / name
    expected = table_of((folder / "detections.csv").read_text())
    program("run", test_configs / f"{name}.yaml", folder / "candidates.csv", "--out", "out")
    texts = [(tmp_path / "out/candidates.csv").read_text()]
    if name in FLAGS:
        flags = f"--metric iou_bev {FLAGS[name]}".split()
        texts.append(program("nms", folder / "candidates.csv", *flags))
    for found in map(table_of, texts):
        np.testing.assert_allclose(found["score"], expected["score"], atol=1e-5)
        for column in {*BOX, "vx", "vy"} & set(expected.dtype.names):
            np.testing.assert_allclose(found[column], expected[column], atol=1e-4)


def test_each_decay(chain):
    kept, scores = sightline.soft_nms(*chain)
    assert (kept.tolist(), kept.dtype, scores.dtype) == ([0, 2, 1], np.int64, np.float32)
    np.testing.assert_allclose(scores, [0.9, 0.7, 0.8 * 4 / 9], rtol=1e-6)
    scores = sightline.soft_nms(*chain, decay="gaussian", sigma=1)[1]
    np.testing.assert_allclose(scores, [0.9, 0.8 * np.exp(-1 / 9), 0.7 * np.exp(-1 / 9)], rtol=1e-6)
    assert sightline.soft_nms(*chain, min_score=0.4)[0].tolist() == [0, 2]
    assert sightline.soft_nms(*chain, labels=[0, 1, 0], max_keep=2)[0].tolist() == [0, 1]
    assert sightline.nms(*chain, 0.3).tolist() == [0, 2]  # Nothing of the last call lingers.


@pytest.mark.parametrize("shift", [0, 5_400_000.125])
def test_voting_keeps_map_coordinates(chain, shift):
    boxes, scores = chain[0].astype(np.float64), chain[1]
    boxes[:, 0] += shift
    velocity = np.array([[0, 1], [17, 1], [5, 5]])
    voted = sightline.vote_nms(boxes, scores, 0.1, vote_above=0.3, velocity=velocity)
    assert voted.kept.tolist() == [0, 2]
    np.testing.assert_allclose(voted.boxes[:, 0] - shift, [16 / 17, 4], atol=1e-3)
    np.testing.assert_allclose(voted.velocity, [[8, 1], [5, 5]], rtol=1e-6)

    step = {"metric": "iou_bev", "threshold": 0.1, "vote_above": 0.3}
    pipeline = sightline.Pipeline({"version": 1, "head": {"type": "boxes"}, "nms": [step]})
    found = pipeline.run_boxes(boxes, scores, extras={"vx": velocity[:, 0], "vy": velocity[:, 1]})
    np.testing.assert_array_equal(found.boxes, voted.boxes)
    np.testing.assert_allclose(found.velocity, voted.velocity, rtol=1e-6)


def test_tensors_and_no_boxes(chain, torch):
    tensors = [torch.from_numpy(array) for array in chain]
    assert all(map(torch.is_tensor, sightline.soft_nms(*tensors)))
    voted = sightline.vote_nms(*tensors, 0.1)
    assert torch.is_tensor(voted.boxes)
    assert voted.velocity is None
    assert [len(part) for part in sightline.soft_nms([], [])] == [0, 0]
    voted = sightline.vote_nms([], [], 0.1, velocity=np.zeros((0, 2)))
    assert (voted.boxes.shape, voted.velocity.shape) == ((0, 7), (0, 2))


def test_size_factors(chain, program, tmp_path):
    options = {"labels": [0, 1, 0], "tasks": [[0, 1]]}
    assert sightline.nms(*chain, 0.2, **options).tolist() == [0, 2]
    assert sightline.nms(*chain, 0.2, size_factors={1: 0.5}, **options).tolist() == [0, 1, 2]
    sightline.write_boxes(tmp_path / "a.csv", sightline.Detections(*chain, np.array([0, 1, 0])))
    command = "nms a.csv --metric iou_bev --threshold 0.2 --indices --size-factor"
    assert program(*command.split(), "1=0.5").split() == ["0", "1", "2"]
    assert program(*command.split(), "1=1.1").split() == ["0", "2"]


def test_the_other_options_are_those_of_nms():
    named = {"threshold": None, "labels": None, "backend": None, "threads": 1}
    assert GREEDY_DEFAULTS | named == sightline.nms.__kwdefaults__ | named


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"decay": "gaussian", "threshold": 0.3}, ValueError, "threshold is given"),
        ({"sigma": 1}, ValueError, "sigma is given"),
        ({"decay": "hard"}, ValueError, "decay is 'hard'"),
        ({"min_score": "low"}, TypeError, "min_score"),
        ({"metric": "circle"}, ValueError, "only with an IoU metric"),
        ({"vote_above": 0.5}, TypeError, "unexpected keyword argument 'vote_above'"),
    ],
)
def test_wrong_arguments(chain, options, error, message):
    with pytest.raises(error, match=message):
        sightline.soft_nms(*chain, **options)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--soft linear", "--threshold is required"),
        ("--soft gaussian --threshold 0.3", "only greedy NMS or --soft linear"),
        ("--threshold 0.3 --min-score 0.1", "only --soft uses"),
        ("--threshold 0.3 --size-factor car=0", "--size-factor car is 0, expected 1e-6 to 1e6"),
    ],
)
def test_wrong_flags(flags, message):
    command = [sys.executable, "-m", "sightline", *f"nms a.csv --metric iou_bev {flags}".split()]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert message in done.stderr
