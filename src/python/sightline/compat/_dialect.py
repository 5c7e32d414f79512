"""Steps that read alike on NumPy arrays and tensors.

A tensor stays one throughout, so that torch can record and differentiate what is done to it.
"""

import sys
from typing import cast

import numpy as np

from sightline._arrays import like, on_host
from sightline._cuda import is_tensor
from sightline._kinds import ArrayOf, Duck, Kind
from sightline._recording import is_recorded


def library(array: Duck) -> Duck:
    """torch or NumPy, for the functions that take the same positional arguments in both."""
    return sys.modules["torch"] if is_tensor(array) else np


def beside(value: Duck, name: str, model: Duck) -> Duck:
    """As a tensor if the model is one, and otherwise as a NumPy array."""
    if not is_tensor(model):
        return on_host(value, name)
    return value if is_tensor(value) else like(np.array(on_host(value, name)), model)


def answer(result: Duck, model: ArrayOf[Kind]) -> Kind:
    """In the model's kind. The CUDA arrays of other libraries than torch went through the host."""
    return cast(Kind, result) if is_tensor(result) else like(result, model)


def width(array: Duck) -> int:
    """The size of the last axis. Under torch.jit.trace, `shape` holds tensors."""
    return len(array.unbind(-1)) if is_recorded(array) else int(array.shape[-1])


def shaped(value: Duck, name: str, *shape: int | str) -> Duck:
    """An array with that many axes, of which the last has that size if it is a number."""
    array = value if is_tensor(value) else on_host(value, name)
    if array.ndim != len(shape) or (isinstance(shape[-1], int) and width(array) != shape[-1]):
        expected = ", ".join(map(str, shape))
        raise ValueError(f"{name}: shape is {list(map(int, array.shape))}, expected [{expected}]")
    return array


def frames(first: Duck, second: Duck, names: str) -> list[tuple[Duck, Duck]]:
    """Two batches, side by side. A trace of this fails on a batch of another size."""
    left, right = (x.unbind(0) if is_tensor(x) else list(x) for x in (first, second))
    if len(left) != len(right):
        raise ValueError(
            f"{names}: batch sizes are {len(left)} and {len(right)}, expected the same"
        )
    return list(zip(left, right, strict=True))


def detached(value: Duck) -> Duck:
    return value.detach() if is_tensor(value) else value


def widened(array: Duck) -> Duck:
    """In float32 or float64, in which sums of its values do not overflow or lose centimetres."""
    if is_tensor(array):
        return array if array.dtype == library(array).float64 else array.float()
    return array.astype(np.promote_types(array.dtype, np.float32), copy=False)


def in_type_of(values: Duck, model: Duck) -> Duck:
    """In the model's type, if that is a floating one."""
    if is_tensor(values):
        return values.to(model.dtype) if model.is_floating_point() else values
    return values.astype(model.dtype, copy=False) if model.dtype.kind == "f" else values


def zeros(shape: tuple[int, ...], dtype: str, model: Duck) -> Duck:
    if is_tensor(model) and (is_recorded(model) or model.device.type != "cpu"):
        return model.new_zeros(shape, dtype=getattr(library(model), dtype))
    return like(np.zeros(shape, dtype), model)  # Unlike torch, NumPy leaves the pages untouched.


def as_indices(array: Duck) -> Duck:
    """PyTorch 1 does not index with int32."""
    return array.long() if is_tensor(array) else array


def stacked(results: list[Duck], shape: tuple[int, ...], dtype: str, model: Duck) -> Duck:
    """The batch of the frames' results, each of that shape and type. There may be none."""
    return library(model).stack(results) if results else zeros((0, *shape), dtype, model)
