"""What has been done so far, and telling the user."""

import sys
import time
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import accumulate
from pathlib import Path

from sightline._results import Detections

#: What the library raises for one frame.
FRAME_ERRORS = (ValueError, OSError, RuntimeError, MemoryError)


@dataclass
class Tally:
    frames: int = 0
    boxes: int = 0
    #: Frames that an earlier run had finished.
    resumed: int = 0
    failures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: The input bytes that were worked through, and those that were skipped.
    size: float = 0
    resumed_size: float = 0
    #: How often each stage took how many seconds. Three digits keep it small on any length of run.
    times: dict[str, Counter[float]] = field(default_factory=dict)

    @staticmethod
    def of_frame(detections: Detections, notes: list[str], size: float) -> "Tally":
        times = {
            stage: Counter([float(f"{seconds:.3g}")])
            for stage, seconds in detections.stage_times.items()
        }
        return Tally(frames=1, boxes=len(detections), notes=notes, size=size, times=times)

    @staticmethod
    def of_failure(where: Path | str, error: BaseException | str, size: float) -> "Tally":
        cause = str(error).removeprefix(f"{where}: ") or type(error).__name__
        return Tally(failures=[f"{where}: {cause}"], size=size)

    def add(self, other: "Tally") -> None:
        self.frames += other.frames
        self.boxes += other.boxes
        self.resumed += other.resumed
        self.failures += other.failures
        self.notes += other.notes
        self.size += other.size
        self.resumed_size += other.resumed_size
        for stage, counts in other.times.items():
            self.times.setdefault(stage, Counter()).update(counts)

    def percentile(self, stage: str, percent: int) -> float:
        """The least of the stage's times that `percent` of them do not exceed."""
        counts = self.times[stage]
        times = sorted(counts)
        seen = list(accumulate(counts[seconds] for seconds in times))
        return times[bisect_left(seen, seen[-1] * percent / 100)]


def tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _counted(count: int, one: str, many: str) -> str:
    return f"{count} {one if count == 1 else many}"


class Progress:
    """One redrawn line on a terminal, and a line for each tenth of the work in a log."""

    def __init__(self, size: int) -> None:
        self.total = Tally()
        self._size = size
        self._on_terminal = sys.stderr.isatty()
        self._start = time.monotonic()
        self._shown = 0

    def add(self, tally: Tally) -> None:
        total = self.total
        total.add(tally)
        for note in tally.notes:
            self._clear_line()
            tell(note)
        seconds = time.monotonic() - self._start
        done = min((total.size + total.resumed_size) / self._size, 1)
        step = int(seconds * 10 if self._on_terminal else done * 10)
        if step == self._shown or not total.frames:
            return
        self._shown = step
        left = timedelta(seconds=round(seconds * (1 - done) * self._size / total.size))
        frames = _counted(total.frames, "frame", "frames")
        line = f"{done:4.0%}  {frames}, {total.frames / seconds:.1f} a second, {left} left"
        if self._on_terminal:
            print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)
        else:
            tell(line)

    def _clear_line(self) -> None:
        if self._on_terminal:
            print("\r\x1b[K", end="", file=sys.stderr)

    def summarize(self, out: Path) -> None:
        total, seconds = self.total, time.monotonic() - self._start
        self._clear_line()
        resumed = f", and {total.resumed} finished before" if total.resumed else ""
        if total.frames or total.resumed:
            frames = _counted(total.frames, "frame", "frames")
            boxes = _counted(total.boxes, "box", "boxes")
            tell(f"{frames} with {boxes} in {seconds:.1f} s{resumed}: {out}")
        if total.times:
            tell(f"{'Time per frame':<17}{'p50':>11} {'p99':>11}")
        for stage in total.times:
            median, slow = (1e3 * total.percentile(stage, percent) for percent in (50, 99))
            tell(f"  {stage:<15}{median:8g} ms {slow:8g} ms")
        for failure in total.failures:
            tell(f"failed: {failure}")
