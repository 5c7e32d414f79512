"""Names the argument that a call could not use.

The rules are tried only after a call has raised TypeError, so good calls pay for no checks.
"""

import functools
import inspect
import operator
import os
import reprlib
from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, TypeVar

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
#: It may also refuse a value by raising TypeError or ValueError.
Test = Callable[[Any], bool]


def is_number(value: Any) -> bool:
    return not isinstance(value, str | bytes) and isinstance(float(value), float)


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _integer(bits: int) -> Test:
    return lambda value: -(1 << bits - 1) <= operator.index(value) < 1 << bits - 1


def _optional(test: Test) -> Test:
    return lambda value: value is None or test(value)


def _sequence(test: Test) -> Test:
    return lambda values: (
        hasattr(values, "__getitem__")
        and not isinstance(values, str | Mapping)
        and all(map(test, values))
    )


def _is_class_thresholds(value: Any) -> bool:
    return (
        isinstance(value, Mapping)
        and all(map(_integer(32), value))
        and all(map(is_number, value.values()))
    )


_TEXT = (_is_text, "a string")
_INT32 = (_integer(32), "an integer that fits in 32 bits")
_COUNT = (_optional(_integer(64)), "an integer that fits in 64 bits, or None")
_NUMBERS = (_sequence(is_number), "a sequence of numbers")

#: A name has one meaning throughout the package.
_RULES: dict[str, tuple[Test, str]] = {
    "backend": (_optional(_is_text), "a string, or None"),
    "channels": _INT32,
    "class_thresholds": (
        _optional(_is_class_thresholds),
        "a mapping from int32 labels (not class names) to numbers, or None",
    ),
    "config": (lambda value: _is_text(os.fsdecode(value)), "a YAML file's path, or a name"),
    "image_height": _INT32,
    "image_width": _INT32,
    "max_keep": _COUNT,
    "max_points": _INT32,
    "max_voxels": (_integer(64), "an integer that fits in 64 bits"),
    "metric": _TEXT,
    "overrides": (_sequence(_is_text), 'a list of "KEY=VALUE" strings'),
    "range": _NUMBERS,
    "scales": (_optional(_sequence(is_number)), "a sequence of numbers, or None"),
    "size": (_sequence(_integer(64)), "a sequence of integers"),
    "strategy": _TEXT,
    "threads": _INT32,
    "threshold": (is_number, "a number"),
    "top_k": _COUNT,
    "voxel_size": _NUMBERS,
}


def require(name: str, value: Any, test: Test, expected: str) -> None:
    try:
        passes = test(value)
    except (TypeError, ValueError, OverflowError):
        passes = False
    if not passes:
        raise TypeError(f"{name}: value is {reprlib.repr(value)}, expected {expected}") from None


def name_wrong_argument(arguments: Mapping[str, Any]) -> None:
    """Raises TypeError for the first of these that breaks the rule for its name, if any does."""
    for name, value in arguments.items():
        if name in _RULES:
            require(name, value, *_RULES[name])


def names_wrong_arguments(
    function: Callable[_Parameters, _Result],
) -> Callable[_Parameters, _Result]:
    """Calls `name_wrong_argument` when the function raises TypeError."""

    @functools.wraps(function)
    def wrapper(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
        try:
            return function(*args, **kwargs)
        except TypeError as error:
            try:
                arguments = inspect.signature(function).bind(*args, **kwargs).arguments
            except TypeError:  # Python's own message names a missing or unknown argument.
                raise error from None
            name_wrong_argument(arguments)
            raise

    return wrapper
