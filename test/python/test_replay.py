import csv
import json
import os
import re
import signal
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import sightline

pytest.importorskip("rosbags")
pytest.importorskip("mcap")

from rosbags import rosbag2
from rosbags.highlevel import AnyReader

from recordings import KINDS, PERIOD, START, XYZI, Recording, command, drive, files_in, replay
from sightline._replay.bags import POINT_CLOUD, decode, open_bag
from sightline._replay.point_cloud2 import records_of
from sightline._replay.rig import Rig
from sightline._replay.transforms import Transforms
from test_networks import FILES, save_models

PROGRAM = Path(__file__).parents[2] / "build/bin/sightline"
SWEEPS = ["--set", "preprocess.past_sweeps=2"]


@pytest.fixture
def config(configs):
    return configs / "geometric.yaml"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def rows_of(path, **options):
    return list(csv.DictReader(path.read_text().splitlines(), **options))


def boxes_in(path):
    return np.float32([list(row.values())[:7] for row in rows_of(path)])


def assert_boxes(path, config, points):
    expected = sightline.Pipeline(config).run(points).boxes
    assert len(expected) > 0
    np.testing.assert_array_equal(boxes_in(path), expected)


@pytest.mark.parametrize("kind", KINDS)
def test_every_storage_gives_boxes_stamps_and_frame_ids(kind, config, street, tmp_path, out):
    bag = drive(tmp_path / kind, street).save()
    assert replay(config, bag, "--out", out) == 0
    index = rows_of(out / bag.stem / "frames.tsv", delimiter="\t")
    assert [(int(row["stamp_ns"]), row["frame_id"]) for row in index] == [
        (START + frame * PERIOD, "lidar") for frame in range(3)
    ]
    assert_boxes(out / bag.stem / index[2]["file"], config, street - np.float32([1, 0, 0]))


@pytest.mark.parametrize(
    "layout",
    [
        {
            "dtype": np.dtype(
                [("ring", "u1"), ("z", "f8"), ("x", "f4"), ("intensity", "u2"), ("y", "f4")]
            )
        },
        {"dtype": np.dtype([("x", "f4"), ("y", "f4"), ("z", "f4")])},
        {"dtype": XYZI.newbyteorder(">")},
        {"dtype": XYZI.newbyteorder(">"), "rows": 4, "padding": 3},
        {"rows": 4, "padding": 7},
    ],
)
def test_any_layout_gives_the_same_boxes(layout, config, street, tmp_path, out):
    street = street[len(street) % 4 :]
    assert (
        replay(config, Recording(tmp_path / "a").cloud(street, **layout).save(), "--out", out) == 0
    )
    assert_boxes(out / "a/000000.csv", config, street)


def test_the_summary_gives_each_stages_times(config, street, tmp_path, out, capfd):
    assert replay(config, drive(tmp_path / "a", street).save(), "--out", out) == 0
    rows = re.findall(r"^  (\w+) +(\S+) ms +(\S+) ms$", capfd.readouterr().err, re.MULTILINE)
    assert [stage for stage, _, _ in rows] == ["read", "bev", "head", "nms", "write"]
    assert all(0 < float(median) <= float(slow) for _, median, slow in rows)


def test_points_are_not_copied_from_the_message(street, tmp_path):
    with open_bag(drive(tmp_path / "a.mcap", street, 1).save()) as bag:
        (message,) = bag.messages(["/points"])
    rows = records_of(decode(message, POINT_CLOUD)).data
    assert np.shares_memory(rows, np.frombuffer(message.data, "u1"))


@pytest.mark.parametrize("kind", ["ros1.bag", "sqlite", "bare.mcap", "unindexed.mcap"])
def test_memory_does_not_grow_with_the_bag(kind, street, tmp_path):
    path = drive(tmp_path / kind, street, 120).save()
    with open_bag(path) as bag:
        tracemalloc.start()
        size = sum(len(message.data) for message in bag.messages(["/points"]))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < size / 2


def test_topics_are_listed_unless_one_is_clear(config, street, tmp_path, out, capfd):
    two = Recording(tmp_path / "two").cloud(street[:9], topic="/rear").cloud(street).save()
    none = Recording(tmp_path / "none").transform("/tf", START, "a", "b", (0, 0, 0)).save()
    assert replay(config, two, none, "--out", out) == 1
    said = capfd.readouterr().err
    assert all(text in said for text in ("--topic", "/rear", "/points", "/tf  tf2_msgs"))
    assert replay(config, two, "--out", out, "--topic", "/front") == 1
    assert replay(config, two, "--out", out, "--topic", "points") == 0
    assert_boxes(out / "two/000000.csv", config, street)


def test_failures_are_listed_and_the_rest_runs(config, street, tmp_path, out, capfd):
    bag = Recording(tmp_path / "a").cloud(street, cut=5).cloud(street, START + 1)
    bag = bag.cloud(street[:0], START + 2).save()
    broken = [drive(tmp_path / kind, street).save() for kind in ("ros1.bag", "b.mcap", "c.db3")]
    for path in broken:
        path.write_bytes(path.read_bytes()[:5000])
    (tmp_path / "d.bin").write_bytes(bytes(5))
    assert replay(config, *broken, tmp_path / "d.bin", bag, "--out", out) == 1
    said = capfd.readouterr().err
    assert f"{bag}, frame 0: data has" in said
    assert all(f"error: {path}: " in said for path in (*broken, tmp_path / "d.bin"))
    assert "5 failed: ros1.bag, b.mcap, c.db3, d.bin, a (frame 0)" in said
    assert set(files_in(out / "a")) == {
        "000001.csv",
        "000002.csv",
        "frames.tsv",
    }


def test_a_bag_that_holds_less_than_it_lists_fails(config, street, tmp_path, out, capfd):
    metadata = drive(tmp_path / "a", street).save() / "metadata.yaml"
    metadata.write_text(metadata.read_text().replace("message_count: 3", "message_count: 4"))
    assert replay(config, metadata, "--out", out) == 1
    assert "lists 4 clouds, but holds only 3" in capfd.readouterr().err
    assert not (out / "a/frames.tsv").exists()


def test_bad_plans_are_refused_before_any_work(config, configs, street, tmp_path, out, capfd):
    first, second = (drive(tmp_path / name, street, 1).save() for name in ("a", "a.mcap"))
    for words, cause in [
        ([config, first, second, "--out", out], "would both be written"),
        ([config, first, "--out", tmp_path], "would overwrite an input"),
        ([config, first, "--out", out, "--set", "head.typo=1"], "typo"),
        ([configs / "camera_on_sight.yaml", first, "--out", out], "head"),
    ]:
        assert replay(*words) == 1
        assert cause in capfd.readouterr().err
        assert not out.exists()
    assert replay(config, first, "--out", out, "--format", "xml") == 2


@pytest.mark.parametrize(("module", "extra"), [("rosbags", "bags"), ("ray", "ray")])
def test_a_missing_extra_is_named(module, extra, config, tmp_path, out, monkeypatch, capfd):
    monkeypatch.setitem(sys.modules, module, None)
    assert replay(config, tmp_path / "a.bag", "--out", out, "--ray", "127.0.0.1:1") == 1
    assert f"sightline3d[{extra}]" in capfd.readouterr().err


@pytest.mark.skipif(not PROGRAM.exists(), reason="the program is not built")
@pytest.mark.parametrize("form", ["csv", "json"])
def test_files_equal_those_of_the_program(form, config, street, tmp_path, out):
    (tmp_path / "in").mkdir()
    np.pad(street, [(0, 0), (0, 1)]).tofile(tmp_path / "in/a.bin")
    np.pad(street, [(0, 0), (0, 2)]).tofile(tmp_path / "in/b.PCD.bin")
    words = [config, tmp_path / "in", "--format", form]
    subprocess.run([PROGRAM, "run", *words, "--out", tmp_path / "run"], check=True)
    assert replay(*words, "--out", out) == 0
    for name in (f"a.{form}", f"b.{form}"):
        assert b"car" in (out / name).read_bytes()
        assert (out / name).read_bytes() == (tmp_path / "run" / name).read_bytes()


@pytest.mark.parametrize(("kind", "storage"), [("ros1.bag", "mcap"), ("mcap", "sqlite3")])
def test_the_written_bag_holds_boxes_in_the_clouds_frame(
    kind, storage, config, street, tmp_path, out
):
    bag = drive(tmp_path / kind, street, 2).save()
    lifted = ["--set", "preprocess.model_from_sensor.translation=[0, 0, 1]"]
    for _ in range(2):
        assert replay(config, bag, "--out", out, "--bag-storage", storage, *lifted) == 0
    with AnyReader([out / bag.stem / "bag"]) as reader:
        messages = [
            (link.topic, reader.deserialize(data, link.msgtype))
            for link, _, data in reader.messages()
        ]
    assert len(messages) == 6
    first = dict(messages[:3])
    cloud, found = first["/points"], first["/sightline/detections"]
    np.testing.assert_array_equal(np.frombuffer(cloud.data, "f4").reshape(-1, 4)[:, :3], street)
    assert found.header == cloud.header
    assert (found.header.stamp.nanosec, found.header.frame_id) == (START % 10**9, "lidar")
    (box,), (detection,) = boxes_in(out / bag.stem / "000000.csv"), found.detections
    place, turn, size = (
        detection.bbox.center.position,
        detection.bbox.center.orientation,
        detection.bbox.size,
    )
    yaw = 2 * np.arctan2(turn.z, turn.w)
    assert [place.x, place.y, place.z + 1, size.x, size.y, size.z, yaw] == pytest.approx(
        box, abs=1e-6
    )
    assert detection.results[0].hypothesis.class_id == "car"
    clear, cube, label = first["/sightline/markers"].markers
    assert (clear.action, cube.type, label.type) == (
        clear.DELETEALL,
        cube.CUBE,
        cube.TEXT_VIEW_FACING,
    )
    assert (cube.pose, cube.scale, label.text[:4]) == (detection.bbox.center, size, "car ")


def test_poses_are_interpolated_along_the_tree(tmp_path):
    bag = Recording(tmp_path / "ros1.bag").transform(
        "/tf_static", START, "base", "/lidar", (1, 0, 2)
    )
    bag.transform("/tf", START, "map", "odom", (100, 0, 0))
    bag.transform("/tf", START, "odom", "base", (0, 0, 0), yaw=np.pi - 0.5)
    bag.transform("/tf", START + 4 * PERIOD, "odom", "base", (8, 0, 0), yaw=1.5 - np.pi).save()
    for world, x in [("", 1), ("map", 101)]:
        with open_bag(bag.path) as opened:
            transforms = Transforms(opened.messages, opened.topics, "/points")
            transforms.catch_up(START)
            rig = Rig(transforms, {"": None}, world_frame=world)
            rig.locate({"": "lidar"}, START)
            pose = rig.pose(START + PERIOD)
            assert pose.translation == pytest.approx([x, 0, 2])
            assert np.abs(pose.rotation_wxyz) == pytest.approx([0, 0, 0, 1])
            with pytest.raises(ValueError, match=r"0\.500 s outside the TF from base to odom"):
                rig.pose(START + 9 * PERIOD)
            rig.locate({"": "radar"}, START)
            with pytest.raises(ValueError, match="does not join radar"):
                rig.pose(START)


def test_sweeps_follow_tf_and_never_cross_bags(config, street, tmp_path, out):
    for name, start in [("a", 0), ("b", 2)]:
        bag = Recording(tmp_path / name)
        for frame in (start, start + 1):
            stamp = START + frame * PERIOD
            bag.cloud(street[frame % 2 :: 2] - np.float32([frame, 0, 0]), stamp)
            bag.transform("/tf", stamp, "odom", "lidar", (frame, 0, 0))
        bag.save()
    assert replay(config, tmp_path / "a", tmp_path / "b", "--out", out, *SWEEPS) == 0
    assert_boxes(out / "a/000001.csv", config, street - np.float32([1, 0, 0]))
    assert replay(config, tmp_path / "b", "--out", tmp_path / "alone", *SWEEPS) == 0
    assert files_in(out / "b") == files_in(tmp_path / "alone/b")
    assert rows_of(out / "b/000000.csv") != rows_of(out / "b/000001.csv") != []


def test_sweeps_without_tf_need_a_sensor_that_stands_still(config, street, tmp_path, out, capfd):
    words = [config, drive(tmp_path / "a", street).save(), "--out", out, *SWEEPS]
    assert replay(*words) == 1
    assert "no /tf" in capfd.readouterr().err
    assert replay(*words, "--world-frame", "lidar") == 0


def test_resume_keeps_only_what_this_config_finished(config, street, tmp_path, out, capfd):
    words = [config, drive(tmp_path / "a", street).save(), "--out", out]
    assert replay(*words) == 0
    whole = files_in(out)
    (out / "a/000001.csv").unlink()
    assert replay(*words, "--resume") == 0
    assert "2 frames skipped as finished" in capfd.readouterr().err
    (words[1] / "metadata.yaml").touch()
    assert replay(*words, "--resume") == 0
    assert "skipped" not in capfd.readouterr().err
    strict = ["--set", "head.score_threshold=0.999"]
    for change, shown in [(strict, "0.999"), (["--format", "json"], "json")]:
        assert replay(*words, "--resume", *change) == 1
        assert shown in capfd.readouterr().err
    assert files_in(out) == whole
    assert replay(*words, *strict) == 0
    assert rows_of(out / "a/000000.csv") == []


@pytest.mark.parametrize("name", ["s.bin", "ros1.bag", "mcap"])
def test_resume_keeps_no_result_of_another_input(name, config, street, tmp_path, out, capfd):
    def save(day, shift):
        path = tmp_path / day / name
        path.parent.mkdir(exist_ok=True)
        if name == "s.bin":
            np.pad(street + np.float32(shift), [(0, 0), (0, 1)]).tofile(path)
        else:
            drive(path, street + np.float32(shift)).save()
        for each in (path, *path.glob("*")):
            os.utime(each, ns=(START, START))
        return path

    first, second = save("day1", 0), save("day2", 1)
    assert replay(config, second, "--out", tmp_path / "fresh") == 0
    assert replay(config, first, "--out", out, "--resume") == 0
    before = files_in(out)
    assert replay(config, second, "--out", out, "--resume") == 1
    assert f"a result of {first} with one of {second}" in capfd.readouterr().err
    assert files_in(out) == before
    assert replay(config, second, "--out", out, "--resume", "--overwrite") == 0
    assert "skipped" not in capfd.readouterr().err
    assert files_in(out) == files_in(tmp_path / "fresh")
    assert replay(config, second, "--out", out, "--resume") == 0
    assert "0 done, 1 file skipped" in capfd.readouterr().err
    os.utime(next(second.glob("*.mcap"), second), ns=(START, START - 10**10))
    assert replay(config, second, "--out", out, "--resume") == 0
    assert "skipped" not in capfd.readouterr().err


def test_resume_refuses_a_changed_model(configs, street, tmp_path, out, capfd):
    save_models(tmp_path, "pillars")
    np.save(tmp_path / "a.npy", np.pad(street[:9], [(0, 0), (0, 2)]))
    words = [configs / "centerpoint_autoware.yaml", tmp_path / "a.npy", "--out", out, "--resume"]
    words += ["--model-dir", tmp_path, "--set", FILES, "--set", "preprocess.past_sweeps=0"]
    assert replay(*words) == replay(*words) == 0
    assert "1 file skipped" in capfd.readouterr().err
    save_models(tmp_path, 100)
    assert replay(*words) == 1
    said = capfd.readouterr().err
    assert "network.encoder" in said
    assert "network.backbone" not in said


@pytest.mark.parametrize("began_as_ours", [False, True])
def test_only_a_written_bag_is_replaced(began_as_ours, config, street, tmp_path, out, capfd):
    words = [config, drive(tmp_path / "a", street, 1).save(), "--out", out, "--write-bag"]
    if began_as_ours:
        assert replay(*words) == 0
        (out / "a/bag/notes.md").write_text("mine")
    else:
        (out / "a").mkdir(parents=True)
        drive(out / "a/bag", street, 1).save()
    before = files_in(out)
    assert replay(*words) == 1
    assert re.search(f"{out}/a/bag/.*: this output would overwrite", capfd.readouterr().err)
    assert files_in(out) == before
    assert replay(*words, "--overwrite") == 0
    assert set(files_in(out / "a/bag")) == {"metadata.yaml", "bag.mcap"}


@pytest.mark.parametrize("was_stopped", [False, True])
def test_a_shorter_bag_leaves_no_earlier_frames(was_stopped, config, street, tmp_path, out):
    longer, shorter = drive(tmp_path / "a", street), drive(tmp_path / "a.mcap", street, 1)
    assert replay(config, longer.save(), "--out", out, "--write-bag") == 0
    (out / "a/mine.csv").touch()
    if was_stopped:
        (out / "a/frames.tsv").unlink()
    assert replay(config, shorter.save(), "--out", out) == 1
    assert replay(config, shorter.path, "--out", out, "--overwrite") == 0
    assert {path.name for path in (out / "a").iterdir()} == {"000000.csv", "frames.tsv", "mine.csv"}


@pytest.mark.parametrize("near", [-51.2, 0.4])
def test_millimetres_fail_in_files_and_bags(near, config, street, tmp_path, out, capfd):
    no_returns = np.repeat(np.float32([[0] * 3, [np.nan] * 3]), 5 * len(street), axis=0)
    for name, scale in [("m", 1), ("mm", 1000)]:
        points = np.vstack([np.abs(street) * scale + np.float32([scale, 0, 0]), no_returns])
        np.save(tmp_path / f"{name}.npy", points)
        inputs = [tmp_path / f"{name}.npy", tmp_path / name]
        Recording(inputs[1]).cloud(no_returns).cloud(points, START + 1).cloud(
            points, START + 2
        ).save()
        narrowed = f"bev.range=[{near}, -51.2, -5, 51.2, 51.2, 5]"
        assert replay(config, *inputs, "--out", out, "--set", narrowed) == (scale > 1)
        said = capfd.readouterr().err
        places = [inputs[0], f"{inputs[1]}, frame 1", f"{inputs[1]}, frame 2"]
        assert [f"error: {place}: 100% of the points" in said for place in places] == [
            scale > 1
        ] * 3


def test_a_lone_file_of_compressed_messages_asks_for_its_folder(
    config, street, tmp_path, out, capfd
):
    recording = drive(tmp_path / "a", street)
    writer = rosbag2.Writer(recording.path, version=8, storage_plugin=rosbag2.StoragePlugin.MCAP)
    writer.set_compression(rosbag2.CompressionMode.MESSAGE, rosbag2.CompressionFormat.ZSTD)
    with writer:
        link = writer.add_connection("/points", POINT_CLOUD, typestore=recording.store)
        for log_time, _, _, data in recording.messages:
            writer.write(link, log_time, data)
    assert replay(config, tmp_path / "a/a.mcap", "--out", out) == 1
    assert capfd.readouterr().err.count("give the bag's folder") == 1
    assert replay(config, tmp_path / "a", "--out", out) == 0


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_resumes_to_the_same_files(stop, config, street, tmp_path, out):
    words = [config, drive(tmp_path / "a.mcap", street, 60).save(), "--write-bag", "--out"]
    process = subprocess.Popen(
        [sys.executable, "-m", "sightline", "replay", *words, out],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and not (out / "a/000002.csv").exists():
        time.sleep(0.001)
    process.send_signal(stop)
    assert process.wait() == (-stop if stop == signal.SIGKILL else 1)
    assert not (out / "a/bag").exists()
    assert replay(*words, out, "--resume") == replay(*words, tmp_path / "whole") == 0
    assert files_in(out) == files_in(tmp_path / "whole")


def test_run_takes_bags_with_all_its_options(config, street, tmp_path, out):
    (tmp_path / "in").mkdir()
    for name in ("a.mcap", "ros1.bag"):
        drive(tmp_path / "in" / name, street, 1).save()
    words = [config, tmp_path / "in", "--picture", "--save-candidates"]
    assert command("run", *words, "--out", out, "--threads", "2") == 0
    assert set(files_in(out / "a")) == {
        "000000.csv",
        "000000.png",
        "candidates/000000.csv",
        "frames.tsv",
    }
    assert_boxes(out / "ros1/000000.csv", config, street)
    assert replay(*words, "--out", tmp_path / "replayed") == 0
    assert files_in(out) == files_in(tmp_path / "replayed")


def test_replay_takes_only_clouds_from_among_tables(config, street, tmp_path, out):
    (tmp_path / "in").mkdir()
    np.save(tmp_path / "in/a.npy", np.pad(street, [(0, 0), (0, 5)]))
    labels = "x,y,z,dx,dy,dz,yaw,score\n1,2,3,4,2,1,0,1\n"
    (tmp_path / "in/a.csv").write_text(labels)
    assert replay(config, tmp_path / "in", "--out", out) == 0
    assert_boxes(out / "a.csv", config, street)
    assert replay(config, tmp_path / "in", "--out", tmp_path / "in") == 1
    assert (tmp_path / "in/a.csv").read_text() == labels


def test_a_failed_frame_or_bag_keeps_no_earlier_result(config, street, tmp_path, out):
    path = drive(tmp_path / "a.mcap", street, 2).save()
    assert replay(config, path, "--out", out) == 0
    whole = files_in(out)
    assert replay(config, path, "--out", out, "--topic", "/typo") == 1
    assert files_in(out) == whole
    Recording(path).cloud(street).cloud(street, START + 1, cut=5).save()
    assert replay(config, path, "--out", out) == 1
    assert set(files_in(out / "a")) == {"000000.csv", "frames.tsv"}
    path.write_bytes(b"cut short")
    assert replay(config, path, "--out", out) == 1
    assert files_in(out / "a") == {}


def test_recorded_bags(config, test_data, out, capfd):
    assert (
        replay(config, test_data / "data/bags", "--out", out, "--format", "json", "--write-bag")
        == 1
    )
    said = capfd.readouterr().err
    assert said.count("failed:") == 1
    assert "/sensing/lidar/front/velodyne_packets  velodyne_msgs/msg/VelodyneScan" in said
    for name, points in [
        ("ouster_ros1_profile_zstd", [131072] * 2),
        ("ros2_many_types_synthetic", [200]),
    ]:
        with AnyReader([out / name / "bag"]) as reader:
            links = [link for link in reader.connections if link.msgtype == POINT_CLOUD]
            clouds = [
                reader.deserialize(data, POINT_CLOUD) for _, _, data in reader.messages(links)
            ]
        assert [cloud.height * cloud.width for cloud in clouds] == points
        header, result = (
            clouds[0].header,
            json.loads((out / name / "000000.json").read_text())["frame"],
        )
        assert result["frame_id"] == header.frame_id
        assert result["stamp_ns"] == header.stamp.sec * 10**9 + header.stamp.nanosec
