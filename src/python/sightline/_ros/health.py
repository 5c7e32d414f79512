"""What the node counts and times, for its diagnostics."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from statistics import median
from typing import NamedTuple

#: As in diagnostic_msgs/DiagnosticStatus.
OK, WARN, ERROR = 0, 1, 2

RECEIVED, BAD = "clouds received", "bad clouds"
PUBLISHED, STALE, FAILED = "frames published", "stale frames", "failed frames"


class Report(NamedTuple):
    level: int
    message: str
    values: dict[str, str]


class Health:
    """Counts run from the start, and the rest from the last report. Any thread may call it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._totals = Counter(dict.fromkeys((RECEIVED, BAD, PUBLISHED, STALE, FAILED), 0))
        self._recent: Counter[str] = Counter()
        self._seconds: defaultdict[str, list[float]] = defaultdict(list)
        #: The latest of each count's.
        self._problems: dict[str, str] = {}

    def count(self, name: str, problem: object = None) -> None:
        with self._lock:
            self._recent[name] += 1
            if problem is not None:
                self._problems[name] = str(problem) or type(problem).__name__

    def count_stale(self) -> None:
        self.count(STALE, "frames come faster than they are processed")

    def count_published(self, seconds: Mapping[str, float], dropped: Mapping[str, int]) -> None:
        with self._lock:
            self._recent[PUBLISHED] += 1
            self._recent.update({f"dropped {cause}": n for cause, n in dropped.items() if n})
            for name, value in seconds.items():
                self._seconds[name].append(value)

    def report(self, if_silent: Callable[[], str], warnings: list[str]) -> Report:
        """`if_silent` gives the message if no cloud has come."""
        with self._lock:
            recent, self._recent = self._recent, Counter()
            seconds, self._seconds = self._seconds, defaultdict(list)
            problems, self._problems = self._problems, {}
            self._totals.update(recent)
            values = {name: str(total) for name, total in self._totals.items()}
        for name, each in seconds.items():
            values[f"{name} median ms"] = f"{median(each) * 1e3:.3f}"
            values[f"{name} max ms"] = f"{max(each) * 1e3:.3f}"
        parts = [f"{name}: {problem}" for name, problem in problems.items()]
        if not recent[PUBLISHED]:
            parts = parts or ["no frame was finished" if recent[RECEIVED] else if_silent()]
            return Report(ERROR, "; ".join(parts + warnings), values)
        parts += warnings
        return Report(WARN if parts else OK, "; ".join(parts) or "running", values)
