"""A network's output, as the extension reads it."""

import functools
import operator
import sys
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from sightline._arguments import as_number, wrong_type
from sightline._arrays import as_host_floats, on_host
from sightline._core import CudaArray
from sightline._cuda import Cuda, is_tensor
from sightline._kinds import Duck
from sightline._recording import refuse_recording

#: By tensor name: a scale, or a scale and a zero point.
Quantization: TypeAlias = Mapping[str, float | tuple[float, int]]


@functools.cache
def _torch_types() -> frozenset[Any]:
    torch = sys.modules["torch"]
    floats = (torch.float32, torch.float16, torch.bfloat16)
    return frozenset((*floats, torch.int8, torch.uint8, torch.int32, torch.int64))


def _refuse_quantized(value: Duck, name: str) -> None:
    if is_tensor(value) and value.is_quantized:
        raise TypeError(
            f"{name}: dtype is {value.dtype}, expected its .int_repr(), with its scale and "
            "zero point as `quantization`"
        )


def adapt_tensor(value: Duck, name: str) -> object:
    """A DLPack capsule or a NumPy array. A type that no head reads is left for it to report."""
    if is_tensor(value):
        if value.dtype in _torch_types():
            torch = sys.modules["torch"]
            refuse_recording(torch, name)
            return torch.to_dlpack(value if value.is_cpu else value.detach().cpu())
        _refuse_quantized(value, name)
    array = on_host(value, name)
    return as_host_floats(array, name) if array.dtype == np.float64 else array


def as_dict(tensors: Mapping[str, Duck], names: Sequence[str]) -> dict[str, Duck]:
    """Fetches each of `names` once, and no other entry, as those of an .npz file load on demand."""
    if type(tensors) is dict:
        return tensors
    return {name: tensors[name] if name in names else None for name in tensors}


def on_device(tensors: dict[str, Duck], names: Sequence[str], cuda: Cuda) -> dict[str, Duck]:
    """With a CudaArray for each of `names`."""

    def read(name: str) -> CudaArray:
        _refuse_quantized(tensors[name], name)
        array = cuda.read(tensors[name], name)
        return cuda.as_float32(array, name) if array.dtype == "float64" else array

    return tensors | {name: read(name) for name in names if tensors.get(name) is not None}


def require_mapping(tensors: Mapping[str, Duck], name: str) -> Mapping[str, Duck]:
    if not isinstance(tensors, (dict, Mapping)):  # A dict is found faster than by asking Mapping.
        raise TypeError(
            f"{name}: type is {type(tensors).__name__}, expected a mapping from names to tensors"
        )
    return tensors


def _as_pair(value: Any) -> tuple[float, int]:
    scale, zero_point = value if isinstance(value, (tuple, list)) else (value, 0)
    if not -(2**31) <= operator.index(zero_point) < 2**31:
        raise TypeError
    return as_number(scale, "scale"), operator.index(zero_point)


def as_quantization(
    quantization: Quantization, tensors: Mapping[str, Duck]
) -> dict[str, tuple[float, int]]:
    try:
        pairs = {name: _as_pair(value) for name, value in quantization.items()}
    except (AttributeError, TypeError, ValueError):
        expected = "a mapping from tensor names to a scale, or to (scale, integer zero point)"
        raise wrong_type("quantization", quantization, expected) from None
    for name in pairs:
        if name not in tensors:  # A misspelt name would leave the config's scale in force.
            raise ValueError(f"quantization: name is {name!r}, expected one of {list(tensors)}")
    return pairs
