"""Jobs as Ray tasks. Each is whole in itself, so Ray may simply run a lost one again."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from typing import Any

import ray

from sightline._replay.plan import STORED_CONFIG, Job, ReplayError, Settings
from sightline._replay.tally import Tally
from sightline._replay.worker import Worker

#: A job that takes down its worker more often than this is listed as failed.
_RETRIES = 3
_TASKS_PER_CPU = 4


@lru_cache(maxsize=1)
def _worker_for(settings: Settings) -> Worker:
    """One for each process, from task to task."""
    if not (settings.out / STORED_CONFIG).exists():
        raise ReplayError(f"{settings.out}: a node cannot see it; all must share the file system")
    return Worker(settings)


def _run_job(settings: Settings, job: Job) -> Tally:
    total = Tally()
    for tally in _worker_for(settings).run(job):
        total.add(tally)
    return total


@contextmanager
def connect(address: str) -> Iterator[None]:
    try:
        ray.init(address=address, logging_level=logging.ERROR)
    except (OSError, ValueError, RuntimeError) as error:
        raise ReplayError(f"--ray {address}: cannot connect: {error}") from None
    try:
        yield
    finally:
        ray.shutdown()


def run_on_cluster(jobs: list[Job], settings: Settings) -> Iterator[Tally]:
    """Reports after each job. The largest go first, so that none is left to run alone."""
    config = settings.config
    task: Any = ray.remote(
        num_cpus=config.threads,
        num_gpus=int((settings.backend or config.backend) == "cuda"),
        max_calls=0,  # Ray would end a GPU's process after each task.
        max_retries=_RETRIES,
        scheduling_strategy="SPREAD",
    )(_run_job)
    waiting = iter(sorted(jobs, key=lambda job: -job.size))
    # More than the cluster can run, so that an autoscaler sees the demand.
    room = _TASKS_PER_CPU * max(int(ray.cluster_resources().get("CPU", 0)), 16)
    running: dict[Any, Job] = {}
    while True:
        for job in islice(waiting, room - len(running)):
            running[task.remote(settings, job)] = job
        if not running:
            return
        (ended,), _ = ray.wait(list(running))
        yield _outcome(ended, running.pop(ended))


def _outcome(task: Any, job: Job) -> Tally:
    try:
        tally: Tally = ray.get(task)
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, ReplayError | ImportError):
            raise ReplayError(f"on a Ray worker: {error.cause}") from None
        return Tally.of_failure(job.input, error.cause, job.size)
    except ray.exceptions.RayError as error:
        return Tally.of_failure(job.input, error, job.size)
    return tally
