"""A sensor_msgs/PointCloud2 as records in the message's own bytes."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sightline import _core
from sightline._clouds import point_fields

Bytes: TypeAlias = NDArray[np.uint8]

#: By PointField.datatype.
_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8", "i8", "u8"), start=1))


class Records(NamedTuple):
    #: [points, bytes].
    data: Bytes
    #: The offset and type of x, y, z and any intensity.
    fields: list[tuple[int, str]]
    #: The name, offset and type of the points' times.
    time: tuple[str, int, str] | None = None

    def structured(self) -> NDArray[np.void]:
        """The same memory, with named fields."""
        names = ("x", "y", "z", "intensity")
        named = [(name, *field) for name, field in zip(names, self.fields, strict=False)]
        named += [self.time] if self.time else []
        layout: Any = dict(
            zip(("names", "offsets", "formats"), zip(*named, strict=True), strict=True)
        )
        return self.data.view(np.dtype(layout | {"itemsize": self.data.shape[1]}))[:, 0]


def stamp_ns(header: Any) -> int:
    return int(header.stamp.sec) * 10**9 + int(header.stamp.nanosec)


def records_of(cloud: Any) -> Records:
    """With the fields that a Pipeline reads."""
    height, width, step = cloud.height, cloud.width, cloud.point_step
    if height * width == 0:
        return Records(np.zeros((0, 16), np.uint8), [(at, "float32") for at in (0, 4, 8, 12)])
    by_name = {field.name: field for field in cloud.fields}
    names = point_fields(list(by_name))
    time = next(filter(_core.is_time_field, by_name), None)
    names += [time] if time else []
    formats = [np.dtype(_format(by_name[name], cloud)) for name in names]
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
    rows: Bytes = np.ndarray(
        (height, width, step), np.uint8, cloud.data, strides=(row_step, step, 1)
    )
    # Only gaps between rows, and the other byte order, need a copy.
    records = np.ascontiguousarray(rows).reshape(-1, step)
    if not all(each.isnative for each in formats):
        swapped = records.copy()
        for offset, each in zip(offsets, formats, strict=True):
            field = slice(offset, offset + each.itemsize)
            swapped[:, field] = records[:, field][:, ::-1]
        records = swapped
    fields = [(offset, each.name) for offset, each in zip(offsets, formats, strict=True)]
    return Records(records, fields[:-1], (time, *fields[-1])) if time else Records(records, fields)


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
