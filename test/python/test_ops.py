"""Seeded property tests against NumPy and PyTorch, over types, shapes and strides."""

import numpy as np
import pytest

from sightline import ops

FLOATS = ["float16", "float32", "float64"]
NUMBERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)] + FLOATS
TRIALS = 60


@pytest.fixture
def rng():
    return np.random.default_rng(2)


def any_shape(rng):
    shape = rng.integers(1, 4, rng.integers(0, 9))
    if len(shape):
        shape[rng.integers(len(shape))] = rng.choice([0, 1, 7, 16, 33, 130])
    return tuple(shape)


def any_array(rng, shape, dtype):
    """Random values, with the axes in any order in memory, some reversed and some with gaps."""
    steps = rng.choice([1, 1, 1, -1, 2], len(shape))
    order = rng.permutation(len(shape)) if rng.random() < 0.5 else np.arange(len(shape))
    stored = [shape[axis] * abs(steps[axis]) for axis in order]
    if dtype in FLOATS:
        values = np.array(rng.normal(0, 10, stored), dtype)
        rare = np.array(rng.random(stored) < rng.choice([0, 0.05]))
        values[rare] = rng.choice([np.nan, np.inf, -np.inf, -0.0, 2048], rare.sum())
    else:
        low, high = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        values = np.array(rng.integers(low, high, stored, dtype, endpoint=True))
    return values.transpose(np.argsort(order))[(*(slice(None, None, s) for s in steps), ...)]


def assert_identical(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)
    np.testing.assert_array_equal(np.signbit(actual), np.signbit(expected))


@pytest.mark.parametrize("dtype", NUMBERS)
def test_floor_equals_numpy(rng, dtype):
    for _ in range(TRIALS):
        x = any_array(rng, any_shape(rng), dtype)
        expected = np.floor(x) if dtype in FLOATS else x.copy()
        assert_identical(ops.floor(x), expected)
        assert_identical(ops.floor(x, out=any_array(rng, x.shape, dtype)), expected)
        assert ops.floor(x, out=x) is x
        assert_identical(x, expected)


@pytest.mark.parametrize("dtype", [*NUMBERS, "bool"])
def test_max_equals_numpy(rng, dtype):
    for _ in range(TRIALS):
        x = any_array(rng, any_shape(rng), dtype)
        if x.size:
            np.testing.assert_array_equal(ops.max(x), x.max(), strict=True)
        else:
            with pytest.raises(ValueError, match="at least one element"):
                ops.max(x)


@pytest.mark.parametrize("dtype", [*NUMBERS, "bool"])
def test_select_equals_numpy(rng, dtype):
    def broadcastable(shape):
        return tuple(1 if rng.random() < 0.2 else n for n in shape)[rng.integers(2) :]

    for _ in range(TRIALS):
        shape = any_shape(rng)
        condition = any_array(rng, broadcastable(shape), "bool")
        if rng.random() < 0.5:
            condition = np.array(condition * rng.integers(1, 256), np.uint8)
        a, b = (any_array(rng, broadcastable(shape), dtype) for _ in "ab")
        expected = np.where(condition, a, b)
        assert_identical(ops.select(condition, a, b), expected)
        out = any_array(rng, expected.shape, dtype)
        assert_identical(ops.select(condition, a, b, out=out), expected)


@pytest.mark.parametrize("dtype", ["uint8", *FLOATS])
def test_upsample_equals_pytorch(rng, torch, dtype):
    """PyTorch rounds as we do for contiguous float32, so it is asked for the source positions."""
    for trial in range(TRIALS):
        x = any_array(rng, tuple(rng.integers(1, [3, 4, 6, 9, 40])), dtype)
        positions = torch.arange(x.size, dtype=torch.float32).reshape(x.shape)
        if trial % 2:
            scales, size = None, rng.integers(1, [9, 17, 90]).tolist()
            picked = torch.nn.functional.interpolate(positions, size=size)
        else:
            scales = rng.choice([2, 2.6, 3, 3.3], 3).tolist()
            picked = torch.nn.functional.interpolate(positions, scale_factor=scales)
        expected = x.ravel()[picked.long().numpy()]
        assert_identical(ops.upsample_nearest3d(x, picked.shape[2:], scales=scales), expected)


def test_bfloat16_equals_pytorch(torch):
    every = torch.arange(-(2**15), 2**15).to(torch.int16).view(torch.bfloat16)
    x = every[~every.isnan()][: 2**15].reshape(2, 4, 8, 16, 32).transpose(1, 4)
    assert torch.equal(ops.floor(x), x.floor())
    assert torch.equal(ops.max(x), x.max())
    assert ops.max(every).isnan()
    assert torch.equal(ops.select(x < -1, x, 0.5), torch.where(x < -1, x, x.new_tensor(0.5)))
    assert torch.equal(ops.upsample_nearest3d(x, (8, 16, 8)), x.repeat_interleave(2, dim=4))
    with pytest.raises(ValueError, match="mixed"):
        ops.floor(x, out=torch.empty(x.shape, dtype=torch.int16))


def test_zeros_and_python_numbers():
    assert not np.signbit(ops.max([-0.0, 0.0, -0.0]))
    assert_identical(ops.select([True, False], np.int8([1, 2]), -3), np.int8([1, -3]))
    assert_identical(ops.select([True, False], 1, 0.5), np.array([1, 0.5]))
    with pytest.raises(ValueError, match="300 is not a value of int8"):
        ops.select([True], 300, np.int8([1]))


def test_bad_operands_are_named():
    x = np.zeros(8, np.float32)
    with pytest.raises(TypeError, match="mask would be lost"):
        ops.max(np.ma.array(x))
    with pytest.raises(ValueError, match="overlap"):
        ops.floor(x[1:], out=x[:-1])
    with pytest.raises(ValueError, match=r"float64 \[8\], expected float32 \[8\]"):
        ops.floor(x, out=np.zeros(8))
    with pytest.raises(ValueError, match="8"):
        ops.floor(np.zeros([1] * 9))
    with pytest.raises(ValueError, match="float64"):
        ops.select(x > 0, x, np.zeros(8))
    with pytest.raises(ValueError, match="expected a positive D, H and W"):
        ops.upsample_nearest3d(x.reshape(1, 1, 2, 2, 2), (2, 0, 2))
