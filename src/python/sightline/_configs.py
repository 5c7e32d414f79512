"""The configs that the package ships."""

import os
from os import PathLike
from pathlib import Path

from sightline import _core

#: CMake installs them with the extension, which in an editable install is not beside this file.
_SHIPPED = Path(_core.__file__).parent / "share/sightline/configs"


def find_config(config: str | PathLike[str]) -> Path:
    """A name without folder or extension is a shipped config, unless a file has that name."""
    given = os.fsdecode(config)
    path = Path(given)
    if os.sep in given or path.suffix or (path.exists() and not path.is_dir()):
        return path
    shipped = {file.stem: file for file in _SHIPPED.glob("*.yaml")}
    if given not in shipped:
        cause = "this is a folder" if given and path.is_dir() else "there is no such file"
        raise FileNotFoundError(
            f"{given}: {cause}; expected a YAML file or a shipped config: "
            + ", ".join(sorted(shipped))
        )
    return shipped[given]
