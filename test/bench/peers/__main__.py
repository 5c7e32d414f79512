"""Times the Python calls beside other libraries, on one thread, and checks our answers.

    python test/bench/peers [--out DIR] [--trial] [SUITE...]

It prints the tables of docs/performance.md, and exits with 1 if one of our answers is wrong. With
SIGHTLINE_TEST_DATA set it uses the reference cases and recorded data there; otherwise it generates
inputs of the same sizes and settings.
"""

import argparse
import importlib
import os
import sys
import time
from pathlib import Path

from harness import effort

SUITES = (
    "frames",
    "nms",
    "nms_stress",
    "nms_variants",
    "heads",
    "iou",
    "points_in_boxes",
    "fusion",
    "tracking",
    "kitti",
    "nuscenes",
    "ops",
    "voxels",
    "obstacles",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=SUITES, help=f"some of {', '.join(SUITES)}")
    parser.add_argument("--out", type=Path, default=Path("build/bench"), help="folder for files")
    parser.add_argument("--trial", action="store_true", help="only show that the suites run")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    if arguments.trial:
        effort.cut_to_a_trial()
    # The peers read these when they are imported.
    os.environ.update(OMP_NUM_THREADS="1", RAYON_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
    for suite in arguments.suites:
        start = time.perf_counter()
        importlib.import_module(f"suite_{suite}").run(arguments.out)
        print(f"\n{suite} took {time.perf_counter() - start:.0f} s.", file=sys.stderr)


main()
