"""A config's text: from a file, a shipped name or a mapping."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from sightline import _core
from sightline._arguments import FilePath, as_path, wrong_type
from sightline._pose import Pose

ConfigLike: TypeAlias = FilePath | Mapping[str, Any]

#: CMake installs them with the extension, which in an editable install is not beside this file.
_SHIPPED = os.path.join(os.path.dirname(_core.__file__), "share/sightline/configs")


@dataclass(frozen=True)
class ConfigText:
    """All that it takes to parse a config again, anywhere."""

    yaml: bytes
    #: What messages call it.
    name: str
    #: Absolute. The network's files are relative to it.
    model_dir: str

    def parse(self, overrides: Sequence[str] = ()) -> _core.Config:
        return _core.parse_config(self.yaml, overrides, self.name, self.model_dir)

    def changed(self, overrides: Sequence[str], changes: Mapping[str, object]) -> "ConfigText":
        """With the overrides applied, and then changes to keys that a running Pipeline takes."""
        entries = [f"{as_key(key)}={_as_yaml(value, (key,))}" for key, value in changes.items()]
        return replace(self, yaml=_core.change_config(self.yaml, overrides, entries), name="config")

    def value_at(self, overrides: Sequence[str], key: str) -> Any:
        return _value_at(_core.stated_values(self.yaml, overrides), as_key(key))


def as_key(key: object) -> str:
    if not isinstance(key, str):
        raise wrong_type("key", key, 'a dotted path such as "head.score_threshold"')
    return key


def _as_value(text: str) -> Any:
    for number in (int, float):
        with suppress(ValueError):
            return number(text.lower().replace(".inf", "inf"))
    return {"true": True, "false": False, "[]": []}.get(text.lower(), text)


def _value_at(values: Mapping[str, str], key: str) -> Any:
    """`values` has each single value by its dotted path."""
    if key in values:
        return _as_value(values[key])
    paths = [path[len(key) + 1 :] for path in values if path.startswith(key + ".")]
    found = {name: _value_at(values, f"{key}.{name}") for name in {p.split(".")[0] for p in paths}}
    indices = [str(index) for index in range(len(found))]
    if found and found.keys() == set(indices):
        return [found[index] for index in indices]
    return dict(sorted(found.items())) or None


def find_config(config: FilePath) -> Path:
    """A name without folder or extension is a shipped config, unless a file has that name."""
    expected = "a YAML file's path, a shipped config's name or a mapping"
    return Path(os.fsdecode(_core.find_config(as_path(config, "config", expected), _SHIPPED)))


def read_config(config: ConfigLike) -> ConfigText:
    if isinstance(config, Mapping):
        return ConfigText(_as_yaml(config, ()).encode(), "config", os.getcwd())
    path = find_config(config)
    with path.open("rb") as file:
        yaml = file.read(_core.MAX_CONFIG_BYTES + 1)  # Enough for the parser to refuse it.
    return ConfigText(yaml, str(path), str(path.absolute().parent))


def _as_yaml(value: object, keys: tuple[object, ...]) -> str:
    """In flow style, which is JSON but for its keys and the numbers that are not finite."""
    if len(keys) > _core.MAX_CONFIG_DEPTH:
        raise ValueError(f"config: {keys[0]} nests deeper than {_core.MAX_CONFIG_DEPTH} levels")
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    elif isinstance(value, os.PathLike):
        value = os.fsdecode(value)
    elif isinstance(value, Pose):
        value = vars(value)

    if isinstance(value, Mapping):
        entries = (f"{_as_yaml(k, keys)}: {_as_yaml(v, (*keys, k))}" for k, v in value.items())
        return "{" + ", ".join(entries) + "}"
    if isinstance(value, list | tuple | range):
        return "[" + ", ".join(_as_yaml(v, (*keys, i)) for i, v in enumerate(value)) + "]"
    if isinstance(value, float) and not math.isfinite(value):
        return str(value).replace("inf", ".inf").replace("nan", ".nan")
    if value is None or isinstance(value, str | int | float):
        return json.dumps(value, ensure_ascii=False)
    expected = "a number, text, a list or a mapping"
    raise wrong_type("config: " + ".".join(map(str, keys)), value, expected)
