"""Runs the Python and shell examples of the manual and of the last release, and checks the results.

The word after a block's language is its name, under which a results.txt holds what it must give.
Each block runs in a folder of its own. manual_inputs.py holds what it may assume.
"""

import json
import os
import re
import shutil
import subprocess
import sysconfig
from importlib.metadata import metadata
from pathlib import Path

import numpy as np
import pytest

for _module in ("rosbags", "mcap", "onnx", "onnxruntime", "rerun"):
    pytest.importorskip(_module)

from manual_examples import (  # noqa: E402
    EXAMPLES,
    NEED_TORCH,
    NOT_RUN,
    RESULTS,
    ROOT,
    RUN,
    run_python,
)
from manual_inputs import free_names, write_files  # noqa: E402
from manual_results import describe_files, matches  # noqa: E402

BUILT_PROGRAM = ROOT / "build/bin/sightline"
#: They build or install, and the names that they are given are checked instead.
BUILD_TOOLS = {"cc", "make", "cmake", "ctest", "pip", "python3", "source"}


def run_shell(command):
    """The standard output of a command that must succeed. `sightline` is the package's."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    run = subprocess.run(
        ["bash", "-e", "-c", command],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    if "build/bin" in command and "needs ONNX Runtime" in run.stderr:
        pytest.skip(f"{command} needs `make onnxruntime all`")
    assert run.returncode == 0, f"{command}\n{run.stderr}"
    return run.stdout


def run_command(example):
    """Yields the lines that it prints."""
    words = example.words
    assert not any(word.startswith(("/", "~", "--ray")) for word in words), (
        f"{example} would leave its folder: use relative paths, or list it in NOT_RUN"
    )
    if "build/bin" in example.text and not BUILT_PROGRAM.exists():
        pytest.skip(f"{example} needs `make`")
    yield "$ " + " ".join(words)
    yield from run_shell(example.text).splitlines()


def dated_files():
    return {(path, path.stat().st_mtime_ns) for path in Path().rglob("*") if not path.is_symlink()}


def outcome_of(name, names):
    """What the block gives, prints and writes, as lines of text."""
    outcome = []
    for example in (each for each in RUN if each.name == name):
        # Commands that name one --out folder are alternatives, since a folder holds one run.
        if out := re.search(r"--out (\S+)", example.text):
            shutil.rmtree(out[1], ignore_errors=True)
        before = dated_files()
        outcome += run_python(example, names) if example.is_python else run_command(example)
        outcome += describe_files(path for path, _ in dated_files() - before)
    return outcome


@pytest.fixture
def points(street):
    return np.pad(street, [(0, 0), (0, 1)], constant_values=0.5)


@pytest.fixture
def names(tmp_path, configs, points, monkeypatch):
    """The examples' free names, with their files in the working folder."""
    write_files(tmp_path, configs, points)
    (tmp_path / "build").mkdir()
    (tmp_path / "build/bin").symlink_to(BUILT_PROGRAM.parent)
    monkeypatch.chdir(tmp_path)
    yield free_names(points, monkeypatch)
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize("name", sorted(({each.name for each in RUN} | set(RESULTS)) - NEED_TORCH))
def test_example_gives_its_recorded_results(name, names):
    assert name, f"write a name after the language of {[str(e) for e in RUN if not e.name]}"
    found, recorded = outcome_of(name, names), RESULTS.get(name, [])
    assert found, f"no example named {name} gives a result"
    assert matches(recorded, found), "\n".join(["recorded:", *recorded, "found:", *found])


def test_the_poses_of_the_nuscenes_script_serve_a_submission(names):
    outcome_of("NuScenesPoses", names)
    Path("000008.csv").write_text("x,y,z,dx,dy,dz,yaw,score,label\n12,5,-1,4,2,1.5,0,0.9,car\n")
    command = "sightline run configs/pillars_nuscenes_input.yaml 000008.csv --out out"
    command += " --poses poses.csv --format nuscenes"
    run_shell(command)
    (car,) = json.loads(Path("out/submission.json").read_text())["results"]["a1"]
    assert car["translation"] == pytest.approx([413, 1105, 1])


def text_of(*patterns):
    return "\n".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern))


def check_build_command(words):
    command = " ".join(words)
    if words[0] == "make":
        targets = re.findall(r"^([\w-]+):", text_of("Makefile"), re.MULTILINE)
        assert {word for word in words[1:] if re.fullmatch(r"\w[\w-]*", word)} <= set(targets)
    for preset in re.findall(r"--preset[ =](\S+)", command):
        assert f'"name": "{preset}"' in text_of("CMakePresets.json")
    for option in re.findall(r"(?:-D|define\.)(SIGHTLINE_\w+)", command):
        sources = text_of("CMakeLists.txt", "cmake/*", "src/*/CMakeLists.txt")
        assert re.search(rf"\b{option}\b", sources)
    for extras in re.findall(r"\[([\w,]+)\]", command):
        assert set(extras.split(",")) <= set(metadata("sightline3d").get_all("Provides-Extra"))


@pytest.mark.parametrize("example", [each for each in EXAMPLES if each not in RUN], ids=str)
def test_other_examples_name_what_exists(example):
    if example.is_python:
        compile(example.text, str(example), "exec")
        return
    subprocess.run(["bash", "-n", "-c", example.text], check=True)
    program, *_ = words = example.words
    if example.calls_sightline:
        options = re.findall(r"--[\w-]+", run_shell(f"sightline {words[1]} --help"))
        assert {word for word in words if word.startswith("--")} <= set(options)
    elif program in BUILD_TOOLS:
        check_build_command(words)
    elif program.startswith(("tools/", ".ci/")):
        assert os.access(ROOT / program, os.X_OK)
    else:
        assert example.is_excused, f"nothing checks {program}: see BUILD_TOOLS and NOT_RUN"


@pytest.mark.parametrize("part", NOT_RUN)
def test_no_excuse_outlives_its_example(part):
    assert any(part in example.text for example in EXAMPLES)


@pytest.mark.parametrize(
    ("found", "fits"),
    [
        (["a 1.0001", "x", "y", "b"], True),
        (["a 1", "b"], True),
        (["a 1.01", "b"], False),
        (["c 1", "b"], False),
        (["a 1", "b", "b2"], False),
        (["a 1"], False),
    ],
)
def test_recorded_results_allow_only_rounding_and_stated_gaps(found, fits):
    assert matches(["a 1", "...", "b"], found) == fits
