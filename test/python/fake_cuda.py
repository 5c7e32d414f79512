"""Small stand-ins for CUDA array libraries. Their memory is the cuda back end's: a GPU's, or in a
build with SIGHTLINE_CUDA=HOST memory that crashes the host if it is touched."""

import ctypes
import types
from contextlib import contextmanager

import numpy as np

from sightline import _core

DEVICE = (0, _core.LEGACY_STREAM)
_CODES = {"i": 0, "u": 1, "f": 2, "b": 6}
_BFLOAT = 4


class _Tensor(ctypes.Structure):
    """DLManagedTensor."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


def _tensor_in(capsule):
    get = ctypes.PYFUNCTYPE(ctypes.POINTER(_Tensor), ctypes.py_object, ctypes.c_char_p)
    return get(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor").contents


class _CurrentDevice:
    """A library's. It is never that of the arrays, unless it has been selected."""

    def __init__(self):
        self.index = 7

    @contextmanager
    def select(self, index):
        before, self.index = self.index, index
        try:
            yield
        finally:
            self.index = before

    def require(self, index):
        assert self.index == index, f"an array of device {index} is used on device {self.index}"


_cupy_device, _torch_device = _CurrentDevice(), _CurrentDevice()


class Bare:
    """Has DLPack and views. `layout` is a NumPy view of `mirror`, a host twin of the memory."""

    bfloat16 = False
    index = 0

    def __init__(self, values):
        values = np.array(values, order="C")
        self._attach(_core.allocate(values.shape, values.dtype.name, DEVICE))
        _core.copy(values, self.memory, DEVICE)

    def _attach(self, memory):
        self.memory = memory
        self.mirror = self.layout = np.empty(memory.shape, memory.dtype)
        #: Those that __dlpack__ was given.
        self.streams = []

    @classmethod
    def adopt(cls, producer):
        array = object.__new__(cls)
        array._attach(_core.import_array(producer.__dlpack__(stream=1), producer))
        return array

    def _with(self, layout):
        view = object.__new__(type(self))
        view.__dict__.update(self.__dict__, layout=layout)
        return view

    def __getitem__(self, key):
        return self._with(self.layout[key])

    def __len__(self):
        return len(self.layout)

    @property
    def T(self):
        return self._with(self.layout.T)

    def fetch(self):
        _core.copy(self.memory, self.mirror, DEVICE)
        return self.layout.copy()

    def capsule(self):
        """That of the whole memory, rewritten to describe this view."""
        layout = self.layout
        capsule = self.memory.export().__dlpack__()
        tensor = _tensor_in(capsule)
        sizes = ctypes.c_int64 * layout.ndim
        self._shape = sizes(*layout.shape)
        self._steps = sizes(*(stride // layout.itemsize for stride in layout.strides))
        tensor.ndim, tensor.shape, tensor.strides = layout.ndim, self._shape, self._steps
        tensor.byte_offset = layout.ctypes.data - self.mirror.ctypes.data
        tensor.code = _BFLOAT if self.bfloat16 else _CODES[layout.dtype.kind]
        return capsule

    def __dlpack__(self, *, stream=None):
        self.streams.append(stream)
        return self.capsule()

    def __dlpack_device__(self):
        return 2, self.index


class Jax(Bare):
    __module__ = "jaxlib"

    def __array_namespace__(self):
        return types.SimpleNamespace(from_dlpack=Jax.adopt, stack=_stack)

    def astype(self, dtype):
        return Jax(self.fetch().astype(dtype))


class Cupy(Bare):
    __module__ = "cupy"

    @property
    def device(self):
        return _cupy_device.select(self.index)

    def __dlpack__(self, *, stream=None):
        _cupy_device.require(self.index)
        return super().__dlpack__(stream=stream)

    def astype(self, dtype):
        _cupy_device.require(self.index)
        return Cupy(self.fetch().astype(dtype))


class Torch(Bare):
    __module__ = "torch"
    is_cuda = True
    is_cpu = is_quantized = requires_grad = False

    @property
    def device(self):
        return types.SimpleNamespace(type="cuda", index=self.index)

    @property
    def dtype(self):
        return self.layout.dtype.name

    def __dlpack__(self, *, stream=None):
        _torch_device.require(self.index)
        return super().__dlpack__(stream=stream)

    def detach(self):
        return self

    def float(self):
        return Torch(self.fetch().astype(np.float32))

    def cpu(self):
        values = self.fetch()
        self.streams.append("host")
        return _HostTensor(values)


class _HostTensor:
    device = "cpu"

    def __init__(self, values):
        self.dtype, self.numpy = values.dtype.name, lambda: values

    def to(self, device, non_blocking=False):
        assert device.type == "cuda"
        return Torch(self.numpy())


def _stack(arrays, axis):
    return type(arrays[0])(np.stack([array.fetch() for array in arrays], axis))


def cupy_module():
    def empty(shape, dtype):
        _cupy_device.require(Cupy.index)
        return Cupy(np.full(shape, 77, dtype))

    def stack(arrays, axis):
        _cupy_device.require(arrays[0].index)
        return _stack(arrays, axis)

    return types.SimpleNamespace(ndarray=Cupy, empty=empty, from_dlpack=Cupy.adopt, stack=stack)


def torch_module():
    stream = types.SimpleNamespace(cuda_stream=0)
    names = ("bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64")
    return types.SimpleNamespace(
        Tensor=Torch,
        _C=types.SimpleNamespace(_is_tracing=lambda: False, _len_torch_dispatch_stack=lambda: 0),
        version=types.SimpleNamespace(hip=None),
        cuda=types.SimpleNamespace(
            current_stream=lambda device: stream, device=_torch_device.select
        ),
        empty=lambda shape, dtype, device: Torch(np.full(shape, 77, dtype)),
        from_dlpack=Torch.adopt,
        from_numpy=_HostTensor,
        to_dlpack=Torch.capsule,
        stack=_stack,
        bfloat16="bfloat16",
        **{name: name for name in names},
    )
