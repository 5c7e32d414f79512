"""What a framework's config says about a model, and the Sightline config that follows from it."""

import math
from dataclasses import dataclass, field
from typing import TypeAlias

from sightline._import.document import Block, aligned

HeadAndNms: TypeAlias = tuple[Block, list[Block]]

XYZ = ["x", "y", "z"]
FROM_MEAN = [f"{axis}_from_mean" for axis in XYZ]
FROM_CENTER = [f"{axis}_from_center" for axis in XYZ]
#: What our voxels hold. The last is there only for a model that reads it.
_VOXEL_VALUES = [*XYZ, "intensity", "time_lag"]


@dataclass(frozen=True)
class Grid:
    range: list[float]
    voxel_size: list[float]
    #: The framework's names for the two.
    range_key: str
    size_key: str

    def block(self) -> Block:
        block = Block().add("range", self.range, f"{self.range_key}: least x, y, z, then greatest.")
        return block.add("voxel_size", self.voxel_size, self.size_key)


@dataclass
class Cloud:
    """The input side: from a scan to what the network takes."""

    input: Block = field(default_factory=Block)
    preprocess: Block = field(default_factory=Block)
    voxels: Block = field(default_factory=Block)
    #: The sections that follow `voxels`.
    encoding: Block = field(default_factory=Block)

    def set_intensity(self, greatest: float | None, source: str) -> None:
        if greatest is None:
            self.preprocess.remark(
                "The config does not tell the scale of the intensities in training. With such as "
                "preprocess.intensity_range: [0, 255], a cloud on another scale will fail."
            )
            return
        note = f"As in {source}. A cloud on another scale fails."
        self.preprocess.add("intensity_range", [0, greatest], note)
        self.preprocess.remark("For such a cloud, intensity_scale multiplies each intensity.")

    def set_sweeps(self, count: int, key: str, *, is_nuscenes: bool = False) -> None:
        if is_nuscenes:
            self.preprocess.add("ground_z", -1.84, "As in nuScenes. Another height fails a cloud.")
        if count == 0:
            self.preprocess.add("time_lag", "stamps", f"{key}: no past sweeps, so every lag is 0.")
            return
        self.preprocess.add("past_sweeps", count, f"{key}. Give each frame a stamp and a pose.")
        if is_nuscenes and count <= 10:
            note = "Seconds. At nuScenes' 20 Hz, it only acts after a gap."
            self.preprocess.add("max_sweep_age", 1, note)

    def set_ego_box(self, half_x: float, half_y: float, note: str) -> None:
        box = Block().add("range", [-half_x, -half_y, -math.inf, half_x, half_y, math.inf])
        box.add("frame", "sensor").add("past_sweeps_only", True, "The current scan stays whole.")
        self.preprocess.add("ego_box", box, note)

    def set_pillars(self, features: list[str], note: str, network: Block | None = None) -> None:
        self.encoding.add("pillar_features", features, note)
        if network is None:
            network = Block().add("encoder", "pillar_encoder.onnx")
            network.add("backbone", "backbone_head.onnx")
            network.remark("Name your own exports. For a single file, replace both by `model`.")
        self.encoding.add("network", network, "Read only for clouds, from --model-dir.")

    def set_means(self, values: list[str], note: str, cells: str = "z, y, x") -> None:
        self.voxels.add("form", "mean", note)
        self.set_own_network(values, f"each voxel's cell as {cells} and its mean")
        self.encoding.remark("To run an ONNX export of it on clouds, add `network: {model: FILE}`.")

    def set_own_network(self, values: list[str], takes: str) -> None:
        """For a network that reads `values` of each point, and for which we name no file."""
        told = f"The network takes {takes}, with the values {', '.join(values)}."
        if values != _VOXEL_VALUES[: len(values)]:
            columns = [_VOXEL_VALUES.index(value) for value in values]
            told += f" Those are the columns {columns} of what Pipeline.prepare gives."
        self.encoding.remark(told)


@dataclass
class Model:
    #: The files that it was read from, and their framework.
    source: str
    classes: list[str]
    classes_key: str
    head: Block
    nms: list[Block]
    #: None for a head that gives metres.
    grid: Grid | None = None
    #: None for a config that takes head tensors only.
    cloud: Cloud | None = None
    modalities: list[str] = field(default_factory=lambda: ["lidar"])
    relabel: list[dict[str, object]] = field(default_factory=list)

    def as_yaml(self) -> str:
        top = Block().add("version", 1)
        top.remark(
            f"Imported from {self.source}. Comments give the source of each setting. Lengths are "
            "metres, and a box's z is that of its centre."
        )
        top.add("classes", self.classes, self.classes_key)
        cloud = self.cloud or Cloud()
        inputs = Block().extend(cloud.input)
        if self.modalities != ["lidar"]:
            inputs.add("modalities", self.modalities, "What a nuScenes submission says was used.")
        for key, section in (
            ("input", inputs),
            ("preprocess", cloud.preprocess),
            ("voxels", cloud.voxels),
        ):
            if section:
                top.add(key, section)
            else:
                top.extend(section)  # Its remarks.
        top.extend(cloud.encoding)

        head = Block().extend(self.head)
        if self.cloud is None:
            top.remark("There is no input side: run this config on the head's tensors.")
            head.extend(self.grid.block() if self.grid else Block())
        elif "camera" in self.modalities:
            top.remark("The network also takes images, which you prepare yourself.")
        top.add("head", head)
        if self.nms:
            top.add("nms", self.nms)
        else:
            top.remark("The model runs no NMS.")
        if self.relabel:
            top.add("relabel", self.relabel, "allow_remapping_by_area_matrix, in square metres.")
        return "\n\n".join("\n".join(map(aligned, lines)) for lines in top.paragraphs()) + "\n"


def head_of(kind: str, convention: str, note: str) -> Block:
    return Block().add("type", kind).add("convention", convention, note)


def extras_named(count: int) -> list[str]:
    """The columns for an anchor head's channels after the yaw. Two are the velocity."""
    return ["vx", "vy"] if count == 2 else [f"extra_{index}" for index in range(min(count, 99))]
