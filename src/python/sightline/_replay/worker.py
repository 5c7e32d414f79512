"""One Pipeline, and the jobs that go through it."""

from collections.abc import Iterator

import numpy as np

from sightline import _core
from sightline._clouds import read_cloud
from sightline._pipeline import Pipeline
from sightline._pose import Pose
from sightline._replay.outputs import is_finished, source_file, store_source, write_result
from sightline._replay.plan import Job, ReplayError, Settings
from sightline._replay.range_check import RangeCheck
from sightline._replay.tally import FRAME_ERRORS, Tally


class Worker:
    def __init__(self, settings: Settings) -> None:
        """Raises ReplayError for what would fail every frame, such as a missing network."""
        self._settings = settings
        config = settings.config
        try:
            if _core.describe_config(config.path, config.overrides)["text"] != config.text:
                raise ReplayError(f"{config.path}: it has changed since the replay began")
            self._pipeline = Pipeline(
                config.path,
                overrides=config.overrides,
                model_dir=settings.model_dir,
                backend=settings.backend,
            )
            origin = np.zeros((1, 5), np.float32)
            trial = self._pipeline.run(origin, stamp_ns=0, world_from_sensor=Pose())
            self._origin_is_outside = trial.dropped["out_of_range_points"] > 0
        except (*FRAME_ERRORS, ImportError) as error:
            raise ReplayError(str(error)) from None

    def run(self, job: Job) -> Iterator[Tally]:
        """Reports after each frame. A result depends on no job that ran before."""
        check = RangeCheck(job.input, self._origin_is_outside)
        if not job.is_bag:
            yield self._run_cloud(job, check)
            return
        from sightline._replay.bag_job import replay_bag

        yield from replay_bag(job, self._pipeline, self._settings, check)

    def _run_cloud(self, job: Job, check: RangeCheck) -> Tally:
        if is_finished(job.output, job, self._settings):
            return Tally(resumed=1, resumed_size=job.size)
        try:
            cloud = read_cloud(job.input, values_per_point=self._settings.config.values_per_point)
            # Stages would take any fourth value for the intensity.
            points = cloud.points if "intensity" in cloud.fields else cloud.points[:, :3]
            detections = self._pipeline.run(points)
            source_file(job).unlink(missing_ok=True)
            write_result(job.output, detections, self._pipeline.classes)
            store_source(job, self._settings)
        except FRAME_ERRORS as error:
            return Tally.of_failure(job.input, error, job.size)
        return Tally.of_frame(detections, check.warnings(points, detections), job.size)
