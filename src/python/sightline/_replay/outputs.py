"""The output folder: the stored config, result files, and what counts as finished."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import unified_diff
from pathlib import Path
from uuid import uuid4

from sightline import _core
from sightline._replay.plan import STORED_CONFIG, Job, ReplayError, Settings
from sightline._results import Detections

#: The names of the library's own unfinished files, too.
_DRAFTS = ".sightline-*.tmp"


def _record(settings: Settings) -> bytes:
    """The resolved config, under the options that also decide what is written."""
    options = {
        "--format": settings.format,
        "--model-dir": settings.model_dir,
        "--topic": settings.topic,
        "--world-frame": settings.world_frame,
        "--bag-storage": settings.bag_storage,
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
            f"{path}: the config or options have changed, so --resume would mix results; undo "
            "that, leave out --resume, or choose another --out\n" + "\n".join(changes[:20])
        )


def is_finished(path: Path, job: Job, settings: Settings) -> bool:
    """Whether --resume keeps it. What is older than the stored config or the input is stale."""
    if not (settings.resume and path.is_file()):
        return False
    sources = (settings.out / STORED_CONFIG, job.input)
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
