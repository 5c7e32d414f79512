import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fake_cuda
import sightline

# Some tests import onnxruntime, which would send usage data to its makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


@pytest.fixture
def test_data():
    if "SIGHTLINE_TEST_DATA" not in os.environ:
        pytest.skip("SIGHTLINE_TEST_DATA is not set")
    return Path(os.environ["SIGHTLINE_TEST_DATA"])


def _of_the_torch_environment(module, version=None):
    """`make test-torch` has it, so there it may not be missing."""
    if os.environ.get("SIGHTLINE_REQUIRE_TORCH"):
        try:
            return pytest.importorskip(module, version)
        except pytest.skip.Exception as missing:
            pytest.fail(str(missing))
    return pytest.importorskip(module, version)


@pytest.fixture
def torch():
    return _of_the_torch_environment("torch")


@pytest.fixture
def torch2():
    return _of_the_torch_environment("torch", "2.4")


@pytest.fixture
def mmcv_ops():
    return _of_the_torch_environment("mmcv.ops")


@pytest.fixture
def configs():
    return Path(__file__).parents[2] / "configs"


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Runs the `sightline` command in an empty working folder, and gives what it prints."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        command = [sys.executable, "-m", "sightline", *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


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


@pytest.fixture
def cuda():
    try:
        sightline.ops.floor(np.zeros(1), backend="cuda")
    except NotImplementedError as error:
        if os.environ.get("SIGHTLINE_REQUIRE_CUDA"):
            raise
        pytest.skip(str(error))


@pytest.fixture
def libraries(cuda, monkeypatch):
    """Puts stand-ins in the place of torch and CuPy."""
    monkeypatch.setitem(sys.modules, "torch", fake_cuda.torch_module())
    monkeypatch.setitem(sys.modules, "cupy", fake_cuda.cupy_module())


@pytest.fixture(params=[fake_cuda.Torch, fake_cuda.Cupy, fake_cuda.Jax])
def kind(request, libraries):
    """A class of CUDA arrays."""
    return request.param


@pytest.fixture(params=sightline.available_backends())
def backend(request):
    if request.param == "cuda":
        request.getfixturevalue("cuda")
    return request.param


@pytest.fixture
def street():
    """Flat ground, and the two sides of a car at (12, 5) that face the sensor."""
    ground = np.mgrid[2:25:0.2, -8:12:0.2, -1.7:-1.6].reshape(3, -1).T
    side = np.mgrid[10:14:0.05, 4.2:4.3, -1.4:-0.2:0.1].reshape(3, -1).T
    rear = np.mgrid[10:10.1, 4.2:5.8:0.05, -1.4:-0.2:0.1].reshape(3, -1).T
    return np.vstack([ground, side, rear]).astype(np.float32)


@pytest.fixture
def cloud():
    """Points on a grid of powers of two, so that sums are exact in any order."""
    return np.random.default_rng(1).integers(-12, 12, (60, 4)).astype(np.float32) * [4, 4, 0.25, 1]
