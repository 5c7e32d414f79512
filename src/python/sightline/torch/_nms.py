"""The operator nms. A schema has no mappings or nested lists, so such options become flat lists."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from typing import Any, NamedTuple

import torch

import sightline
from sightline._arguments import wrong_type
from sightline._nms import GREEDY_DEFAULTS, GroupLimit, OnSight, greedy_options
from sightline.torch import _arguments as given
from sightline.torch._library import define, unknown_size

_ON_SIGHT_FIELDS = tuple(field.name for field in fields(OnSight))
#: The first entry of a group limit's list says what follows.
_FOR_ALL, _BY_LABEL, _BY_TASK = range(3)


def _pack_by_label(values: Mapping[int, float], name: str) -> list[float]:
    """Labels and their values in turn."""
    if not isinstance(values, Mapping):
        raise wrong_type(name, values, "a mapping from labels to numbers")
    flat = []
    for label, value in values.items():
        flat += [float(given.integer(label, name)), given.number(value, name)]
    return flat


def _unpack_by_label(flat: Sequence[Any]) -> dict[int, Any]:
    return dict(zip(map(int, flat[::2]), flat[1::2], strict=True))


def _pack_on_sight(settings: OnSight, name: str) -> list[float]:
    if not isinstance(settings, OnSight):
        raise wrong_type(name, settings, "a sightline.OnSight")
    return [float(getattr(settings, field)) for field in _ON_SIGHT_FIELDS]


def _unpack_on_sight(flat: Sequence[Any]) -> OnSight:
    return OnSight(**dict(zip(_ON_SIGHT_FIELDS, flat, strict=True)))


def _pack_tasks(tasks: Sequence[Sequence[int]], name: str) -> list[int]:
    """Each task's length, followed by its labels."""
    flat = []
    for task in given.sequence(tasks, name):
        labels = given.integers(task, name)
        flat += [len(labels), *labels]
    return flat


def _unpack_tasks(flat: Sequence[int]) -> list[Sequence[int]]:
    tasks = []
    while flat:
        tasks.append(flat[1 : 1 + flat[0]])
        flat = flat[1 + len(tasks[-1]) :]
    return tasks


def _pack_limit(limit: Any, name: str) -> list[int]:
    if isinstance(limit, Mapping):
        return [_BY_LABEL, *given.integers([x for pair in limit.items() for x in pair], name)]
    if given.has_entries(limit):
        return [_BY_TASK, *given.integers(limit, name)]
    return [_FOR_ALL, given.integer(limit, name)]


def _unpack_limit(flat: Sequence[int]) -> GroupLimit:
    if flat[0] == _BY_LABEL:
        return _unpack_by_label(flat[1:])
    return flat[1:] if flat[0] == _BY_TASK else flat[1]


class _Form(NamedTuple):
    """How an option that is not None gets through the schema."""

    type: str
    pack: Callable[[Any, str], Any]
    unpack: Callable[[Any], Any] = lambda value: value


_BY_LABEL_FORM = _Form("float[]?", _pack_by_label, _unpack_by_label)
_LIMIT_FORM = _Form("int[]?", _pack_limit, _unpack_limit)
#: In the schema's order.
_FORMS = {
    "metric": _Form("str", given.text),
    "top_k": _Form(f"{given.COUNT}?", given.count),
    "max_keep": _Form(f"{given.COUNT}?", given.count),
    "strategy": _Form("str", given.text),
    "class_thresholds": _BY_LABEL_FORM,
    "on_sight": _Form("float[]?", _pack_on_sight, _unpack_on_sight),
    "tasks": _Form("int[]?", _pack_tasks, _unpack_tasks),
    "task_thresholds": _Form("float[]?", given.numbers),
    "top_k_per_group": _LIMIT_FORM,
    "max_keep_per_group": _LIMIT_FORM,
    "dropped_boxes_suppress": _Form("bool", given.flag),
    "max_center_distance": _Form("float?", given.number),
    "separate_classes": _Form("int[]?", given.integers),
    "classes": _Form("int[]?", given.integers),
    "size_factors": _BY_LABEL_FORM,
}


def _kernel(
    boxes: torch.Tensor,
    scores: torch.Tensor,
    threshold: float,
    labels: torch.Tensor | None,
    *settings: Any,
) -> torch.Tensor:
    *packed, backend, threads = settings
    options = {
        name: form.unpack(value)
        for (name, form), value in zip(_FORMS.items(), packed, strict=True)
        if value is not None
    }
    return sightline.nms(
        boxes, scores, threshold, labels=labels, backend=backend, threads=threads, **options
    )


def _shapes(boxes: torch.Tensor, *_: Any) -> torch.Tensor:
    return boxes.new_empty(unknown_size(), dtype=torch.int64)


_OPTIONS = ", ".join(
    f"{form.type} {name}={GREEDY_DEFAULTS[name]!r}" for name, form in _FORMS.items()
)
_NMS = define(
    "nms(Tensor boxes, Tensor scores, float threshold, Tensor? labels=None, "
    f"{_OPTIONS}, {given.WHERE}) -> Tensor",
    _kernel,
    _shapes,
)


def nms(
    boxes: torch.Tensor,
    scores: torch.Tensor,
    threshold: float,
    *,
    labels: torch.Tensor | None = None,
    backend: str | None = None,
    threads: int = 1,
    **options: Any,
) -> torch.Tensor:
    """`sightline.nms`, with all of its options: the int64 indices of the kept boxes, best first."""
    values = dict(zip(GREEDY_DEFAULTS, greedy_options("nms", threshold, options), strict=True))
    packed = [
        None if values[name] is None and form.type.endswith("?") else form.pack(values[name], name)
        for name, form in _FORMS.items()
    ]
    return _NMS(
        given.first_tensor(boxes, "boxes"),
        given.tensor_beside(scores, "scores", boxes),
        given.number(threshold, "threshold"),
        None if labels is None else given.tensor_beside(labels, "labels", boxes),
        *packed,
        *given.where(backend, threads),
    )
