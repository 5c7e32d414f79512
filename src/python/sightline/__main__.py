"""`python -m sightline`."""

import sys

from sightline._replay.command import main

if __name__ == "__main__":
    sys.exit(main())
