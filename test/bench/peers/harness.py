"""Timing, tables and optional peers."""

import importlib
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from types import ModuleType

ROUNDS = 7
SECONDS_A_TURN = 0.04
#: A call slower than this is timed in fewer rounds.
SLOW_SECONDS = 0.5


def medians(calls: Mapping[str, Callable[[], object]]) -> dict[str, float]:
    """Seconds a call. The calls take turns, so that a change in the machine's load hits all."""
    samples: dict[str, list[float]] = {name: [] for name in calls}
    for round_number in range(ROUNDS):
        for name, call in calls.items():
            if round_number >= 3 and min(samples[name]) > SLOW_SECONDS:
                continue
            turn = []
            turn_end = time.perf_counter() + SECONDS_A_TURN
            while not turn or time.perf_counter() < turn_end:
                start = time.perf_counter()
                call()
                turn.append(time.perf_counter() - start)
            samples[name].append(statistics.median(turn))
    return {name: statistics.median(times) for name, times in samples.items()}


def duration(seconds: float) -> str:
    for unit, scale in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= 0.9995 * scale:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds / 1e-9:.3g} ns"


def ratio(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    print(f"\n## {title}\n")
    for row in cells:
        print("|", " | ".join(map(str.ljust, row, widths)), "|", flush=True)


def require(condition: object, what: str) -> None:
    if not condition:
        sys.exit(f"wrong answer: {what}")


def peer(name: str) -> ModuleType | None:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        print(f"{name} is left out: {error}", file=sys.stderr)
        return None


def test_data() -> Path | None:
    folder = os.environ.get("SIGHTLINE_TEST_DATA")
    return Path(folder) if folder else None
