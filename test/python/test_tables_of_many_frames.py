"""Without a tracker too, the boxes of one frame do not suppress those of another."""

from pathlib import Path

import pytest

import sightline

TABLE = """x,y,z,dx,dy,dz,yaw,score,frame,name
10,0,0,4,2,2,0,0.5,7,a
10,0,0,4,2,2,0,0.9,3,b
10.1,0,0,4,2,2,0,0.8,7,c
10.1,0,0,4,2,2,0,0.4,3,d
"""
CONFIG = "version: 1\nhead: {type: boxes}\nnms: [{metric: iou_bev, threshold: 0.1}]\n"


@pytest.fixture
def files(program):
    Path("drive.csv").write_text(TABLE)
    Path("my.yaml").write_text(CONFIG)
    return program


def test_run_takes_each_frame_alone(files):
    files("run", "my.yaml", "drive.csv", "--out", "out", "--picture")
    found = sightline.read_boxes("out/drive.csv")
    assert found.extras["name"].tolist() == ["b", "c"]
    assert found.extras["frame"].tolist() == [3, 7]
    assert sorted(path.name for path in Path("out/drive").iterdir()) == ["000003.png", "000007.png"]


def test_nms_takes_each_frame_alone(files):
    printed = files("nms", "drive.csv", "--metric", "iou_bev", "--threshold", "0.1", "--indices")
    assert printed.split() == ["1", "2"]


def test_python_asks_for_one_frame(files):
    table = sightline.read_boxes("drive.csv")
    pipeline = sightline.Pipeline("my.yaml")
    with pytest.raises(ValueError, match="column frame has several numbers"):
        pipeline.run_boxes(table)
    assert pipeline.run_boxes(table[table.extras["frame"] == 7]).extras["name"].tolist() == ["c"]
