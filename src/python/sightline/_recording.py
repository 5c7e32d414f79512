"""Finds calls that torch is recording into a graph, by tracing, exporting or compiling.

Torch cannot see into the extension, and would take its results for constants. Such a call must go
through an operator of sightline.torch, or fail. Every call on tensors pays for these checks, so
they are written for speed. They do not import torch.
"""

import sys
from typing import TYPE_CHECKING

from sightline._kinds import Duck

#: Those of torch.export and make_fx. Others, such as FlopCounterMode, only watch.
_RECORDING_MODES = ("FakeTensorMode", "ProxyTorchDispatchMode")


def _is_tracing(native: Duck) -> bool:
    """torch.jit.trace, torch.export or make_fx, on this thread."""
    if native._is_tracing():
        return True
    try:
        depth = native._len_torch_dispatch_stack()
    except AttributeError:  # Before PyTorch 1.13.
        return False
    if not depth:
        return False
    modes = map(native._get_dispatch_stack_at, range(depth))
    return not set(_RECORDING_MODES).isdisjoint(type(mode).__name__ for mode in modes)


def notice_compiler() -> bool:
    """Whether torch.compile is reading this code. If so, it learns what to leave alone."""
    try:
        if not sys.modules["torch"].compiler.is_dynamo_compiling():
            return False
    except AttributeError:  # Before PyTorch 2.3.
        return False
    operators()
    return True


def is_recorded(value: object) -> bool:
    """Whether it is a tensor, and is being traced, exported or compiled."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(value, torch.Tensor):
        return False
    return ("torch._dynamo" in sys.modules and notice_compiler()) or _is_tracing(torch._C)


def needs_gradient(a: Duck, b: Duck) -> bool:
    """Whether a result of the first one's kind is to pass a gradient to either."""
    return (
        (getattr(a, "requires_grad", False) or getattr(b, "requires_grad", False))
        and (torch := sys.modules.get("torch")) is not None
        and isinstance(a, torch.Tensor)
        and torch.is_grad_enabled()
    )


def refuse_recording(torch: Duck, name: str) -> None:
    """Call it before a tensor's values leave torch. torch.compile breaks its graph there itself."""
    if _is_tracing(torch._C):
        raise RuntimeError(
            f"{name}: it is a tensor that torch is tracing or exporting, which would record its "
            "values as constants; only the arrays of the functions in sightline.torch can be "
            "recorded"
        )


def operators() -> Duck:
    """The module sightline.torch."""
    if TYPE_CHECKING:  # Users' type checkers would read all of torch.
        raise NotImplementedError
    import sightline.torch

    return sightline.torch
