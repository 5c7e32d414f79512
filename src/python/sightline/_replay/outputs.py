"""The output folder: the stored config, result files, and what counts as finished."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import unified_diff
from pathlib import Path
from uuid import uuid4

from sightline import _core
from sightline._head_tensors import adapt_tensor
from sightline._replay.plan import STORED_CONFIG, Job, ReplayError, Settings
from sightline._results import Detections

#: The names of the library's own unfinished files, too.
_DRAFTS = ".sightline-*.tmp"


def _model_digests(settings: Settings) -> dict[str, str]:
    config = settings.config
    # The host that starts a cluster's work may lack the config's device.
    overrides = [*config.overrides, "runtime.backend=cpu"]
    network = _core.Pipeline(config.path, overrides, adapt_tensor).network_settings()
    if network is None:
        return {}
    folder = Path(settings.model_dir or network["model_dir"])
    return {
        f"network.{part} sha256": hashlib.sha256((folder / network[part]).read_bytes()).hexdigest()
        for part in ("encoder", "backbone")
    }


def _record(settings: Settings) -> bytes:
    """The resolved config, under the options and models that also decide what is written."""
    options = {
        "--format": settings.format,
        "--model-dir": settings.model_dir,
        "--topic": settings.topic,
        "--world-frame": settings.world_frame,
        "--bag-storage": settings.bag_storage,
        **_model_digests(settings),
    }
    lines = [f"# {name} {json.dumps(str(value))}\n" for name, value in options.items() if value]
    return "".join(lines).encode() + settings.config.text


def store_config(settings: Settings) -> None:
    """Makes the folder. To resume, a config that is stored there must be the same."""
    path, record = settings.out / STORED_CONFIG, _record(settings)
    if not (settings.resume and path.exists()):
        settings.out.mkdir(parents=True, exist_ok=True)
        _core.write_file(path, record)
    elif (stored := path.read_bytes()) != record:
        before, now = (text.decode(errors="replace").splitlines() for text in (stored, record))
        changes = [line for line in unified_diff(before, now, n=0) if line[0] != "@"][2:]
        raise ReplayError(
            f"{path}: the config, options or model have changed, so --resume would mix results; "
            "undo that, leave out --resume, or choose another --out\n" + "\n".join(changes[:20])
        )


def source_file(job: Job) -> Path:
    """It says which input the output came from. Its name is that of no input and no result."""
    if job.is_bag:
        return job.output / ".sightline-source"
    return job.output.with_name(f".{job.output.name}.source")


def _source(job: Job, settings: Settings) -> bytes:
    return job.source + f"{json.dumps(settings.topic)}\n".encode() if job.is_bag else job.source


def store_source(job: Job, settings: Settings) -> None:
    """Follows a cloud's result. It precedes a bag's, so that a part of them can be resumed."""
    _core.write_file(source_file(job), _source(job, settings))


def has_same_source(job: Job, settings: Settings) -> bool:
    path = source_file(job)
    return path.is_file() and path.read_bytes() == _source(job, settings)


def is_finished(path: Path, job: Job, settings: Settings) -> bool:
    """Whether --resume keeps it: it must come from this input, and be no older than the config."""
    if not (settings.resume and path.is_file() and has_same_source(job, settings)):
        return False
    sources = [settings.out / STORED_CONFIG, job.input]
    if job.is_bag:
        sources.append(source_file(job))
    written = path.stat().st_mtime_ns
    return all(each.exists() and each.stat().st_mtime_ns <= written for each in sources)


def write_result(
    path: Path,
    detections: Detections,
    classes: list[str],
    stamp_ns: int | None = None,
    frame_id: str = "",
) -> None:
    """A .csv or .json file, whole or not at all."""
    extras = [(key, values.tolist()) for key, values in detections.extras.items()]
    columns = (
        detections.boxes.tolist(),
        detections.scores.tolist(),
        detections.labels.tolist(),
        extras,
    )
    if path.suffix == ".json":
        _core.write_json(path, columns, classes, path.stem, stamp_ns, frame_id)
    else:
        _core.write_csv(path, columns, classes)


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """A hidden folder to write in. What has not been moved out of it by the end is removed."""
    folder = parent / _DRAFTS.replace("*", uuid4().hex)
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def remove_drafts(folder: Path) -> None:
    """Those that a killed process left."""
    for draft in folder.glob(_DRAFTS):
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        else:
            draft.unlink(missing_ok=True)
