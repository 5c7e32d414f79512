import os
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def test_data():
    if "SIGHTLINE_TEST_DATA" not in os.environ:
        pytest.skip("SIGHTLINE_TEST_DATA is not set")
    return Path(os.environ["SIGHTLINE_TEST_DATA"])


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def configs():
    return Path(__file__).parents[2] / "configs"


@pytest.fixture
def chain():
    """Three 4 x 2 m boxes, 2 m apart, best first: neighbours have IoU 1/3."""
    boxes = np.array([[x, 0, 0, 4, 2, 2, 0] for x in (0, 2, 4)], np.float32)
    return boxes, np.array([0.9, 0.8, 0.7], np.float32)


@pytest.fixture
def crowd():
    """400 overlapping boxes with scores and labels."""
    rng = np.random.default_rng(7)
    boxes = rng.uniform([-20, -20, -1, 1, 1, 1, -4], [20, 20, 1, 5, 3, 2, 4], (400, 7))
    return boxes.astype(np.float32), rng.random(400, np.float32), rng.integers(0, 3, 400)


@pytest.fixture
def test_configs():
    return Path(__file__).parents[1] / "configs"
