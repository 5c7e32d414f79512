"""Runs the Python and shell examples of README.md and docs/, each page in a folder of its own.

A new example is run as soon as it is written. manual_inputs.py holds what examples may assume.
"""

import ast
import json
import os
import re
import shlex
import shutil
import subprocess
import sysconfig
from importlib.metadata import metadata
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

for _module in ("rosbags", "mcap", "onnx", "onnxruntime"):
    pytest.importorskip(_module)

from manual_inputs import names_for, write_files  # noqa: E402
from sightline._replay.command import parse  # noqa: E402

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
BUILT_PROGRAM = ROOT / "build/bin/sightline"
#: By page and a part of their text. These are parsed all the same.
NOT_RUN = {
    ("docs/python.md", "boxes.cuda()"): "it needs torch and a GPU",
    ("docs/replay.md", "--ray auto"): "it needs a Ray cluster",
    ("docs/cuda.md", "gpu-check/run"): "it needs a GPU",
}
#: They build or install, and the names that they are given are checked instead.
BUILD_TOOLS = {"make", "cmake", "ctest", "pip", "python3", "source"}


class Example(NamedTuple):
    """A block of Python, or one shell command."""

    page: str
    line: int
    is_python: bool
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"

    @property
    def words(self):
        """Without the variables that the command sets first."""
        words = shlex.split(self.text, comments=True)
        while words and re.match(r"\w+=", words[0]):
            del words[0]
        return words

    @property
    def calls_sightline(self):
        words = self.words
        return Path(words[0]).name == "sightline" or words[1:3] == ["-m", "sightline"]

    @property
    def is_excused(self):
        return any(page == self.page and part in self.text for page, part in NOT_RUN)


def examples_in(page):
    text = (ROOT / page).read_text()
    for block in re.finditer(r"^ *```(\w*)\n(.*?)^ *```$", text, re.MULTILINE | re.DOTALL):
        language, first = block[1], text.count("\n", 0, block.start(2)) + 1
        assert language not in ("py", "bash", "shell", "console"), f"{page}: write python or sh"
        if language == "python":
            yield Example(page, first, True, block[2])
        elif language == "sh":
            for command in re.finditer(r"^ *[^#\s](?:\\\n|.)*", block[2], re.MULTILINE):
                line = first + block[2].count("\n", 0, command.start())
                yield Example(page, line, False, command[0].replace("\\\n", ""))


EXAMPLES = [example for page in PAGES for example in examples_in(page)]
RUN = [
    each for each in EXAMPLES if (each.is_python or each.calls_sightline) and not each.is_excused
]


def run_python(example, names):
    """An expression's comment is its value, if that reads as an array or a list."""
    lines = example.text.splitlines()
    for statement in ast.parse(example.text).body:
        comment = lines[statement.end_lineno - 1].partition("  # ")[2]
        source = "\n" * (example.line + statement.lineno - 2)
        source += ast.get_source_segment(example.text, statement)
        if not (isinstance(statement, ast.Expr) and comment.startswith(("array(", "["))):
            exec(compile(source, ROOT / example.page, "exec"), names)
            continue
        found = eval(compile(source, ROOT / example.page, "eval"), names)
        stated = eval(comment, {"array": np.array})
        assert found == pytest.approx(stated, abs=1e-3), f"{example}: {comment}"


def run_shell(command, programs):
    path = os.pathsep.join(map(str, [programs, os.environ["PATH"]]))
    run = subprocess.run(
        ["bash", "-e", "-c", command], env=os.environ | {"PATH": path}, capture_output=True
    )
    return run.returncode, (run.stdout + run.stderr).decode()


@pytest.fixture
def points(street):
    return np.pad(street, [(0, 0), (0, 1)], constant_values=0.5)


@pytest.fixture
def installed():
    """The folder of the package's `sightline`, and of its `python`."""
    return Path(sysconfig.get_path("scripts"))


@pytest.fixture
def folder(tmp_path, configs, points, monkeypatch):
    write_files(tmp_path, configs, points)
    (tmp_path / "build").mkdir()
    (tmp_path / "build/bin").symlink_to(BUILT_PROGRAM.parent)
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize("page", sorted({example.page for example in RUN}))
def test_examples_run(page, folder, points, installed, monkeypatch):
    names = names_for(page, points, monkeypatch)
    for example in (each for each in RUN if each.page == page):
        if example.is_python:
            run_python(example, names)
            continue
        assert not any(word.startswith(("/", "~", "--ray")) for word in example.words), (
            f"{example} would leave its folder: use relative paths, or list it in NOT_RUN"
        )
        if "build/bin" in example.text and not BUILT_PROGRAM.exists():
            pytest.skip(f"{example} needs `make`")
        code, said = run_shell(example.text, installed)
        if "needs ONNX Runtime" in said and BUILT_PROGRAM.exists():
            code, said = run_shell(example.text, BUILT_PROGRAM.parent)
        if "needs ONNX Runtime" in said:
            pytest.skip(f"{example} needs `make onnxruntime all`")
        assert code == 0, f"{example}: {example.text}\n{said}"


def test_the_poses_of_the_nuscenes_script_serve_a_submission(
    folder, points, installed, monkeypatch
):
    names = names_for("docs/results.md", points, monkeypatch)
    run_python(next(each for each in RUN if "NuScenes(" in each.text), names)
    Path("000008.csv").write_text("x,y,z,dx,dy,dz,yaw,score,label\n12,5,-1,4,2,1.5,0,0.9,car\n")
    command = "sightline run configs/pillars_nuscenes_input.yaml 000008.csv --out out"
    command += " --poses poses.csv --format nuscenes"
    code, said = run_shell(command, installed)
    assert code == 0, said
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
        parse(words[words.index("replay") :])
    elif program in BUILD_TOOLS:
        check_build_command(words)
    elif program.startswith(("tools/", ".ci/")):
        assert os.access(ROOT / program, os.X_OK)
    else:
        assert example.is_excused, f"nothing checks {program}: see BUILD_TOOLS and NOT_RUN"


@pytest.mark.parametrize(("page", "part"), NOT_RUN)
def test_no_excuse_outlives_its_example(page, part):
    assert any(example.page == page and part in example.text for example in EXAMPLES)
