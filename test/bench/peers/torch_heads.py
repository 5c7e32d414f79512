"""Decoding and NMS in PyTorch, step for step as OpenPCDet does them, with mmcv's CPU NMS.

Each function returns rows of a box, its score, its label and any velocity, best first.
"""

import math
from collections.abc import Mapping

import torch
from mmcv.ops import nms_rotated

Tensors = Mapping[str, torch.Tensor]


def select(rows: torch.Tensor, threshold: float, before: int, after: int) -> torch.Tensor:
    if len(rows) == 0:
        return rows
    scores, order = torch.topk(rows[:, 7], min(before, len(rows)))
    rows = rows[order]
    return rows[nms_rotated(rows[:, [0, 1, 3, 4, 6]], scores, threshold)[1][:after]]


def decode_anchors(
    anchors: torch.Tensor, residuals: torch.Tensor, directions: torch.Tensor
) -> torch.Tensor:
    xa, ya, za, dxa, dya, dza, ra = anchors.split(1, -1)
    xt, yt, zt, dxt, dyt, dzt, rt = residuals.split(1, -1)
    diagonal = torch.sqrt(dxa**2 + dya**2)
    center = [xt * diagonal + xa, yt * diagonal + ya, zt * dza + za]
    boxes = torch.cat([*center, dxt.exp() * dxa, dyt.exp() * dya, dzt.exp() * dza, rt + ra], -1)
    turned = boxes[:, 6] - 0.78539
    turned = turned - torch.floor(turned / math.pi) * math.pi
    boxes[:, 6] = turned + 0.78539 + math.pi * directions.max(-1)[1].float()
    return boxes


def anchor_head(tensors: Tensors, anchors: torch.Tensor, *, filter_first: bool) -> torch.Tensor:
    """OpenPCDet decodes every anchor. With `filter_first`, only those whose logits pass are."""
    logits, residuals, directions = (
        tensors[name].view(len(anchors), -1) for name in ("cls_preds", "box_preds", "dir_cls_preds")
    )
    if filter_first:
        passing = (logits.view(-1) >= math.log(0.1 / 0.9)).nonzero()[:, 0] // logits.shape[1]
        passing = passing.unique_consecutive()
        boxes = decode_anchors(anchors[passing], residuals[passing], directions[passing])
        scores, labels = logits[passing].sigmoid().max(-1)
    else:
        boxes = decode_anchors(anchors, residuals, directions)
        scores, labels = logits.sigmoid().max(-1)
        passing = scores >= 0.1
        boxes, scores, labels = boxes[passing], scores[passing], labels[passing]
    return select(torch.column_stack([boxes, scores, labels]), 0.01, 4096, 500)


def center_task(tensors: Tensors, task: int, first_label: int) -> torch.Tensor:
    heatmap = tensors[f"hm_{task}"][0].sigmoid()
    scores, cells = torch.topk(heatmap.flatten(1), 500)
    scores, order = torch.topk(scores.flatten(), 500)
    cells, labels = cells.flatten()[order], order // 500 + first_label

    def gather(values: torch.Tensor) -> torch.Tensor:
        return values[0].permute(1, 2, 0).contiguous().flatten(0, 1)[cells]

    offset, z, yaw, velocity = (
        gather(tensors[f"{name}_{task}"]) for name in ("center", "center_z", "rot", "vel")
    )
    size = gather(tensors[f"dim_{task}"].exp())
    place = torch.column_stack([cells % heatmap.shape[2], cells // heatmap.shape[2]])
    xy = (place + offset) * 0.8 - 51.2
    angle = torch.atan2(yaw[:, 1], yaw[:, 0])
    rows = torch.column_stack([xy, z, size, angle, scores, labels, velocity])
    inside = (rows[:, :3].abs() <= rows.new_tensor([61.2, 61.2, 10])).all(1)
    return select(rows[inside & (scores > 0.1)], 0.2, 1000, 83)


def center_head(tensors: Tensors, class_counts: list[int]) -> torch.Tensor:
    """The tasks follow each other, as in OpenPCDet."""
    tasks = range(len(class_counts))
    return torch.cat([center_task(tensors, task, sum(class_counts[:task])) for task in tasks])
