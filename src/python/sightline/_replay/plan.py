"""What a replay will do, decided and checked before any work."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from sightline._pose import Pose

BAG_SUFFIXES = (".bag", ".mcap", ".db3")
CLOUD_SUFFIXES = (".pcd.bin", ".bin", ".pcd", ".ply", ".npy")
STORED_CONFIG = "sightline-config.yaml"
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


def _job(path: Path, settings: Settings) -> Job:
    if path.is_dir():
        size = sum(entry.stat().st_size for entry in path.iterdir() if entry.is_file())
        return Job(path, settings.out / path.name, True, size + 1)
    suffix = _suffix(path) or ""
    name = path.name[: -len(suffix)] or path.name
    is_bag = suffix in BAG_SUFFIXES
    output = settings.out / (name if is_bag else f"{name}.{settings.format}")
    return Job(path, output, is_bag, (path.stat().st_size if path.exists() else 0) + 1)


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
