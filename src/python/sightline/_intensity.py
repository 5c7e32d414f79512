"""Keeps a cloud's other fields from being taken for an intensity that it lacks."""

from typing import Any

import numpy as np

from sightline import _core
from sightline._kinds import Duck, HostArray

_INTENSITY = 3


def _columns_in(key: object, width: int) -> list[int]:
    """The columns that an index of a 2D array names."""
    if not (isinstance(key, tuple) and len(key) == 2) or key[0] is None:
        return list(range(width))
    return list(np.ravel(np.arange(width)[key[1]]).tolist())


class MarkedPoints(np.ndarray[Any, Any]):
    """Points whose fourth column is another field than the intensity, such as a ring number.

    Their rows and copies keep the mark. Choosing or assigning another fourth column removes it.
    """

    lacks_intensity = True

    def __array_finalize__(self, source: object) -> None:
        self.lacks_intensity = getattr(source, "lacks_intensity", True)

    def __array_wrap__(self, result: Any, *_: Any) -> Any:
        """Sums and the like are plain arrays and numbers."""
        if result.shape == self.shape:
            return super().__array_wrap__(result)
        return np.asarray(result)[()]

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        if not isinstance(part, np.ndarray):
            return part
        is_cloud = part.ndim == self.ndim == 2
        if is_cloud and _columns_in(key, self.shape[1])[_INTENSITY:][:1] == [_INTENSITY]:
            return part
        return np.asarray(part)

    def __setitem__(self, key: Any, values: Any) -> None:
        np.asarray(self)[key] = values
        if self.ndim == 2 and _columns_in(key, self.shape[1]) == [_INTENSITY]:
            self.lacks_intensity = False


def marked(points: HostArray, fields: tuple[str, ...]) -> HostArray:
    """The same memory, which remembers it if the fourth field is no intensity."""
    if (
        type(points) is np.ndarray
        and tuple(fields[:_INTENSITY]) == ("x", "y", "z")
        and len(fields) > _INTENSITY
        and _INTENSITY not in _core.find_point_fields(fields[: _INTENSITY + 1])
    ):
        return points.view(MarkedPoints)
    return points


def column_names(points: Duck) -> list[str]:
    """Those of a table of Arrow, or a data frame of pandas or Polars. Empty for anything else."""
    names = list(getattr(points, "column_names", ()) or getattr(points, "columns", ()))
    return names if all(isinstance(name, str) for name in names) else []


def without_other_fields(points: Duck) -> Duck:
    """An array whose fourth column is the intensity, as far as its own names or mark tell."""
    if type(points) is np.ndarray:
        return points
    if isinstance(points, MarkedPoints):
        plain = np.asarray(points)
        return plain[:, :_INTENSITY] if points.lacks_intensity and plain.ndim == 2 else plain
    names = column_names(points)
    if not names:
        return points
    columns = _core.find_point_fields(names)
    if columns == [0, 1, 2, _INTENSITY]:
        return points
    return np.column_stack([np.asarray(points[names[column]]) for column in columns])
