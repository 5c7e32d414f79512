"""compat.install changes its process for good, so each test starts one."""

import os
import subprocess
import sys
import textwrap
from importlib.util import find_spec
from pathlib import Path

import pytest

from sightline import compat

RUNS = Path(__file__).with_name("framework_runs.py")


def run(*arguments, path=None, cwd=None):
    folders = [path, os.environ.get("PYTHONPATH")]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(str(f) for f in folders if f)}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text))


@pytest.fixture
def unbuilt(tmp_path):
    """A package that is laid out like an OpenPCDet checkout. It runs a script beside it."""
    write(
        tmp_path,
        {
            "pcdet/__init__.py": "from .version import __version__",
            "pcdet/ops/__init__.py": "",
            "pcdet/ops/bev_pool/__init__.py": "from . import bev_pool_ext",
            "pcdet/ops/iou3d_nms/iou3d_nms_utils.py": """
                from . import iou3d_nms_cuda
                def nms_gpu(*arguments): return iou3d_nms_cuda.nms_gpu(*arguments)
            """,
            "pcdet/ops/roiaware_pool3d/roiaware_pool3d_utils.py": """
                from . import roiaware_pool3d_cuda
                def pool(): return roiaware_pool3d_cuda.forward()
            """,
            "model.py": """
                from pcdet.ops.iou3d_nms.iou3d_nms_utils import nms_gpu
                def kept(): return nms_gpu([[0, 0, 0, 1, 1, 1, 0]] * 2, [1, 2], 0.5)[0].tolist()
                class Frames(list):
                    def __getitem__(self, index): return kept()
            """,
        },
    )

    def run_script(text):
        write(tmp_path, {"script.py": text})
        return run(tmp_path / "script.py")

    return run_script


def test_a_missing_operator_is_imported_and_raises_when_called(unbuilt):
    printed = unbuilt("""
        import sys
        from sightline import compat
        compat.install("openpcdet")
        compat.install("openpcdet")
        import model, pcdet.ops.bev_pool
        from pcdet.ops.roiaware_pool3d import roiaware_pool3d_utils
        print(model.kept(), "torch" in sys.modules)
        try:
            roiaware_pool3d_utils.pool()
        except NotImplementedError as error:
            print(error, isinstance(error.__cause__, ImportError))
    """)
    assert printed.startswith("[1] False\npcdet.ops.roiaware_pool3d.roiaware_pool3d_cuda.forward: ")
    assert printed.endswith("True\n")


def test_a_late_call_reaches_earlier_imports_and_leaves_what_was_built(unbuilt, tmp_path):
    write(
        tmp_path / "pcdet",
        {
            "version.py": "__version__ = '0.6.0'",
            "ops/iou3d_nms/iou3d_nms_cuda.py": "def nms_gpu(*_): raise RuntimeError('no GPU')",
            "ops/roiaware_pool3d/roiaware_pool3d_cuda.py": "def forward(): return 'built'",
        },
    )
    printed = unbuilt("""
        import model, pcdet
        from pcdet.ops.roiaware_pool3d.roiaware_pool3d_utils import pool
        from sightline import compat
        compat.install("openpcdet")
        print(model.kept(), pool(), pcdet.__version__)
    """)
    assert printed == "[1] built 0.6.0\n"


@pytest.mark.usefixtures("torch")
def test_workers_inherit_the_call_however_they_start(unbuilt):
    printed = unbuilt("""
        if __name__ == "__main__":
            from sightline import compat
            compat.install("openpcdet")
            import model
            from torch.utils.data import DataLoader
            for start in ("fork", "spawn", "forkserver"):
                frames = model.Frames([0])
                print(*DataLoader(frames, None, num_workers=1, multiprocessing_context=start))
    """)
    assert printed == "[1]\n" * 3


def test_what_cannot_be_served_is_refused(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="'mmdet3d', expected 'mmcv' or 'openpcdet'"):
        compat.install("mmdet3d")
    (tmp_path / "pcdet").mkdir()
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    monkeypatch.delitem(sys.modules, "mmcv", raising=False)
    with pytest.raises(ModuleNotFoundError, match="no package pcdet,"):
        compat.install("openpcdet")
    with pytest.raises(ModuleNotFoundError, match="no package mmcv or pcdet,"):
        compat.install()


def test_mmcv_1_is_refused(unbuilt, tmp_path):
    write(tmp_path, {"mmcv/__init__.py": "__version__ = '1.4.0'"})
    with pytest.raises(AssertionError, match=r"NotImplementedError: .* is 1\.4\.0, expected 2"):
        unbuilt("from sightline import compat; compat.install('mmcv')")


@pytest.mark.usefixtures("mmcv_ops")
def test_mmdetection3d_without_an_extension_gives_the_boxes_that_it_gives_with_one(torch, tmp_path):
    lite = Path(os.environ.get("SIGHTLINE_MMCV_LITE", f"{sys.prefix}/mmcv-lite"))
    if not (os.environ.get("SIGHTLINE_REQUIRE_TORCH") or (lite.is_dir() and find_spec("mmdet3d"))):
        pytest.skip("needs the environment of make test-torch")
    run(RUNS, "mmdet3d_lite", tmp_path / "ours.pt", path=lite)
    run(RUNS, "mmdet3d_full", tmp_path / "theirs.pt")
    ours, theirs = (torch.load(tmp_path / name) for name in ("ours.pt", "theirs.pt"))
    for found, expected in zip(ours, theirs, strict=True):
        assert len(found["boxes"]) > 20
        assert found["overlaps"].any()
        torch.testing.assert_close(found.pop("overlaps"), expected.pop("overlaps"))
        torch.testing.assert_close(found, expected, rtol=0, atol=0)


def test_openpcdet_itself():
    if "SIGHTLINE_OPENPCDET" not in os.environ:
        pytest.skip("SIGHTLINE_OPENPCDET does not name a checkout of OpenPCDet")
    checkout = Path(os.environ["SIGHTLINE_OPENPCDET"]).resolve()
    run(RUNS, "openpcdet", path=checkout, cwd=checkout / "tools")
