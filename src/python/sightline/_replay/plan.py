"""What a replay will do, decided and checked before any work."""

import json
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from sightline._pose import Pose

BAG_SUFFIXES = (".bag", ".mcap", ".db3")
CLOUD_SUFFIXES = (".pcd.bin", ".bin", ".pcd", ".ply", ".npy")
STORED_CONFIG = "sightline-config.yaml"
#: In a bag's output folder: the written bag, and in that the file which says that it is ours.
WRITTEN_BAG = "bag"
BAG_MARK = ".sightline-bag"
_BAG_FILES = {"metadata.yaml", "bag.mcap", "bag.db3"}
#: SQLite makes these beside a database that is only read.
_SIDE_FILES = ("-shm", "-wal")
_EXPECTED = (
    f"a bag ({', '.join(BAG_SUFFIXES)}, or a folder with metadata.yaml) "
    f"or a cloud ({', '.join(CLOUD_SUFFIXES)})"
)


class ReplayError(Exception):
    """The whole run cannot go on."""


@dataclass(frozen=True)
class Config:
    """A config file with its overrides, and what the replay must know of it."""

    path: Path
    overrides: tuple[str, ...]
    #: As resolved YAML.
    text: bytes
    values_per_point: int
    past_sweeps: int
    model_from_sensor: tuple[tuple[float, ...], tuple[float, ...]]
    backend: str
    threads: int

    @property
    def moves_points(self) -> bool:
        return self.model_from_sensor != (Pose().translation, Pose().rotation_wxyz)


@dataclass(frozen=True)
class Settings:
    """All that a worker needs. Paths are absolute."""

    config: Config
    out: Path
    format: str
    backend: str | None
    model_dir: Path | None
    topic: str | None
    world_frame: str | None
    #: The storage of the bags to write, or None.
    bag_storage: str | None
    resume: bool


@dataclass(frozen=True)
class Job:
    input: Path
    #: A cloud's result file, or a bag's folder of them.
    output: Path
    is_bag: bool
    #: The input's bytes, which stand for its share of the work.
    size: int
    #: A line for each of the input's files: its path, size and modification time.
    source: bytes


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise ReplayError(
                f"{purpose} needs the {module} package: pip install 'sightline3d[{extra}]'"
            )


def _suffix(path: Path) -> str | None:
    name = path.name.lower()
    return next((end for end in BAG_SUFFIXES + CLOUD_SUFFIXES if name.endswith(end)), None)


def _is_input(path: Path) -> bool:
    return (path / "metadata.yaml").is_file() if path.is_dir() else _suffix(path) is not None


def _expand(given: Path, notes: list[str]) -> list[Path]:
    if given.name == "metadata.yaml":
        given = given.parent
    if _is_input(given):
        return [given]
    if not given.is_dir():
        cause = f"the extension is {given.suffix!r}" if given.exists() else "it does not exist"
        raise ReplayError(f"{given}: {cause}, expected {_EXPECTED}")
    entries = sorted(given.iterdir())
    taken = [entry for entry in entries if not entry.name.startswith(".") and _is_input(entry)]
    if not taken:
        raise ReplayError(f"{given}: nothing directly in the folder is {_EXPECTED}")
    if skipped := sorted(entry.name for entry in set(entries) - set(taken)):
        more = f" and {len(skipped) - 5} more" if len(skipped) > 5 else ""
        notes.append(
            f"{given}: skipping {', '.join(skipped[:5])}{more} (hidden, or no bag or cloud)"
        )
    return taken


def _content(folder: Path) -> list[Path]:
    """What a bag's folder holds, but for what its readers and file managers leave there."""
    return sorted(
        entry
        for entry in folder.iterdir()
        if not (entry.is_file() and (entry.name[0] == "." or entry.name.endswith(_SIDE_FILES)))
    )


def is_written_bag(folder: Path) -> bool:
    """Whether --write-bag wrote it, and nothing has been added to it."""
    return (folder / BAG_MARK).is_file() and {each.name for each in _content(folder)} <= _BAG_FILES


def _job(path: Path, settings: Settings) -> Job:
    files = _content(path) if path.is_dir() else [path]
    facts = [(str(file.resolve()), file.stat()) for file in files if file.is_file()]
    size = sum(stat.st_size for _, stat in facts) + 1
    lines = (json.dumps([name, stat.st_size, stat.st_mtime_ns]) + "\n" for name, stat in facts)
    source = "".join(lines).encode()
    if path.is_dir():
        return Job(path, settings.out / path.name, True, size, source)
    suffix = _suffix(path) or ""
    name = path.name[: -len(suffix)] or path.name
    is_bag = suffix in BAG_SUFFIXES
    output = settings.out / (name if is_bag else f"{name}.{settings.format}")
    return Job(path, output, is_bag, size, source)


def _check_outputs(jobs: list[Job], settings: Settings) -> None:
    inputs = {path.resolve() for path in (settings.config.path, *(job.input for job in jobs))}
    taken = inputs | {folder for path in inputs for folder in path.parents}
    stored = settings.out / STORED_CONFIG
    for output in (stored, *(job.output for job in jobs)):
        if output.resolve() in taken:
            raise ReplayError(f"{output}: this output is or holds an input; choose another --out")
    sources = {stored: settings.config.path}
    for job in jobs:
        if job.output in sources:
            raise ReplayError(
                f"{sources[job.output]} and {job.input} would both be written to {job.output}; "
                "rename one, or replay them into separate folders"
            )
        sources[job.output] = job.input
        bag = job.output / WRITTEN_BAG
        if job.is_bag and settings.bag_storage and bag.exists() and not is_written_bag(bag):
            raise ReplayError(
                f"{bag}: --write-bag would replace it, but did not write all of it; move it, or "
                "choose another --out"
            )


def plan_jobs(inputs: list[Path], settings: Settings) -> tuple[list[Job], list[str]]:
    """One job for each bag and cloud file, and notes on what folders hold besides."""
    notes: list[str] = []
    jobs = [_job(path, settings) for given in inputs for path in _expand(given, notes)]
    _check_outputs(jobs, settings)
    if any(job.is_bag for job in jobs):
        require_extra("bags", "Reading a bag", "rosbags", "mcap")
    cloud = next((job.input for job in jobs if not job.is_bag), None)
    if cloud and settings.config.past_sweeps:
        raise ReplayError(
            f"{cloud}: a cloud file has no pose, which preprocess.past_sweeps needs; use "
            "`sightline run --poses`, or --set preprocess.past_sweeps=0"
        )
    if cloud and settings.bag_storage:
        notes.append("--write-bag applies to bags only, since a cloud file has no stamp")
    return jobs, notes
