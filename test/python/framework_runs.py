"""Runs the frameworks' own models, with random weights. Each run needs a process of its own.

framework_runs.py mmdet3d_lite|mmdet3d_full RESULTS.pt
framework_runs.py openpcdet
"""

import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import sightline
from sightline import compat

CAR = [6.0, 1.0, -1.5, 3.9, 1.6, 1.56, 0.3]


def make_cloud(values):
    least, most = [-1, -7, -2.5, 0, 0][:values], [14, 7, 0.5, 1, 0.5][:values]
    return torch.from_numpy(
        np.float32(np.random.default_rng(0).uniform(least, most, (9000, values)))
    )


def mmdet3d_models():
    """The shipped PointPillars and CenterPoint on 12.8 m squared, each with its points' width."""
    import mmdet3d
    from mmdet3d.registry import MODELS
    from mmengine import Config, init_default_scope

    init_default_scope("mmdet3d")
    configs = Path(mmdet3d.__file__).parent / ".mim/configs"
    bounds = [0, -6.4, -3, 12.8, 6.4, 1]
    pillars = Config.fromfile(configs / "_base_/models/pointpillars_hv_secfpn_kitti.py").model
    pillars.data_preprocessor.voxel_layer.point_cloud_range = bounds
    pillars.voxel_encoder.point_cloud_range = bounds
    pillars.middle_encoder.output_shape = [80, 80]
    for anchors in pillars.bbox_head.anchor_generator.ranges:
        anchors[:2], anchors[3:5] = bounds[:2], bounds[3:5]

    bounds = [0, -6.4, -5, 12.8, 6.4, 3]
    centres = Config.fromfile(configs / "_base_/models/centerpoint_pillar02_second_secfpn_nus.py")
    centres = centres.model
    centres.data_preprocessor.voxel_layer.point_cloud_range = bounds
    centres.pts_voxel_encoder.point_cloud_range = bounds
    centres.pts_middle_encoder.output_shape = [64, 64]
    centres.pts_bbox_head.bbox_coder.update(pc_range=bounds[:2], max_num=200)
    centres.train_cfg.pts.update(point_cloud_range=bounds, grid_size=[64, 64, 1])
    centres.test_cfg.pts.post_max_size = 200
    torch.manual_seed(0)
    return [(MODELS.build(pillars), 4), (MODELS.build(centres), 5)]


def run_mmdet3d(model, values):
    """The losses of a training step, and then the detections."""
    from mmdet3d.structures import Det3DDataSample, LiDARInstance3DBoxes
    from mmengine.structures import InstanceData

    def batch():
        sample = Det3DDataSample(metainfo={"box_type_3d": LiDARInstance3DBoxes})
        box = CAR + [0.0] * (2 * values - 8)  # CenterPoint's has a velocity.
        sample.gt_instances_3d = InstanceData(
            bboxes_3d=LiDARInstance3DBoxes([box], box_dim=len(box)), labels_3d=torch.tensor([2])
        )
        return {"inputs": {"points": [make_cloud(values)]}, "data_samples": [sample]}

    # With this frame's statistics, the random layers' outputs depend on the cloud.
    for layer in model.modules():
        if isinstance(layer, torch.nn.modules.batchnorm._BatchNorm):
            layer.momentum = 1.0
    losses = model.train()(**model.data_preprocessor(batch(), True), mode="loss")
    loss = model.parse_losses(losses)[0]
    loss.backward()
    with torch.no_grad():
        found = model.eval().test_step(batch())[0].pred_instances_3d
    boxes = found.bboxes_3d
    return {
        "loss": loss.detach(),
        "boxes": boxes.tensor,
        "scores": found.scores_3d,
        "labels": found.labels_3d,
        "overlaps": boxes.overlaps(boxes[:20], boxes[20:]),
    }


def check_what_needs_cuda_in_mmcv():
    from mmdet3d.models.losses import RotatedIoU3DLoss
    from mmdet3d.structures import LiDARInstance3DBoxes

    points = torch.tensor([[6, 1, -0.1], [6, 1, -1.6]])
    assert LiDARInstance3DBoxes([CAR]).points_in_boxes_part(points).tolist() == [0, -1]
    box = (torch.tensor([CAR]) + torch.tensor([1, 0, 0, 0, 0, 0, 0.1])).requires_grad_()
    RotatedIoU3DLoss()(box, torch.tensor([CAR])).backward()
    assert box.grad[0, 0] > 0.1


def mmdet3d_lite(results):
    with pytest.raises(ModuleNotFoundError, match=r"mmcv\._ext"):
        mmdet3d_models()
    compat.install()
    compat.install("mmcv")
    torch.save([run_mmdet3d(*model) for model in mmdet3d_models()], results)
    check_what_needs_cuda_in_mmcv()

    from mmcv.ops import Voxelization, ball_query, batched_nms, get_compiler_version

    assert get_compiler_version() == "n/a"
    cloud = make_cloud(4)
    assert Voxelization([1, 1, 4], [0, 0, -3, 4, 4, 1], 5)(cloud)[2].tolist() == [5] * 16
    twins = torch.tensor([[0.0, 0, 2, 2]] * 3), torch.tensor([0.1, 0.3, 0.2])
    assert batched_nms(*twins, torch.tensor([0, 0, 1]), {"iou_threshold": 0.5})[1].tolist() == [
        1,
        2,
    ]
    with pytest.raises(NotImplementedError, match=r"mmcv\._ext\.ball_query_forward"):
        ball_query(0.0, 1.0, 4, torch.zeros(1, 9, 3), torch.zeros(1, 2, 3))


def mmdet3d_full(results):
    """mmcv's own CPU operators give the results. Then `install` comes after every import."""
    import mmcv

    mmcv.__version__ = "2.1.0"  # mmdetection3d refuses 2.2, whose operators are the same.
    models = mmdet3d_models()
    expected = [run_mmdet3d(*model) for model in models]
    torch.save(expected, results)
    with pytest.raises(AssertionError, match="not compiled with CUDA"):
        check_what_needs_cuda_in_mmcv()
    compat.install("mmcv")
    check_what_needs_cuda_in_mmcv()
    torch.testing.assert_close([run_mmdet3d(*model) for model in models], expected)
    assert mmcv.ops.soft_nms(torch.tensor([[0.0, 0, 2, 2]]), torch.ones(1))[1].tolist() == [0]


def build_openpcdet(name):
    from easydict import EasyDict
    from pcdet.config import cfg_from_yaml_file
    from pcdet.models import build_network

    config = cfg_from_yaml_file(f"cfgs/{name}.yaml", EasyDict())
    grid = next(step for step in config.DATA_CONFIG.DATA_PROCESSOR if "VOXEL_SIZE" in step)
    size = np.array(grid.VOXEL_SIZE)
    bounds = np.float32([0, -6.4, -3, 12.8, 6.4, size[2] - 3])
    values = len(config.DATA_CONFIG.POINT_FEATURE_ENCODING.used_feature_list)
    dataset = SimpleNamespace(
        class_names=config.CLASS_NAMES,
        point_feature_encoder=SimpleNamespace(num_point_features=values),
        grid_size=np.round((bounds[3:] - bounds[:3]) / size).astype(np.int64),
        point_cloud_range=bounds,
        voxel_size=grid.VOXEL_SIZE,
        depth_downsample_factor=None,
    )
    voxels, coords, counts = sightline.voxelize(
        make_cloud(values), range=bounds, voxel_size=size, max_points=20, max_voxels=9000
    )
    batch = {
        "batch_size": 1,
        "voxels": voxels,
        "voxel_coords": torch.nn.functional.pad(coords, (1, 0)),
        "voxel_num_points": counts,
        "gt_boxes": torch.tensor([[[*CAR, 1]]]),
    }
    return build_network(config.MODEL, len(config.CLASS_NAMES), dataset), batch


def openpcdet():
    """Its working folder is the checkout's tools."""
    compat.install("openpcdet")
    from pcdet.config import cfg, cfg_from_yaml_file
    from pcdet.models.detectors.detector3d_template import Detector3DTemplate
    from pcdet.utils import box_utils

    # The post-processing needs nothing but the call.
    config = cfg_from_yaml_file("cfgs/kitti_models/pointpillar.yaml", cfg)
    detector = Detector3DTemplate(config.MODEL, 3, SimpleNamespace(class_names=config.CLASS_NAMES))
    boxes = torch.tensor([[[x, 0, 0, 4, 2, 2, 0] for x in (0.0, 2, 4.5)]])
    batch = {
        "batch_size": 1,
        "batch_box_preds": boxes,
        "batch_cls_preds": torch.tensor([[[0.9, 0, 0], [0, 0.8, 0], [0, 0, 0.7]]]),
        "cls_preds_normalized": True,
        "gt_boxes": torch.nn.functional.pad(boxes[:, :2], (0, 1), value=1),
    }
    (found,), recall = detector.post_processing(batch)
    assert found["pred_labels"].tolist() == [1, 3]
    assert (recall["gt"], recall["rcnn_0.3"], recall["rcnn_0.7"]) == (2, 2, 1)
    points = np.float32([[0, 0, 0, 1], [9, 0, 0, 1]])
    assert box_utils.remove_points_in_boxes3d(points, boxes[0].numpy()).tolist() == [[9, 0, 0, 1]]

    # Whole models also need their .cuda() calls to do nothing.
    torch.Tensor.cuda = lambda tensor, *args, **kwargs: tensor
    torch.manual_seed(0)
    for name in ("kitti_models/pointpillar", "waymo_models/centerpoint_pillar_1x"):
        model, batch = build_openpcdet(name)
        model.model_cfg.POST_PROCESSING.SCORE_THRESH = 0
        model.train()(dict(batch))[0]["loss"].backward()
        with torch.no_grad():
            boxes = model.eval()(batch)[0][0]["pred_boxes"][:, :7]
        print(name, len(boxes), "boxes")
        assert len(boxes) > 5


if __name__ == "__main__":
    torch.set_num_threads(1)
    globals()[sys.argv[1]](*sys.argv[2:])
