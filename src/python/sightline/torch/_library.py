"""Registers operators, with the part of torch.library that PyTorch has had since 1.13."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeAlias

import torch

Function: TypeAlias = Callable[..., Any]

#: Major and minor. Debian's and NVIDIA's builds are pre-releases of theirs.
VERSION = tuple(map(int, torch.__version__.split(".")[:2]))
if VERSION < (1, 13):
    raise ImportError(
        f"PyTorch is {torch.__version__}, expected 1.13 or later for gradients and tracing"
    )

_LIBRARY = torch.library.Library("sightline", "DEF")
_HAS_SHAPE_FUNCTIONS = VERSION >= (2, 4)
#: Some kernels wait for the device, which a CUDA graph cannot hold.
_TAGS = ("pt2_compliant_tag", "cudagraph_unsafe")


def below_autograd(operator: Function, *arguments: Any) -> Any:
    """Runs the operator's kernel, or its shape function, from its rule for autograd."""
    guard = torch._C._AutoDispatchBelowAutograd()
    try:
        # In old versions it has no `with`, and acts for as long as it lives.
        with guard if hasattr(guard, "__enter__") else nullcontext():
            return operator(*arguments)
    finally:
        del guard


def _dense(result: torch.Tensor) -> torch.Tensor:
    """With the strides that the shape function gives, which NumPy's empty arrays lack."""
    return result if result.numel() else result.new_empty(result.shape)


def define(
    schema: str, kernel: Function, shapes: Function, autograd: Function | None = None
) -> Function:
    """The new operator. Without `autograd`, its results have no gradient.

    The three functions take all of its arguments by position, and `kernel` gets them detached.
    """
    name = schema.partition("(")[0]
    if _HAS_SHAPE_FUNCTIONS:
        _LIBRARY.define(
            schema, tags=[getattr(torch.Tag, t) for t in _TAGS if hasattr(torch.Tag, t)]
        )
    else:
        _LIBRARY.define(schema)
    operator: Any = getattr(torch.ops.sightline, name).default
    defaults = tuple(argument.default_value for argument in operator._schema.arguments)

    def with_defaults(function: Function) -> Function:
        """The dispatcher leaves out the last arguments where they have their defaults."""
        return lambda *given: function(*given, *defaults[len(given) :])

    def run(*arguments: Any) -> Any:
        results = kernel(*(x.detach() if isinstance(x, torch.Tensor) else x for x in arguments))
        return tuple(map(_dense, results)) if isinstance(results, tuple) else _dense(results)

    def detached(*arguments: Any) -> Any:
        return below_autograd(operator, *arguments)

    # After a graph break, torch.compile would follow the call into these functions.
    uncompiled = torch.compiler.disable if hasattr(torch, "compiler") else lambda same: same
    _LIBRARY.impl(name, uncompiled(with_defaults(run)), "CompositeExplicitAutograd")
    _LIBRARY.impl(name, uncompiled(with_defaults(autograd) if autograd else detached), "Autograd")
    if _HAS_SHAPE_FUNCTIONS:
        torch.library.register_fake(operator, with_defaults(shapes), lib=_LIBRARY)
    return operator  # type: ignore[no-any-return]


def unknown_size() -> Any:
    """For a shape function: a size that depends on the inputs' values."""
    return torch.library.get_ctx().new_dynamic_size()
