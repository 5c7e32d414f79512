"""The `sightline` command: the C++ program that the package carries, and `replay`.

It lies outside the package, since importing that and NumPy takes longer than most commands do.
"""

import os
import signal
import sys
from importlib.util import find_spec

_REPLAY_HELP = """\
The Python package adds:
  replay                        Run a config on ROS bags, here or on a Ray cluster"""


def _program() -> str:
    """An editable install spreads the package over several folders."""
    package = find_spec("sightline")
    folders = package.submodule_search_locations if package else None
    for folder in folders or ():
        if os.path.isfile(program := os.path.join(folder, "bin", "sightline")):
            return program
    sys.exit("error: this sightline3d was built without the program, and has only `replay`")


def main() -> int:
    """Returns only from `replay` and --help. For the rest, the process becomes the program."""
    words = sys.argv[1:]
    if words[:1] == ["replay"]:
        from sightline._replay import command

        return command.main(words)
    program = _program()
    # Python ignores these, and so would the program.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    if words not in (["-h"], ["--help"]):
        os.execv(program, [program, *words])
    code = os.spawnv(os.P_WAIT, program, [program, *words])
    print(_REPLAY_HELP)
    return code
