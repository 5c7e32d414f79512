"""Stand-ins for what Sightline lacks. They can be imported, and raise when they are called."""

from collections.abc import Callable
from functools import partial
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import NoReturn


def _refuse(
    module: str, name: str, cause: ImportError | None, /, *_: object, **__: object
) -> NoReturn:
    raise NotImplementedError(
        f"{module}.{name}: sightline.compat does not replace this operator, so it needs the "
        f"framework's own build of {module}"
    ) from cause


def missing_operator(
    module: str, name: str, cause: ImportError | None = None
) -> Callable[..., NoReturn]:
    return partial(_refuse, module, name, cause)


class MissingExtension(ModuleType):
    """In place of a compiled module that failed to load. It has an operator of every name."""

    def __init__(self, name: str, cause: ImportError) -> None:
        super().__init__(name)
        # With no loader, mmengine goes on taking this for an mmcv without operators.
        self.__spec__ = ModuleSpec(name, None)
        self._cause = cause

    def __getattr__(self, name: str) -> Callable[..., NoReturn]:
        if name.startswith("_"):
            raise AttributeError(f"module '{self.__name__}' has no attribute '{name}'")
        return missing_operator(self.__name__, name, self._cause)
