"""What evaluation and pictures need to know of the detector that boxes came from."""

from dataclasses import dataclass
from typing import TypeAlias

from sightline import _core
from sightline._configs import ConfigLike, read_config
from sightline._pose import Pose, PoseLists, as_pose, from_lists

#: As the extension takes and gives them.
DetectorParts: TypeAlias = tuple[PoseLists, tuple[str, ...], str]


@dataclass(frozen=True, eq=False)
class DetectorFacts:
    #: Takes the sensor's frame into that of the boxes.
    model_from_sensor: Pose
    #: The classes that it can give. Empty for any.
    classes: tuple[str, ...]
    #: Whether each result is in the world's frame instead, which its own pose leads to.
    gives_world: bool = False
    #: The `output.frame` of boxes that a run saved. Those of the world have no pose to lead back.
    saved_frame: str = "model"

    def of_result(self, world_from_sensor: Pose) -> "DetectorFacts":
        return DetectorFacts(world_from_sensor, self.classes) if self.gives_world else self

    def in_frame_of(self, other: "DetectorFacts | None") -> "DetectorFacts":
        """For the boxes of another detector, which stay in its frame."""
        return self if other is None else DetectorFacts(other.model_from_sensor, self.classes)


def from_parts(parts: DetectorParts) -> DetectorFacts:
    return DetectorFacts(from_lists(parts[0]), parts[1], saved_frame=parts[2])


def as_parts(detector: DetectorFacts) -> DetectorParts:
    return as_pose(detector.model_from_sensor, "detector"), detector.classes, detector.saved_frame


def detector_of(config: _core.Config) -> DetectorFacts:
    """For what a Pipeline returns, in the config's `output.frame`."""
    facts = from_parts(_core.detector_facts(config))
    if config.output_frame == "model":
        return facts
    return DetectorFacts(Pose(), facts.classes, config.output_frame == "world")


def read_detector(config: ConfigLike | None) -> DetectorParts | None:
    return None if config is None else _core.detector_facts(read_config(config).parse())
