"""mmcv's Voxelization layer. It is the only part of compat that imports torch."""

from collections.abc import Sequence

import torch

from sightline._kinds import Duck
from sightline.compat._voxels import voxelization


class Voxelization(torch.nn.Module):  # type: ignore[misc]
    """`voxelization` with its settings. `max_voxels` may be two: for training, and for testing."""

    def __init__(
        self,
        voxel_size: Sequence[float],
        point_cloud_range: Sequence[float],
        max_num_points: int,
        max_voxels: int | Sequence[int] = 20000,
        deterministic: bool = True,
    ) -> None:
        super().__init__()
        self.voxel_size = voxel_size
        self.point_cloud_range = point_cloud_range
        self.max_num_points = max_num_points
        self.max_voxels = (
            tuple(max_voxels) if isinstance(max_voxels, Sequence) else (max_voxels,) * 2
        )
        self.deterministic = deterministic
        least, most = torch.tensor(point_cloud_range, dtype=torch.float32).reshape(2, 3)
        cells = (most - least) / torch.tensor(voxel_size, dtype=torch.float32)
        #: The cells along x, y and z.
        self.grid_size = cells.round().long()
        self.pcd_shape = [1, self.grid_size[1], self.grid_size[0]]

    def forward(self, input: torch.Tensor) -> Duck:
        max_voxels = self.max_voxels[0 if self.training else 1]
        return voxelization(
            input, self.voxel_size, self.point_cloud_range, self.max_num_points, max_voxels
        )

    def extra_repr(self) -> str:
        names = ("voxel_size", "point_cloud_range", "max_num_points", "max_voxels", "deterministic")
        return ", ".join(f"{name}={getattr(self, name)}" for name in names)
