"""The `sightline` command: the program's own code, with Python's bags, Ray, Rerun and ONNX Runtime.

It lies outside the package, since importing that and NumPy takes longer than most commands do.
src/python/bind_batch.cpp calls the functions that find and load, when a command needs them.
"""

import os
import signal
import sys
from collections.abc import Callable, Sequence
from functools import cache
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec, module_from_spec
from types import ModuleType


def _file_of(name: str) -> str:
    """A module of the package, which an editable install spreads over several folders."""
    package = find_spec("sightline")
    found = PathFinder.find_spec(name, package.submodule_search_locations) if package else None
    if found is None or found.origin is None:
        raise ImportError(f"the module sightline.{name} is missing")
    return found.origin


def _load(loader: ExtensionFileLoader | SourceFileLoader) -> ModuleType:
    module = module_from_spec(ModuleSpec(loader.name, loader, origin=loader.path))
    loader.exec_module(module)
    return module


@cache
def native() -> ModuleType:
    """The second module in the file of sightline._core."""
    core = _file_of("_core")
    module = _load(ExtensionFileLoader("_command", core))
    module.install(os.path.join(os.path.dirname(core), "share", "sightline", "configs"))
    return module


def _require(extra: str, purpose: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise ImportError(
                f"{purpose} needs the {module} package: pip install 'sightline3d[{extra}]'"
            )


def find_onnx_runtime() -> object:
    return _load(SourceFileLoader("_onnx", _file_of("_onnx"))).find_library()


def load_bag_source() -> Callable[..., object]:
    _require("bags", "reading a bag", "rosbags", "mcap")
    from sightline._replay.source import BagSource

    return BagSource


def decode_cloud(path: os.PathLike[str]) -> object:
    from sightline._cloud_decoders import decode

    return decode(path)


def open_recording(path: os.PathLike[str]) -> object:
    _require("rerun", "--rerun", "rerun")
    # Rerun reads these as it loads. The first would turn the file off, and the others reports on.
    os.environ.update(RERUN="on", TELEMETRY_ENABLED="false")
    os.environ.pop("FORCE_RERUN_ANALYTICS", None)
    from sightline._rerun import Recording

    return Recording(path)


def load_cluster() -> Callable[..., None]:
    _require("ray", "--ray", "ray")
    from sightline._replay.cluster import spread

    return spread


def import_config(files: Sequence[os.PathLike[str]], head_only: bool) -> bytes:
    import sightline

    return sightline.import_config(*files, head_only=head_only).encode()


def check_port(
    config: bytes,
    saved: os.PathLike[str],
    cloud: os.PathLike[str] | None,
    boxes: os.PathLike[str] | None,
    overrides: Sequence[bytes],
    model_dir: os.PathLike[str] | None,
    as_json: bool,
) -> tuple[bytes, bool]:
    """The report, and whether all stages agree. `config` may be a shipped one's name."""
    import sightline

    changes = [os.fsdecode(override) for override in overrides]
    found = sightline.check_port(
        os.fsdecode(config), saved, cloud, boxes=boxes, overrides=changes, model_dir=model_dir
    )
    return os.fsencode(f"{found.as_json() if as_json else found}\n"), found.agrees


def run_ros_node(
    names: Sequence[bytes],
    overrides: Sequence[bytes],
    ros_arguments: Sequence[bytes],
    match_within: float,
    wait: float,
) -> None:
    from sightline._ros import NodeOptions, serve

    config, model_dir, topic, rig_frame, world_frame = map(os.fsdecode, names)
    options = NodeOptions(
        config,
        [os.fsdecode(override) for override in overrides],
        model_dir or None,
        topic,
        rig_frame,
        world_frame,
        match_within,
        wait,
        [os.fsdecode(word) for word in ros_arguments],
    )
    serve(options)


def run(words: Sequence[str]) -> int:
    """Runs a command in this process, and returns its exit code."""
    code: int = native().run([os.fsencode(word) for word in words])
    return code


def main() -> int:
    # Python catches or ignores these, and the program does not.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run(sys.argv[1:])
