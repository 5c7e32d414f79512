"""From the caller's arrays to the extension's operands, and results back to their kind.

Functions that take `cuda` keep the array on that device. Given None, they bring it to the host.
"""

import sys
from typing import TypeAlias

import numpy as np

from sightline._core import CudaArray, narrow_boxes
from sightline._cuda import Cuda, cuda_of, is_tensor
from sightline._kinds import Array, ArrayOf, Duck, Kind
from sightline._kinds import HostArray as HostArray
from sightline._recording import refuse_recording

Operand: TypeAlias = HostArray | CudaArray
#: What the centres of boxes in map coordinates count from. None for any others.
Origin: TypeAlias = list[float] | None
#: Boxes, scores, labels and origin.
Candidates: TypeAlias = tuple[Operand, Operand, Operand | None, Origin]

_FLOAT32 = np.dtype(np.float32)
_BOX_TYPES = (_FLOAT32, np.dtype(np.float16))


def _tensors_on_host(name: str, *tensors: Duck) -> list[Duck]:
    """`name` is the first one's."""
    torch = sys.modules["torch"]
    refuse_recording(torch, name)
    arrays = []
    for tensor in tensors:
        if tensor.requires_grad:
            tensor = tensor.detach()
        if type(tensor) is not torch.Tensor or not getattr(tensor, "is_cpu", False):
            tensor = tensor.cpu()
        # NumPy has no bfloat16, and every one is a float32.
        arrays.append((tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy())
    return arrays


def on_host(value: Duck, name: str) -> HostArray:
    """Real numbers, aligned and in native byte order. It copies only if it must."""
    if type(value) is not np.ndarray and is_tensor(value):
        (value,) = _tensors_on_host(name, value)
    if type(value) is np.ndarray:
        if value.dtype is _FLOAT32 and value.flags.aligned:
            return value
    else:
        if isinstance(value, np.ma.MaskedArray):
            raise TypeError(f"{name}: its mask would be lost, expected .filled() or .compressed()")
        if cuda := cuda_of(value):
            value = cuda.download(cuda.read(value, name))
        value = np.asarray(value)
    array: HostArray = value
    dtype = array.dtype
    if dtype.kind not in "fiub" or dtype.itemsize > 8:
        raise TypeError(f"{name}: dtype is {dtype}, expected real numbers of up to 64 bits")
    if dtype.byteorder in "=|" and array.flags.aligned:
        return array
    return array.astype(dtype.name)


def like(result: Operand, model: ArrayOf[Kind], cuda: Cuda | None = None) -> Kind:
    """`result` on the model's device, if the model is a tensor or a CUDA array."""
    answer: Kind = result  # type: ignore[assignment]  # A call of cast() would show in timings.
    if type(model) is np.ndarray:
        return answer
    if cuda is None and is_tensor(model):
        tensor = sys.modules["torch"].from_numpy(result)
        answer = tensor if tensor.device == model.device else tensor.to(model.device)
    elif cuda := cuda or cuda_of(model):
        answer = cuda.give(result)
    return answer


def empty(shape: tuple[int, ...], dtype: str, cuda: Cuda | None) -> Operand:
    return cuda.empty(shape, dtype) if cuda else np.empty(shape, dtype)


def as_host_floats(value: Array, name: str) -> HostArray:
    array = on_host(value, name)
    if array.dtype in _BOX_TYPES:
        return array
    with np.errstate(over="ignore"):  # What overflows is infinite, which the rules cover.
        return array.astype(np.float32)


def as_floats(value: Array, name: str, cuda: Cuda | None = None) -> Operand:
    """Float32 or float16; anything else is rounded to float32."""
    if type(value) is np.ndarray and value.dtype is _FLOAT32 and value.flags.aligned:
        return value
    if cuda is None:
        return as_host_floats(value, name)
    array = cuda.read(value, name)
    return array if array.dtype == "float16" else cuda.as_float32(array, name)


def _unrounded(value: Array, name: str, cuda: Cuda | None) -> Operand:
    if cuda is None:
        array = on_host(value, name)
    elif (on_device := cuda.read(value, name)).dtype in ("float32", "float16"):
        return on_device
    elif on_device.dtype == "bfloat16":
        return cuda.as_float32(on_device, name)
    else:
        array = cuda.download(on_device)
    return array if array.dtype in _BOX_TYPES else array.astype(np.float64, copy=False)


def as_box_rows(value: Array, name: str, cuda: Cuda | None) -> Operand:
    """[N, 7], not rounded: float32 or float16, or else float64, which is always on the host."""
    boxes: Operand
    if type(value) is np.ndarray and value.dtype is _FLOAT32 and value.flags.aligned:
        boxes = value
    else:
        boxes = _unrounded(value, name, cuda)
    shape = boxes.shape
    if len(shape) == 2 and shape[1] == 7:
        return boxes
    if shape == (0,):
        return empty((0, 7), "float32", cuda)
    hint = ""
    if len(shape) == 2 and shape[0] == 7:
        hint = f"; a [7, N] array goes in as {name}.T"
    elif len(shape) == 2 and shape[1] > 7:
        hint = f"; rows that start with a box go in as {name}[:, :7]"
    raise ValueError(f"{name}: shape is {list(shape)}, expected [N, 7]{hint}")


def as_boxes(value: Array, cuda: Cuda | None) -> tuple[Operand, Origin]:
    """[N, 7] of float32 or float16."""
    boxes = as_box_rows(value, "boxes", cuda)
    if type(boxes) is CudaArray or boxes.itemsize < 8:
        return boxes, None
    boxes, origin = narrow_boxes(boxes, "boxes")
    return cuda.upload(boxes) if cuda else boxes, origin


def as_box_pair(a: Array, b: Array, cuda: Cuda | None) -> tuple[Operand, Operand]:
    """As `as_boxes`, with one origin for both."""
    if type(a) is not np.ndarray and cuda is None and type(a) is type(b) and is_tensor(a):
        a, b = _tensors_on_host("a", a, b)
    first, second = as_box_rows(a, "a", cuda), as_box_rows(b, "b", cuda)
    if (type(first) is CudaArray or first.itemsize < 8) and (
        type(second) is CudaArray or second.itemsize < 8
    ):
        return first, second
    parts: Duck = [
        cuda.download(x) if cuda and type(x) is CudaArray else x for x in (first, second)
    ]
    both = narrow_boxes(np.concatenate(parts), "a and b")[0]
    first, second = both[: first.shape[0]], both[first.shape[0] :]
    return (cuda.upload(first), cuda.upload(second)) if cuda else (first, second)


def as_labels(value: Array | None, cuda: Cuda | None = None) -> Operand | None:
    """Integers. Whole floats pass too, as when labels are a column of a table of boxes."""
    if value is None:
        return None
    if cuda and "int" in (array := cuda.read(value, "labels")).dtype:
        return array
    labels = on_host(value, "labels")
    if labels.dtype.kind in "iu":
        return labels
    with np.errstate(invalid="ignore"):
        whole = labels.astype(np.int32)
    wrong = whole != labels
    if wrong.any():
        box = int(wrong.argmax())
        raise ValueError(
            f"labels: that of box {box} is {labels.flat[box]}, expected an int32 value"
        )
    return cuda.upload(whole) if cuda else whole


def as_candidates(
    boxes: Array, scores: Array, labels: Array | None, cuda: Cuda | None
) -> Candidates:
    if cuda is None and type(boxes) is type(scores) and is_tensor(boxes):
        boxes, scores = _tensors_on_host("boxes", boxes, scores)
    if (  # The usual case, in one call instead of five.
        type(boxes) is np.ndarray
        and type(scores) is np.ndarray
        and boxes.dtype is scores.dtype is _FLOAT32
        and boxes.shape[1:] == (7,)
        and boxes.flags.aligned
        and scores.flags.aligned
    ):
        return boxes, scores, None if labels is None else as_labels(labels, cuda), None
    rows, origin = as_boxes(boxes, cuda)
    return rows, as_floats(scores, "scores", cuda), as_labels(labels, cuda), origin


def as_points(value: Array, cuda: Cuda | None) -> Operand:
    """[N, values], with each point's values adjacent."""
    points = cuda.read(value, "points") if cuda else on_host(value, "points")
    shape = points.shape
    if len(shape) != 2 or shape[1] < 3:
        raise ValueError(f"points: shape is {list(shape)}, expected [N, 3 or more]")
    if isinstance(points, CudaArray):
        row_step, value_step = points.steps
        is_dense = value_step == 1 and row_step >= shape[1]
        return cuda.copy(points) if cuda and not is_dense else points
    row_step, value_step = points.strides
    if value_step == points.itemsize and row_step >= shape[1] * value_step:
        return points
    return np.ascontiguousarray(points)


def as_output(out: Array, cuda: Cuda | None = None) -> Operand:
    """The memory of `out` itself, for a kernel to write to."""
    if cuda:
        return cuda.read_output(out)
    array = out
    if is_tensor(out) and out.device.type == "cpu":
        refuse_recording(sys.modules["torch"], "out")
        array = out.detach().numpy()
    if not isinstance(array, np.ndarray):
        raise TypeError(f"out: type is {type(out).__name__}, expected an array or a CPU tensor")
    if not (array.flags.writeable and array.flags.aligned and array.dtype.byteorder in "=|"):
        raise ValueError(
            "out: expected an array that is writable, aligned and in native byte order"
        )
    return array
