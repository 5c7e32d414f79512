"""A whole detector, made from a YAML file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike

from sightline import _core
from sightline._arrays import Array, as_candidates, as_points, like


@dataclass(frozen=True, eq=False)
class Detections:
    """One frame's boxes, best first. The arrays are new, so later frames do not change them."""

    #: float32 [N, 7].
    boxes: Array
    #: float32 [N].
    scores: Array
    #: int32 [N]: indices into `Pipeline.classes`.
    labels: Array
    #: int64 [N]: each box's index among the caller's boxes, or the head's proposals.
    candidate_indices: Array
    #: Further float32 [N] values by name, such as "vx".
    extras: dict[str, Array]
    candidate_count: int
    #: How many points and boxes were lost, by cause.
    dropped: dict[str, int]
    #: Seconds, in the order in which the stages ran.
    stage_times: dict[str, float]

    def __len__(self) -> int:
        return len(self.boxes)


class Pipeline:
    """Takes a cloud or ready-made boxes to detections.

    Calls from several threads take turns; make a Pipeline for each to run frames in parallel. One
    that has threads of its own must be made after any fork.

    Args:
        config: The path of a YAML file.
        overrides: "KEY=VALUE" strings, such as "nms.0.threshold=0.3" or "runtime.threads=2".
    """

    def __init__(self, config: str | PathLike[str], *, overrides: Sequence[str] = ()) -> None:
        self._native = _core.Pipeline(config, overrides)

    @property
    def classes(self) -> list[str]:
        """The name of each label."""
        return self._native.classes()

    def run(self, frame: Array | Mapping[str, Array]) -> Detections:
        """Detects boxes in one frame.

        Args:
            frame: Points as [N, 3 or more] (x, y, z, then intensity), or ready-made boxes as a
                mapping with "boxes" [N, 7], "scores" [N] and, if there are any, "labels" [N].
        """
        if isinstance(frame, Mapping):
            if set(frame) - {"labels"} != {"boxes", "scores"}:
                raise ValueError(
                    f"frame: keys are {list(frame)}, expected boxes, scores and perhaps labels"
                )
            model = frame["boxes"]
            candidates = as_candidates(model, frame["scores"], frame.get("labels"))
            fields = self._native.run_boxes(candidates)
        else:
            model = frame
            fields = self._native.run_points(as_points(frame))
        for name in ("boxes", "scores", "labels", "candidate_indices"):
            fields[name] = like(fields[name], model)
        fields["extras"] = {name: like(values, model) for name, values in fields["extras"].items()}
        return Detections(**fields)
