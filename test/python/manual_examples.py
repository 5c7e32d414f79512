"""The manual's Python and shell examples, and how a block of Python is run."""

import ast
import re
import shlex
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from manual_results import describe_value, read_results

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", "CHANGELOG.md", "docs/*.md", "test/released/examples.md"]
RESULTS = read_results(ROOT / "test/released/results.txt", ROOT / "test/docs/results.txt")
#: Their Python runs in the environment of `make test-torch`.
TORCH_PAGES = ("pytorch.md", "frameworks.md")
#: By a part of their text. These are parsed all the same.
NOT_RUN = {
    "boxes.cuda()": "it needs torch and a GPU",
    "model.dense_head": "it needs OpenPCDet",
    "inference_detector": "it needs mmdetection3d",
    "--ray auto": "it needs a Ray cluster",
    "sightline ros ": "it needs ROS, and runs until it is stopped",
    "gpu-check/run": "it needs a GPU",
}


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
NEED_TORCH = {each.name for each in RUN if each.is_python and each.page.name in TORCH_PAGES}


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
