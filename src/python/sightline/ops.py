"""Four tensor operators: floor, max, select and upsample_nearest3d.

Operands are NumPy arrays or torch tensors (bfloat16 too) of up to 8 dimensions, with any strides.
Types are never promoted. `out`, if given, is filled and returned. It has the result's type and
shape, and may not overlap an input, except that floor and select work exactly in place.
"""

import operator
import sys
from collections.abc import Sequence

import numpy as np

from sightline import _core
from sightline._arguments import names_wrong_arguments
from sightline._arrays import Array, HostArray, as_output, is_tensor, like, on_host

__all__ = ["floor", "max", "select", "upsample_nearest3d"]


class _Values:
    """The operands of one call that share a type. NumPy has no bfloat16, so it goes as int16."""

    def __init__(self, model: Array) -> None:
        self._model = model
        self.bfloat16 = self._is_bfloat16(model)

    @staticmethod
    def _is_bfloat16(value: Array) -> bool:
        return is_tensor(value) and value.dtype == sys.modules["torch"].bfloat16

    def _bits(self, value: Array, name: str) -> Array:
        if self._is_bfloat16(value) != self.bfloat16:
            raise ValueError(f"{name}: bfloat16 and another type are mixed, expected one type")
        return value.detach().view(sys.modules["torch"].int16) if self.bfloat16 else value

    def read(self, value: Array, name: str) -> HostArray:
        return on_host(self._bits(value, name), name)

    def from_number(self, number: float) -> Array:
        if self.bfloat16:
            return self._model.new_tensor(number)
        dtype = self.read(self._model, "a").dtype
        converted = np.asarray(number).astype(dtype)
        if dtype.kind != "f" and converted.item() != number:
            raise ValueError(f"select: {number} is not a value of {dtype}")
        return converted

    def target(self, out: Array | None, model: HostArray, shape: tuple[int, ...]) -> HostArray:
        """`out`'s memory, or a new array with the model's type and order of axes."""
        if out is None:
            return np.empty_like(model, shape=shape)
        array = as_output(self._bits(out, "out"))
        if array.shape != shape or array.dtype != model.dtype:
            raise ValueError(
                f"out is {array.dtype} {list(array.shape)}, expected {model.dtype} {list(shape)}"
            )
        return array

    def result(self, out: Array | None, target: HostArray) -> Array:
        if out is not None:
            return out
        result = like(target, self._model)
        return result.view(self._model.dtype) if self.bfloat16 else result


@names_wrong_arguments
def floor(x: Array, *, out: Array | None = None, backend: str = "cpu", threads: int = 1) -> Array:
    """Rounds down. Integers, NaN, infinities and -0 pass through; `out=x` works in place."""
    values = _Values(x)
    source = values.read(x, "x")
    target = values.target(out, source, source.shape)
    _core.floor(source, target, values.bfloat16, backend, threads)
    return values.result(out, target)


@names_wrong_arguments
def max(x: Array, *, backend: str = "cpu", threads: int = 1) -> Array:
    """The largest of all elements, as a NumPy scalar or a tensor of no dimensions.

    Any NaN gives NaN, and +0 beats -0. An empty input raises ValueError.
    """
    values = _Values(x)
    source = values.read(x, "x")
    if source.size == 0:
        raise ValueError(f"max: shape is {list(source.shape)}, expected at least one element")
    target = values.target(None, source, ())
    _core.max(source, target, values.bfloat16, backend, threads)
    return values.result(None, target)[()]


@names_wrong_arguments
def select(
    condition: Array,
    a: Array,
    b: Array,
    *,
    out: Array | None = None,
    backend: str = "cpu",
    threads: int = 1,
) -> Array:
    """`a` where the condition (bool or uint8) is true and `b` elsewhere, broadcast as in NumPy.

    `a` and `b` share a type. A Python number takes that of the other.
    """
    a_is_number, b_is_number = (type(value) in (bool, int, float) for value in (a, b))
    if a_is_number and b_is_number:
        a, b = (like(np.asarray(value), condition) for value in np.array([a, b]))
    elif a_is_number:
        a = _Values(b).from_number(a)
    elif b_is_number:
        b = _Values(a).from_number(b)
    values = _Values(b if a_is_number else a)
    flags, first, second = on_host(condition, "condition"), values.read(a, "a"), values.read(b, "b")
    shape = np.broadcast_shapes(flags.shape, first.shape, second.shape)
    target = values.target(out, second if second.size > first.size else first, shape)
    _core.select(flags, first, second, target, values.bfloat16, backend, threads)
    return values.result(out, target)


@names_wrong_arguments
def upsample_nearest3d(
    x: Array,
    size: Sequence[int],
    *,
    scales: Sequence[float] | None = None,
    out: Array | None = None,
    backend: str = "cpu",
    threads: int = 1,
) -> Array:
    """Resizes [N, C, D, H, W] of uint8 or a float type to `size`, a positive (D, H, W).

    Along each axis, in float32, source = min(floor(index * r), size_in - 1), where r is 1 / scale
    if the three `scales` are given, and otherwise size_in / size_out.
    """
    values = _Values(x)
    source = values.read(x, "x")
    sizes = [operator.index(length) for length in size]
    if len(sizes) != 3 or min(sizes) < 1:
        raise ValueError(f"upsample_nearest3d: size is {sizes}, expected a positive D, H and W")
    if scales is not None and len(scales) != 3:
        raise ValueError(f"upsample_nearest3d: scales are {list(scales)}, expected three")
    target = values.target(out, source, (*source.shape[:2], *sizes))
    _core.upsample_nearest3d(source, target, scales, values.bfloat16, backend, threads)
    return values.result(out, target)
