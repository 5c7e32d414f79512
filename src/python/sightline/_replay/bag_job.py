"""A bag's clouds through a Pipeline, one at a time."""

import csv
import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from sightline._pipeline import Pipeline
from sightline._pose import Pose
from sightline._replay.bag_writer import BagWriter, write_bag
from sightline._replay.bags import POINT_CLOUD, Bag, BagError, Message, Topic, open_bag, stamp_ns
from sightline._replay.outputs import (
    draft_folder,
    has_same_source,
    is_finished,
    remove_drafts,
    source_file,
    store_source,
    write_result,
)
from sightline._replay.plan import BAG_MARK, WRITTEN_BAG, Job, Settings, is_written_bag
from sightline._replay.point_cloud2 import records_of
from sightline._replay.range_check import RangeCheck
from sightline._replay.tally import FRAME_ERRORS, Tally
from sightline._replay.transforms import Transforms
from sightline.convert import inverse

_INDEX = "frames.tsv"
_FRAME = re.compile(r"\d{6,}\.(csv|json)")


def replay_bag(
    job: Job, pipeline: Pipeline, settings: Settings, check: RangeCheck
) -> Iterator[Tally]:
    left = float(job.size)
    try:
        if finished := _finished_frames(job, settings):
            yield Tally(resumed=finished, resumed_size=job.size)
            return
        with open_bag(job.input) as bag:
            replay = _Replay(job, pipeline, settings, check)
            for tally in replay.run(bag, bag.cloud_topic(settings.topic)):
                left -= tally.size + tally.resumed_size
                yield tally
    except (BagError, *FRAME_ERRORS) as error:
        yield Tally.of_failure(job.input, error, left)


def _finished_frames(job: Job, settings: Settings) -> int:
    """How many frames the bag has, if --resume leaves nothing of it to do. Otherwise 0."""
    folder = job.output
    if not is_finished(folder / _INDEX, job, settings):
        return 0
    if settings.bag_storage and not is_finished(
        folder / WRITTEN_BAG / "metadata.yaml", job, settings
    ):
        return 0
    count = 0
    for row in _index_rows(folder):
        if row.get("status") != "ok" or not is_finished(folder / row["file"], job, settings):
            return 0
        count += 1
    return count


def _index_rows(folder: Path) -> Iterator[dict[str, str]]:
    if (folder / _INDEX).is_file():
        with (folder / _INDEX).open(encoding="utf-8", errors="replace", newline="") as index:
            yield from csv.DictReader(index, dialect="excel-tab")


def _remove_earlier_frames(job: Job) -> None:
    """Those that the index lists, or that a replay which stopped before its index wrote."""
    folder, source = job.output, source_file(job)
    listed = {row.get("file") for row in _index_rows(folder)}
    began = source.stat().st_mtime_ns if source.exists() and not listed else None
    for path in folder.iterdir():
        if _FRAME.fullmatch(path.name) and (
            path.name in listed or (began is not None and path.stat().st_mtime_ns >= began)
        ):
            path.unlink()
    (folder / _INDEX).unlink(missing_ok=True)


class _Replay:
    def __init__(self, job: Job, pipeline: Pipeline, settings: Settings, check: RangeCheck) -> None:
        self._check = check
        self._job, self._pipeline, self._settings = job, pipeline, settings
        self._transforms: Transforms | None = None
        self._writer: BagWriter | None = None
        self._frame_id: str | None = None

    def run(self, bag: Bag, topic: Topic) -> Iterator[Tally]:
        """The index comes last, so that it stands only beside a bag that was read to its end."""
        settings, folder = self._settings, self._job.output
        with ExitStack() as inputs:
            if settings.config.past_sweeps:
                own_reader = inputs.enter_context(open_bag(self._job.input))
                self._transforms = Transforms(own_reader, settings.world_frame)
            remove_drafts(folder)
            draft = inputs.enter_context(draft_folder(folder))
            if not has_same_source(self._job, settings):
                _remove_earlier_frames(self._job)
                store_source(self._job, settings)
            if not settings.bag_storage and is_written_bag(folder / WRITTEN_BAG):
                stale = "an earlier replay wrote it; --write-bag replaces it"
                yield Tally(notes=[f"note: {folder / WRITTEN_BAG}: {stale}"])
            with ExitStack() as outputs:
                if settings.bag_storage:
                    back = inverse(Pose(*settings.config.model_from_sensor))
                    self._writer = outputs.enter_context(
                        write_bag(
                            draft / WRITTEN_BAG,
                            settings.bag_storage,
                            topic.name,
                            self._pipeline.classes,
                            back,
                        )
                    )
                file = outputs.enter_context(
                    (draft / _INDEX).open("w", encoding="utf-8", newline="")
                )
                index = csv.writer(file, dialect="excel-tab", lineterminator="\n")
                index.writerow(["file", "stamp_ns", "log_time_ns", "frame_id", "status"])
                count = 0
                for message in bag.messages([topic.name]):
                    yield self._frame(count, message, self._job.size / topic.messages, index)
                    count += 1
                if count < topic.messages:
                    raise BagError(f"it lists {topic.messages} clouds, but holds only {count}")
            if settings.bag_storage:
                (draft / WRITTEN_BAG / BAG_MARK).touch()
                if (folder / WRITTEN_BAG).exists():
                    (folder / WRITTEN_BAG).rename(draft / "earlier")
                (draft / WRITTEN_BAG).rename(folder / WRITTEN_BAG)
            (draft / _INDEX).replace(folder / _INDEX)

    def _frame(self, number: int, message: Message, size: float, index: Any) -> Tally:
        path = self._job.output / f"{number:06}.{self._settings.format}"
        stamp, frame_id = None, None
        try:
            cloud = message.decode(POINT_CLOUD)
            stamp, frame_id = stamp_ns(cloud.header), cloud.header.frame_id
            # Later frames need this one's sweep, and a bag cannot be written in parts.
            may_skip = not (self._transforms or self._writer)
            if may_skip and is_finished(path, self._job, self._settings):
                tally = Tally(resumed=1, resumed_size=size)
            else:
                tally = self._detect(message, cloud, path, size)
        except FRAME_ERRORS as error:
            tally = Tally.of_failure(f"{self._job.input}, frame {number}", error, size)
        status = "failed" if tally.failures else "ok"
        index.writerow([path.name, stamp, message.log_time_ns, frame_id, status])
        return tally

    def _detect(self, message: Message, cloud: Any, path: Path, size: float) -> Tally:
        stamp, frame_id = stamp_ns(cloud.header), cloud.header.frame_id
        if frame_id != self._frame_id:  # Another bag, or another sensor.
            self._pipeline.reset()
            self._frame_id = frame_id
        pose = None
        if self._transforms:
            pose = self._transforms.world_from(frame_id, stamp, message.log_time_ns)
        points = records_of(cloud)
        detections = self._pipeline.run(points, stamp_ns=stamp, world_from_sensor=pose)
        if self._settings.config.moves_points:
            frame_id += "_model"
        write_result(path, detections, self._pipeline.classes, stamp, frame_id)
        if self._writer:
            self._writer.add(message, cloud, detections)
        return Tally.of_frame(detections, self._check.warnings(points, detections), size)
