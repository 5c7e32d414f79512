"""From the caller's arrays and tensors to NumPy views, and results back to their kind."""

import sys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

#: A NumPy array, a torch tensor, or anything else that numpy.asarray takes.
Array: TypeAlias = Any
HostArray: TypeAlias = NDArray[Any]

_BOX_TYPES = (np.dtype(np.float32), np.dtype(np.float16))


def is_tensor(value: Array) -> bool:
    """Torch is never imported here: a caller who has a tensor has imported it."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def on_host(value: Array, name: str) -> HostArray:
    """Real numbers, aligned and in native byte order. It copies only if it must."""
    if type(value) is not np.ndarray:
        if is_tensor(value):
            value = value.detach().cpu()
            # NumPy has no bfloat16, and every one is a float32.
            is_bfloat16 = value.dtype == sys.modules["torch"].bfloat16
            value = (value.float() if is_bfloat16 else value).numpy()
        elif isinstance(value, np.ma.MaskedArray):
            raise TypeError(f"{name}: its mask would be lost, expected .filled() or .compressed()")
        value = np.asarray(value)
    array: HostArray = value
    dtype = array.dtype
    if dtype.kind not in "fiub" or dtype.itemsize > 8:
        raise TypeError(f"{name}: dtype is {dtype}, expected real numbers of up to 64 bits")
    if dtype.byteorder in "=|" and array.flags.aligned:
        return array
    return array.astype(dtype.name)


def like(result: HostArray, model: Array) -> Array:
    """`result` as a tensor on the model's device, if the model is a tensor."""
    if type(model) is np.ndarray or not is_tensor(model):
        return result
    tensor = sys.modules["torch"].from_numpy(result)
    return tensor if tensor.device == model.device else tensor.to(model.device)


def as_floats(value: Array, name: str) -> HostArray:
    """Float32 or float16; anything else is rounded to float32."""
    array = on_host(value, name)
    if array.dtype in _BOX_TYPES:
        return array
    with np.errstate(over="ignore"):  # What overflows is infinite, which the rules cover.
        return array.astype(np.float32)


def as_boxes(value: Array, name: str = "boxes") -> HostArray:
    boxes = as_floats(value, name)
    shape = boxes.shape
    if len(shape) == 2 and shape[1] == 7:
        return boxes
    if shape == (0,):
        return boxes.reshape(0, 7)
    hint = ""
    if len(shape) == 2 and shape[0] == 7:
        hint = f"; a [7, N] array goes in as {name}.T"
    elif len(shape) == 2 and shape[1] > 7:
        hint = f"; rows that start with a box go in as {name}[:, :7]"
    raise ValueError(f"{name}: shape is {list(shape)}, expected [N, 7]{hint}")


def as_labels(value: Array | None) -> HostArray | None:
    """Integers. Whole floats pass too, as when labels are a column of a table of boxes."""
    if value is None:
        return None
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
    return whole


def as_candidates(
    boxes: Array, scores: Array, labels: Array | None
) -> tuple[HostArray, HostArray, HostArray | None]:
    return as_boxes(boxes), as_floats(scores, "scores"), as_labels(labels)


def as_points(value: Array) -> HostArray:
    """[N, values], with each point's values adjacent."""
    points = on_host(value, "points")
    if points.ndim != 2 or points.shape[1] < 3:
        raise ValueError(f"points: shape is {list(points.shape)}, expected [N, 3 or more]")
    row_step, value_step = points.strides
    if value_step == points.itemsize and row_step >= points.shape[1] * value_step:
        return points
    return np.ascontiguousarray(points)


def as_output(out: Array) -> HostArray:
    """The memory of `out` itself, for a kernel to write to."""
    array = out.detach().numpy() if is_tensor(out) and out.device.type == "cpu" else out
    if not isinstance(array, np.ndarray):
        raise TypeError(f"out: type is {type(out).__name__}, expected an array or a CPU tensor")
    if not (array.flags.writeable and array.flags.aligned and array.dtype.byteorder in "=|"):
        raise ValueError(
            "out: expected an array that is writable, aligned and in native byte order"
        )
    return array
