"""Times the Python calls beside other libraries, on one thread, and checks every answer.

    python test/bench/peers [--out DIR] [SUITE...]

It prints Markdown tables, and exits with 1 if one of our answers is wrong. With
SIGHTLINE_TEST_DATA set it uses the reference cases and recorded data there; otherwise it generates
sets of the same sizes and settings.
"""

import argparse
import importlib
import os
from pathlib import Path

SUITES = ("nms", "nms_stress", "iou", "ops", "voxels", "heads")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=SUITES, help=f"some of {', '.join(SUITES)}")
    parser.add_argument("--out", type=Path, default=Path("build/bench"), help="folder for charts")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    # The peers read these when they are imported.
    os.environ.update(OMP_NUM_THREADS="1", RAYON_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
    for suite in arguments.suites:
        importlib.import_module(f"suite_{suite}").run(arguments.out)


main()
