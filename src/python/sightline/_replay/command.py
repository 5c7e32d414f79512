"""The command line."""

import os
import signal
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from sightline import _core
from sightline._configs import find_config
from sightline._replay.outputs import remove_drafts, store_config
from sightline._replay.plan import Config, Job, ReplayError, Settings, plan_jobs, require_extra
from sightline._replay.tally import FRAME_ERRORS, Progress, Tally, tell
from sightline._replay.worker import Worker


def _absolute(text: str) -> Path:
    if not text:
        raise ValueError
    return Path(os.path.abspath(text))


_absolute.__name__ = "path"  # For argparse's message.


def parse(words: Sequence[str]) -> Namespace:
    parser = ArgumentParser(prog="sightline")
    about = "Runs a config on ROS bags and cloud files, here or on a Ray cluster."
    replay = parser.add_subparsers(dest="command", required=True).add_parser(
        "replay", help=about, description=about, allow_abbrev=False
    )
    add = replay.add_argument
    add("config", metavar="CONFIG", help="a YAML file, or a shipped config such as geometric")
    add(
        "inputs",
        type=_absolute,
        nargs="+",
        metavar="INPUT",
        help="a bag, a cloud file, or a folder of them",
    )
    add("--out", type=_absolute, required=True, metavar="DIR", help="made if need be")
    add("--format", choices=["csv", "json"], default="csv", help="of the results (default: csv)")
    add("--topic", help="the PointCloud2 topic, if a bag has several")
    add("--world-frame", metavar="FRAME", help="the TF frame that stands still, for past sweeps")
    add("--write-bag", action="store_true", help="also writes a ROS 2 bag of clouds and boxes")
    add(
        "--bag-storage",
        choices=["mcap", "sqlite3"],
        help="of that bag (default: mcap); implies --write-bag",
    )
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="replaces a config value")
    add(
        "--model-dir",
        type=_absolute,
        metavar="DIR",
        help="the folder of the config's network files",
    )
    add(
        "--backend",
        choices=["cpu", "cuda", "ascend", "ascend-emulator"],
        help="replaces the config's",
    )
    add("--resume", action="store_true", help="skips what is finished; refuses a changed config")
    add("--ray", metavar="ADDRESS", help="a Ray cluster's head, or auto; its nodes share the paths")
    arguments = parser.parse_args(words)
    if not arguments.config:
        replay.error("CONFIG is empty, expected a YAML file or a shipped config")
    for override in arguments.set:
        if "=" not in override:
            replay.error(f"--set is {override!r}, expected KEY=VALUE")
    return arguments


def _settings(arguments: Namespace) -> Settings:
    path = Path(os.path.abspath(find_config(arguments.config)))
    facts = _core.describe_config(path, arguments.set)
    facts["model_from_sensor"] = tuple(map(tuple, facts["model_from_sensor"]))
    return Settings(
        config=Config(path, tuple(arguments.set), **facts),
        out=arguments.out,
        format=arguments.format,
        backend=arguments.backend,
        model_dir=arguments.model_dir,
        topic=arguments.topic,
        world_frame=arguments.world_frame,
        bag_storage=arguments.bag_storage or ("mcap" if arguments.write_bag else None),
        resume=arguments.resume,
    )


def _start(
    jobs: list[Job], settings: Settings, address: str | None, stack: ExitStack
) -> Iterator[Tally]:
    """No frame runs until the result is iterated."""
    if address is None:
        worker = Worker(settings)
        return stack.enter_context(closing(tally for job in jobs for tally in worker.run(job)))
    require_extra("ray", "--ray", "ray")
    from sightline._replay import cluster

    stack.enter_context(cluster.connect(address))
    return cluster.run_on_cluster(jobs, settings)


def _replay(arguments: Namespace) -> int:
    settings = _settings(arguments)
    jobs, notes = plan_jobs(arguments.inputs, settings)
    for note in notes:
        tell(f"note: {note}")
    with ExitStack() as stack:
        tallies = _start(jobs, settings, arguments.ray, stack)
        store_config(settings)
        progress = Progress(sum(job.size for job in jobs))
        stack.callback(progress.summarize, settings.out)
        for tally in tallies:
            progress.add(tally)
    remove_drafts(settings.out)
    return 1 if progress.total.failures else 0


def main(words: Sequence[str]) -> int:
    """Returns the exit code. Bad usage exits with 2."""
    arguments = parse(words)
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _replay(arguments)
    except KeyboardInterrupt:
        tell("interrupted: the files written are whole, and --resume goes on from them")
        return 1
    except (ReplayError, *FRAME_ERRORS) as error:
        tell(f"error: {error}")
        return 1
    finally:
        signal.signal(signal.SIGTERM, earlier)
