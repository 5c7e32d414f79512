"""CUDA arrays of other libraries: in through DLPack, and results back in their kind.

No library is imported here: a caller who has one of its arrays has imported it.
"""

import functools
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeAlias, TypeGuard

import numpy as np
from numpy import ndarray

from sightline import _core
from sightline._core import LEGACY_STREAM, CudaArray, any_may_be_on_cuda
from sightline._kinds import Duck, HostArray
from sightline._recording import notice_compiler, refuse_recording

#: A device's index, and a stream as DLPack numbers it.
Stream: TypeAlias = tuple[int, int]

#: How many devices and streams an object keeps working memory for.
MOST_STREAMS = 8
_DLPACK_CUDA_KINDS = (2, 13)  # Device memory and managed memory.


def is_tensor(value: object) -> TypeGuard[Duck]:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def _is_cupy(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("cupy"), "ndarray", ()))


def on_device_of(value: Duck) -> AbstractContextManager[object]:
    """Makes the array's device current, for its library.

    CuPy computes on the current device and orders an export after that device's stream, wherever
    the array lies. Torch's `__dlpack__` orders likewise, or refuses.
    """
    device: AbstractContextManager[object] = nullcontext()
    if _is_cupy(value):
        device = value.device
    elif is_tensor(value) and value.is_cuda:
        device = sys.modules["torch"].cuda.device(value.device.index)
    return device


def is_bfloat16(value: object) -> bool:
    return is_tensor(value) and value.dtype == sys.modules["torch"].bfloat16


def is_python_number(value: object) -> bool:
    return type(value) in (bool, int, float)


def library_of(value: Duck) -> Any:
    """The module with the array's `from_dlpack` and `stack`, or None."""
    if hasattr(value, "__array_namespace__"):
        return value.__array_namespace__()
    modules = (sys.modules.get(kind.__module__.partition(".")[0]) for kind in type(value).__mro__)
    return next((module for module in modules if hasattr(module, "from_dlpack")), None)


class Cuda:
    """One call's dealings with the library of `model`, by DLPack alone.

    Producers order their work before our stream. Results lie in our memory, and are complete
    before they are handed over, so they are good on any stream and the inputs are free again.
    """

    def __init__(self, model: Duck, device: int, stream: int = LEGACY_STREAM) -> None:
        self._model = model
        self.target = (device, stream)
        self._must_wait = False

    def read(self, value: Duck, name: str) -> CudaArray:
        """The array's own memory."""
        if is_tensor(value):
            refuse_recording(sys.modules["torch"], name)
        try:
            return _core.import_array(self._export(value), value)
        except TypeError as error:
            raise TypeError(f"{name}: dtype is {getattr(value, 'dtype', '?')}, {error}") from None

    def read_output(self, out: Duck) -> CudaArray:
        # Its capsules do not say that its arrays are immutable.
        if type(out).__module__.startswith("jax"):
            raise TypeError("out: it is a JAX array, expected one that can be written")
        return self.read(out, "out")

    def as_float32(self, array: CudaArray, name: str) -> CudaArray:
        source = array.source
        if array.dtype == "float32":
            return array
        if is_tensor(source):
            return self.read(source.detach().float(), name)
        if hasattr(source, "astype"):
            with on_device_of(source):
                return self.read(source.astype(np.float32), name)
        with np.errstate(over="ignore"):
            return self.upload(self.download(array).astype(np.float32))

    def empty(self, shape: tuple[int, ...], dtype: str) -> CudaArray:
        self._must_wait = True
        return _core.allocate(shape, dtype, self.target)

    def copy(self, array: CudaArray) -> CudaArray:
        """A dense one."""
        dense = self.empty(array.shape, array.dtype)
        _core.copy(array, dense, self.target)
        return dense

    def upload(self, values: HostArray, dtype: str | None = None) -> CudaArray:
        """`dtype` gives the bits another type of their size."""
        array = self.empty(values.shape, dtype or values.dtype.name)
        _core.copy(np.asarray(values, order="C"), array, self.target)
        return array

    def download(self, array: CudaArray) -> HostArray:
        """NumPy has no bfloat16, and every one is the upper half of a float32."""
        is_half = array.dtype == "bfloat16"
        values = np.empty(array.shape, "uint16" if is_half else array.dtype)
        _core.copy(array, values, self.target)
        return np.asarray(values.astype(np.uint32) << 16).view("f4") if is_half else values

    def give(self, result: CudaArray | HostArray) -> Duck:
        """The result as an array of the library. The call's inputs must still be alive."""
        array = result if isinstance(result, CudaArray) else self.upload(result)
        if self._must_wait:
            _core.synchronize(self.target)
            self._must_wait = False
        if array.source is not None:
            return array.source
        library = library_of(self._model)
        return array.export() if library is None else library.from_dlpack(array.export())

    def lend(self, array: CudaArray) -> Duck:
        """As `give`, for memory that our stream will write again. Other streams need a copy."""
        return self.give(self.copy(array))

    def _export(self, value: Duck) -> object:
        self._must_wait = True
        with on_device_of(value):
            return (value.detach() if is_tensor(value) else value).__dlpack__(stream=self.target[1])


class _Cupy(Cuda):
    """Results come from CuPy's pool."""

    def empty(self, shape: tuple[int, ...], dtype: str) -> CudaArray:
        with on_device_of(self._model):
            return self.read(sys.modules["cupy"].empty(shape, dtype), "result")


class _Torch(Cuda):
    """Work is enqueued on the current stream, like torch's own, so its allocator keeps order."""

    def __init__(self, model: Duck, device: int) -> None:
        self._torch = sys.modules["torch"]
        # Torch's default stream is 0, which to DLPack and to a context means something else.
        stream = self._torch.cuda.current_stream(device).cuda_stream or LEGACY_STREAM
        super().__init__(model, device, stream)

    def empty(self, shape: tuple[int, ...], dtype: str) -> CudaArray:
        kind = getattr(self._torch, dtype)
        return self.read(self._torch.empty(shape, dtype=kind, device=self._model.device), "result")

    def give(self, result: CudaArray | HostArray) -> Duck:
        if isinstance(result, CudaArray):
            return super().give(result)
        # CUDA has read pageable memory by the time the copy is enqueued.
        return self._torch.from_numpy(result).to(self._model.device, non_blocking=True)

    def lend(self, array: CudaArray) -> Duck:
        return self.give(array)

    def _export(self, value: Duck) -> object:
        if is_tensor(value):
            return self._torch.to_dlpack(value.detach() if value.requires_grad else value)
        return super()._export(value)


def _device_of(value: Duck) -> int | None:
    """The index of the array's CUDA device, if it is on one."""
    if not any_may_be_on_cuda(value):
        return None
    if is_tensor(value):  # On ROCm, torch calls AMD's devices "cuda" too.
        return int(value.device.index) if sys.modules["torch"].version.hip is None else None
    try:
        kind, index = value.__dlpack_device__()
    except BufferError:  # It spans devices, or is on one that DLPack has no name for.
        return None
    return int(index) if kind in _DLPACK_CUDA_KINDS else None


@functools.cache
def _is_served(device: int) -> bool:
    try:
        _core.synchronize((device, LEGACY_STREAM))
    except NotImplementedError:  # The build has no CUDA, or the GPU or its driver is too old.
        return False
    return True


def _open(model: Duck, device: int) -> Cuda:
    if is_tensor(model):
        return _Torch(model, device)
    return (_Cupy if _is_cupy(model) else Cuda)(model, device)


def cuda_of(value: Duck) -> Cuda | None:
    """None unless the array is on a CUDA device that the back end can use."""
    device = _device_of(value)
    return _open(value, device) if device is not None and _is_served(device) else None


def cuda_for(backend: str | None, names: Iterable[str], *operands: Duck) -> Cuda | None:
    """How to run on the operands' CUDA device, or None to take them on the host.

    Results are of the first one's kind. None and Python numbers are not on any device.
    """
    if "torch._dynamo" in sys.modules and operands and type(operands[0]) is not ndarray:
        notice_compiler()  # Most calls first enter the extension here.
    if not any_may_be_on_cuda(*operands) or backend not in (None, "cuda"):
        return None
    placed = [
        (name, value, _device_of(value))
        for name, value in zip(names, operands, strict=True)
        if value is not None and not is_python_number(value)
    ]
    first = next((each for each in placed if each[2] is not None), None)
    if first is None:
        return None
    first_name, model, device = first
    assert device is not None
    if not _is_served(device):
        if backend is not None:
            _core.synchronize((device, LEGACY_STREAM))  # Raises the reason.
        return None
    for name, _, other in placed:
        if other != device:
            where = "not on a CUDA device" if other is None else f"on cuda:{other}"
            raise ValueError(
                f"{name}: it is {where} and {first_name} is on cuda:{device}, expected one device"
            )
    return _open(model, device)
