"""What has been done so far, and telling the user."""

import sys
import time
from dataclasses import dataclass, field, fields
from datetime import timedelta
from pathlib import Path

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

    @staticmethod
    def of_failure(where: Path | str, error: BaseException | str, size: float) -> "Tally":
        cause = str(error).removeprefix(f"{where}: ") or type(error).__name__
        return Tally(failures=[f"{where}: {cause}"], size=size)

    def add(self, other: "Tally") -> None:
        self.failures += other.failures
        self.notes += other.notes
        for name in (each.name for each in fields(self) if each.name not in ("failures", "notes")):
            setattr(self, name, getattr(self, name) + getattr(other, name))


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
        for failure in total.failures:
            tell(f"failed: {failure}")
