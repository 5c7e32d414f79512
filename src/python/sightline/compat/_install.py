"""Puts compat's functions in place of a framework's own, for the process and its workers."""

import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec
from types import ModuleType

from sightline._kinds import Duck
from sightline.compat import _extensions, mmcv, openpcdet
from sightline.compat._missing import MissingExtension

_MMCV_BUILD_FACTS = ("get_compiler_version", "get_compiling_cuda_version")
#: In pcdet.ops. Importing any model imports them all.
_OPENPCDET_EXTENSIONS = (
    "bev_pool.bev_pool_ext",
    "ingroup_inds.ingroup_inds_cuda",
    "iou3d_nms.iou3d_nms_cuda",
    "pointnet2.pointnet2_batch.pointnet2_batch_cuda",
    "pointnet2.pointnet2_stack.pointnet2_stack_cuda",
    "roiaware_pool3d.roiaware_pool3d_cuda",
    "roipoint_pool3d.roipoint_pool3d_cuda",
)


def _load_extension(name: str) -> Duck:
    """The compiled module, or a stand-in if it was not built or cannot be loaded here."""
    try:
        return import_module(name)
    except ImportError as error:
        stand_in = sys.modules[name] = MissingExtension(name, error)
    package, _, attribute = name.rpartition(".")
    if package in sys.modules:
        setattr(sys.modules[package], attribute, stand_in)
    return stand_in


def _replace(theirs: ModuleType, ours: ModuleType, names: Iterable[str]) -> None:
    """Also in each module that has already imported one of the functions."""
    pairs = [
        (getattr(theirs, name), getattr(ours, name)) for name in names if hasattr(theirs, name)
    ]
    replacements = {id(old): new for old, new in pairs if old is not new}
    for module in list(sys.modules.values()):
        if issubclass(type(module), ModuleType):
            # Plain vars() would make a lazily loaded module run.
            variables = object.__getattribute__(module, "__dict__")
            for name, value in list(variables.items()):
                if id(value) in replacements:
                    variables[name] = replacements[id(value)]


def _install_mmcv() -> None:
    version = import_module("mmcv").__version__
    if version.partition(".")[0] != "2":
        raise NotImplementedError(
            f"install: mmcv's version is {version}, expected 2, whose conventions compat follows"
        )
    extension = _load_extension("mmcv._ext")
    if isinstance(extension, MissingExtension):  # For mmcv's collect_env, which works without one.
        vars(extension).update(dict.fromkeys(_MMCV_BUILD_FACTS, lambda: "n/a"))
    # mmdetection3d's own voxelization layer calls these two.
    extension.hard_voxelize_forward = _extensions.hard_voxelize_forward
    extension.dynamic_voxelize_forward = _extensions.dynamic_voxelize_forward
    # The wrapper of nms stays, since it takes the keys of older configs too.
    extension.nms = _extensions.nms
    _replace(import_module("mmcv.ops"), mmcv, set(mmcv.__all__) - {"nms"})


def _supply_openpcdet_version() -> None:
    """A checkout cannot be imported without the version.py that its CUDA build writes."""
    package = find_spec("pcdet")
    folders = list(package.submodule_search_locations or ()) if package else []
    if PathFinder.find_spec("pcdet.version", folders) is None:
        version: Duck = sys.modules.setdefault("pcdet.version", ModuleType("pcdet.version"))
        version.__version__ = "0.0.0"


def _install_openpcdet() -> None:
    _supply_openpcdet_version()
    import_module("pcdet.ops")
    loaded = {name: _load_extension(f"pcdet.ops.{name}") for name in _OPENPCDET_EXTENSIONS}
    # TransFusion's assigner calls this one.
    loaded["iou3d_nms.iou3d_nms_cuda"].boxes_overlap_bev_gpu = _extensions.boxes_overlap_bev_gpu
    # The wrappers themselves make CUDA tensors, so they must go too.
    for wrappers in ("iou3d_nms.iou3d_nms_utils", "roiaware_pool3d.roiaware_pool3d_utils"):
        _replace(import_module(f"pcdet.ops.{wrappers}"), openpcdet, openpcdet.__all__)


#: By framework: its package, and the function that serves it.
_FRAMEWORKS = {"mmcv": ("mmcv", _install_mmcv), "openpcdet": ("pcdet", _install_openpcdet)}


def _is_package(name: str) -> bool:
    """A mere folder of that name, such as a checkout, has a spec too."""
    spec = find_spec(name)
    return spec is not None and spec.origin is not None


class _Inherited:
    """Installs a framework's operators in the process that unpickles it."""

    def __init__(self, framework: str) -> None:
        self.framework = framework

    def __reduce__(self) -> tuple[Callable[[str], "_Inherited"], tuple[str]]:
        return _install, (self.framework,)


def _install(framework: str) -> _Inherited:
    from multiprocessing import current_process

    _FRAMEWORKS[framework][1]()
    # A spawned worker gets its parent's _config, and unpickles it before its own arguments.
    process: Duck = current_process()
    inherited = process._config[f"sightline.compat.{framework}"] = _Inherited(framework)
    return inherited


def install(*frameworks: str) -> None:
    """Puts Sightline's operators in place of a framework's compiled ones.

    Call it before importing mmdetection3d or OpenPCDet, which cannot be imported without their
    extensions. It holds for this process, and for those that `multiprocessing` or a DataLoader
    starts from it. Calling it again is harmless. An operator that Sightline lacks stays the
    framework's, and raises NotImplementedError when called if its extension is missing.

    Args:
        frameworks: "mmcv", which also serves mmdetection3d, or "openpcdet". With none, it serves
            whichever of the two can be found.
    """
    for name in frameworks:
        if name not in _FRAMEWORKS:
            raise ValueError(f"install: framework is {name!r}, expected 'mmcv' or 'openpcdet'")
    found = [name for name, (package, _) in _FRAMEWORKS.items() if _is_package(package)]
    absent = [name for name in frameworks or _FRAMEWORKS if name not in found]
    if absent and (frameworks or not found):
        packages = " or ".join(_FRAMEWORKS[name][0] for name in absent)
        raise ModuleNotFoundError(
            f"install: there is no package {packages}, expected it installed or on sys.path"
        )
    for name in frameworks or found:
        _install(name)
