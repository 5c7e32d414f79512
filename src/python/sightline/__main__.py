"""`python -m sightline`, which is the `sightline` command."""

import sys

from _sightline_command import main

if __name__ == "__main__":
    sys.exit(main())
