"""Users' arguments in the types of an operator's schema. torch.compile must follow this code."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch

from sightline._arguments import wrong_type
from sightline._arrays import on_host
from sightline._recording import refuse_recording
from sightline.torch._library import VERSION

#: A size of a graph with dynamic shapes is no int.
_SYMBOLIC = getattr(torch, "SymInt", int)
#: From PyTorch 2 on, a count may be such a size.
COUNT = "int" if VERSION < (2, 0) else "SymInt"


def first_tensor(value: Any, name: str) -> torch.Tensor:
    if not torch.overrides.is_tensor_like(value):
        raise TypeError(f"{name}: type is {type(value).__name__}, expected a torch tensor")
    return value


def tensor_beside(value: Any, name: str, first: torch.Tensor) -> torch.Tensor:
    """As in the plain functions, further arrays need not be tensors."""
    if torch.overrides.is_tensor_like(value):
        return value
    return torch.tensor(np.array(on_host(value, name)), device=first.device)


def _refuse_traced(value: Any, name: str) -> None:
    if isinstance(value, torch.Tensor):
        refuse_recording(torch, name)


def number(value: Any, name: str) -> float:
    _refuse_traced(value, name)
    if not isinstance(value, (float, int)) and not hasattr(value, "__float__"):
        raise wrong_type(name, value, "a number")
    return float(value)


def integer(value: Any, name: str) -> int:
    _refuse_traced(value, name)
    if not isinstance(value, int) and not hasattr(value, "__index__"):
        raise wrong_type(name, value, "an integer")
    return operator.index(value)


def count(value: Any, name: str) -> Any:
    """As `integer`, but a dynamic size stays one."""
    return value if isinstance(value, (int, _SYMBOLIC)) else integer(value, name)


def flag(value: Any, name: str) -> bool:
    _refuse_traced(value, name)
    if value not in (False, True):
        raise wrong_type(name, value, "True or False")
    return bool(value)


def text(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise wrong_type(name, value, "a string")
    return value


def has_entries(value: Any) -> bool:
    """For an option that is one number or several."""
    return isinstance(value, (Sequence, np.ndarray, torch.Tensor)) and getattr(value, "ndim", 1) > 0


def sequence(values: Any, name: str) -> list[Any]:
    _refuse_traced(values, name)
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise wrong_type(name, values, "a sequence")
    return list(values)


def numbers(values: Any, name: str) -> list[float]:
    return [number(value, name) for value in sequence(values, name)]


def integers(values: Any, name: str) -> list[int]:
    return [integer(value, name) for value in sequence(values, name)]


#: The last arguments of each schema, which `where` gives.
WHERE = "str? backend=None, int threads=1"


def where(backend: Any, threads: Any) -> tuple[str | None, int]:
    return None if backend is None else text(backend, "backend"), integer(threads, "threads")
