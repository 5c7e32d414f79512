"""Runs the Python and shell examples of the manual and of the last release, and checks the results.

The word after a block's language is its name, under which a results.txt holds what it must give.
Each block runs in a folder of its own. manual_inputs.py holds what it may assume.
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

for _module in ("rosbags", "mcap", "onnx", "onnxruntime", "rerun"):
    pytest.importorskip(_module)

from manual_inputs import free_names, write_files  # noqa: E402
from manual_results import describe_files, describe_value, matches, read_results  # noqa: E402

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", "CHANGELOG.md", "docs/*.md", "test/released/examples.md"]
RESULTS = read_results(ROOT / "test/released/results.txt", ROOT / "test/docs/results.txt")
BUILT_PROGRAM = ROOT / "build/bin/sightline"
#: By a part of their text. These are parsed all the same.
NOT_RUN = {
    "boxes.cuda()": "it needs torch and a GPU",
    "model.dense_head": "it needs OpenPCDet",
    "inference_detector": "it needs mmdetection3d",
    "--ray auto": "it needs a Ray cluster",
    "sightline ros ": "it needs ROS, and runs until it is stopped",
    "gpu-check/run": "it needs a GPU",
}
#: They build or install, and the names that they are given are checked instead.
BUILD_TOOLS = {"cc", "make", "cmake", "ctest", "pip", "python3", "source"}


class Example(NamedTuple):
    """A block of Python, or one shell command."""

    name: str
    page: Path
    line: int
    is_python: bool
    text: str

    def __str__(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"

    @property
    def words(self):
        """Without the variables that the command sets first."""
        words = shlex.split(self.text, comments=True)
        while words and re.match(r"\w+=", words[0]):
            del words[0]
        return words

    @property
    def calls_sightline(self):
        return Path(self.words[0]).name == "sightline"

    @property
    def is_excused(self):
        return any(part in self.text for part in NOT_RUN)


def examples_in(page):
    text = page.read_text()
    for block in re.finditer(r"^```(\w*) ?(\w*)\n(.*?)^```$", text, re.MULTILINE | re.DOTALL):
        language, name, code = block.groups()
        first = text.count("\n", 0, block.start(3)) + 1
        assert language not in ("py", "bash", "shell", "console"), f"{page}: write python or sh"
        if language == "python":
            yield Example(name, page, first, True, code)
        elif language == "sh":
            for command in re.finditer(r"^ *[^#\s](?:\\\n|.)*", code, re.MULTILINE):
                line = first + code.count("\n", 0, command.start())
                yield Example(name, page, line, False, command[0].replace("\\\n", ""))


EXAMPLES = [
    each for name in PAGES for page in sorted(ROOT.glob(name)) for each in examples_in(page)
]
RUN = [
    each for each in EXAMPLES if (each.is_python or each.calls_sightline) and not each.is_excused
]


def run_python(example, names):
    """Yields a description of each value that the block assigns, or leaves on a line.

    An expression's comment is its value, if that reads as an array or a list.
    """
    lines = example.text.splitlines()
    tree = ast.parse(example.text)
    comments = [lines[statement.end_lineno - 1].partition("  # ")[2] for statement in tree.body]
    ast.increment_lineno(tree, example.line - 1)
    for statement, comment in zip(tree.body, comments, strict=True):
        if isinstance(statement, ast.Expr):
            found = eval(compile(ast.Expression(statement.value), example.page, "eval"), names)
            if comment.startswith(("array(", "[")):
                stated = eval(comment, {"array": np.array})
                assert found == pytest.approx(stated, abs=1e-3), f"{example}: {comment}"
            yield from describe_value("_", found)
            continue
        exec(compile(ast.Module([statement], []), example.page, "exec"), names)
        if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
            yield from describe_value(statement.targets[0].id, names[statement.targets[0].id])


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


@pytest.mark.parametrize("name", sorted({each.name for each in RUN} | set(RESULTS)))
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
