"""Keeps torch.compile out of the package's NumPy code."""

import gc
from collections.abc import Collection, Iterator
from types import CodeType, FunctionType

import torch


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


def skip_numpy_code(entry_points: Collection[object]) -> None:
    """After a graph break, the compiler tries each function that is called, and emulates NumPy.

    That takes seconds and fails on strides. The marked functions run as they are instead, and
    can still be inlined into a caller's graph.
    """
    if not hasattr(torch, "compiler"):
        return
    from torch._dynamo import eval_frame

    for function in gc.get_objects():
        if type(function) is not FunctionType or function in entry_points:
            continue
        module = str(function.__globals__.get("__name__"))
        if module.startswith(("sightline._", "sightline.ops", "sightline.convert")):
            for code in _with_inner(function.__code__):
                eval_frame.skip_code(code)
