import numpy as np
import pytest

import sightline


@pytest.fixture
def street():
    """Flat ground, and the two sides of a car at (12, 5) that face the sensor."""
    ground = np.mgrid[2:25:0.2, -8:12:0.2, -1.7:-1.6].reshape(3, -1).T
    side = np.mgrid[10:14:0.05, 4.2:4.3, -1.4:-0.2:0.1].reshape(3, -1).T
    rear = np.mgrid[10:10.1, 4.2:5.8:0.05, -1.4:-0.2:0.1].reshape(3, -1).T
    return np.vstack([ground, side, rear]).astype(np.float32)


def test_a_cloud_in_any_layout_gives_its_car(configs, street):
    pipeline = sightline.Pipeline(configs / "geometric.yaml")
    found = pipeline.run(street)
    assert len(found) == 1
    assert pipeline.classes[found.labels[0]].lower() == "car"
    assert sightline.iou(found.boxes, [[12, 5, -1, 4, 1.6, 1.5, 0]]) > 0.7
    assert list(found.stage_times) == ["bev", "head", "nms"]

    wide = np.hstack([street, street])
    for points in (np.asfortranarray(street), street.astype(np.float64), wide, wide[:, 3:]):
        np.testing.assert_array_equal(pipeline.run(points).boxes, found.boxes)
    assert pipeline.run(street[:0]).boxes.shape == (0, 7)
    assert pipeline.run([[np.nan, 0, 0]]).dropped["non_finite_points"] == 1
    assert len(found) == 1


def test_ready_made_boxes_and_overrides(configs, chain):
    boxes, scores = chain
    path = str(configs / "geometric.yaml")
    found = sightline.Pipeline(path).run({"boxes": boxes, "scores": scores})
    assert found.candidate_indices.tolist() == [0, 2]
    np.testing.assert_array_equal(found.boxes, boxes[[0, 2]])
    lenient = sightline.Pipeline(path, overrides=["nms.0.threshold=0.5"])
    assert len(lenient.run({"boxes": boxes, "scores": scores, "labels": [0, 0, 0]})) == 3


def test_bad_input_is_named(configs, tmp_path):
    with pytest.raises(OSError, match=r"missing\.yaml"):
        sightline.Pipeline(tmp_path / "missing.yaml")
    pipeline = sightline.Pipeline(configs / "geometric.yaml")
    with pytest.raises(ValueError, match=r"shape is \[8\]"):
        pipeline.run(np.zeros(8))
    with pytest.raises(ValueError, match="expected boxes, scores"):
        pipeline.run({"box": []})
