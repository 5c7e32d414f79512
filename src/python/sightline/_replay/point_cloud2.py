"""A sensor_msgs/PointCloud2 as a structured array over the message's own bytes."""

from typing import Any

import numpy as np

from sightline._arrays import HostArray
from sightline._clouds import point_fields

#: By PointField.datatype.
_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8", "i8", "u8"), start=1))


def records_of(cloud: Any) -> HostArray:
    """[height, width], with the fields that a Pipeline reads."""
    height, width, step = cloud.height, cloud.width, cloud.point_step
    if height * width == 0:
        return np.zeros((0, 4), np.float32)
    by_name = {field.name: field for field in cloud.fields}
    names = point_fields(list(by_name))
    formats = [_format(by_name[name], cloud) for name in names]
    offsets = [by_name[name].offset for name in names]
    # Many drivers leave row_step at 0, or count points in it.
    row_step = max(cloud.row_step, width * step)
    if len(cloud.data) == height * width * step:
        row_step = width * step
    needed = (height - 1) * row_step + width * step
    if len(cloud.data) < needed:
        raise ValueError(
            f"data has {len(cloud.data)} bytes, expected {needed} for {height} x {width} points of "
            f"{step} bytes"
        )
    dtype = np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": step})
    return np.ndarray((height, width), dtype, cloud.data, strides=(row_step, step))


def _format(field: Any, cloud: Any) -> str:
    if field.datatype not in _TYPES:
        raise ValueError(f"field {field.name!r} has datatype {field.datatype}, expected 1 to 10")
    code = _TYPES[field.datatype]
    if (end := field.offset + np.dtype(code).itemsize) > cloud.point_step:
        raise ValueError(
            f"field {field.name!r} ends at byte {end}, expected at most point_step, "
            f"{cloud.point_step}"
        )
    return (">" if cloud.is_bigendian else "<") + code
