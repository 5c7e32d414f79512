"""Runs the manual's examples that need PyTorch 2 or mmcv. They may assume no names or files."""

import pytest

from manual_examples import NEED_TORCH, RESULTS, RUN, run_python
from manual_results import matches


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("example", [each for each in RUN if each.name in NEED_TORCH], ids=str)
def test_example_gives_its_recorded_results(example, torch2, mmcv_ops, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found, recorded = list(run_python(example, {})), RESULTS.get(example.name, [])
    assert found, f"{example} gives no result"
    assert matches(recorded, found), "\n".join(["recorded:", *recorded, "found:", *found])
