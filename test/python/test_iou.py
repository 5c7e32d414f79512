import csv

import numpy as np
import pytest

import sightline


def test_matrix_pairs_and_overlap(chain):
    boxes = chain[0]
    values = sightline.iou(boxes[:2], boxes)
    assert values.dtype == np.float32
    np.testing.assert_allclose(values, [[1, 1 / 3, 0], [1 / 3, 1, 1 / 3]], rtol=1e-7)
    np.testing.assert_allclose(sightline.iou(boxes, boxes[::-1], aligned=True), [0, 1, 0])
    np.testing.assert_allclose(sightline.overlap(boxes[:1], boxes, metric="iou_3d"), [[16, 8, 0]])
    with pytest.raises(ValueError, match="2 and 3 boxes"):
        sightline.iou(boxes[:2], boxes, aligned=True)


@pytest.mark.parametrize("metric", ["iou_bev", "iou_3d"])
def test_reference_pairs(test_data, metric):
    rows = list(csv.DictReader((test_data / "cases/iou/pairs.csv").read_text().splitlines()))
    fields = ("x", "y", "z", "dx", "dy", "dz", "yaw")
    a, b = ([[float(row[side + field]) for field in fields] for row in rows] for side in "ab")
    expected = [float(row[metric]) for row in rows]
    np.testing.assert_allclose(
        sightline.iou(a, b, metric=metric, aligned=True), expected, atol=1e-7
    )
