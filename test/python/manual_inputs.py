"""The files and free names that the manual's examples take for granted."""

import shutil
import sys
import types

import numpy as np

import sightline
from recordings import Recording, drive
from test_import_openpcdet import DATASET, PILLARS
from test_networks import AUTOWARE_MAPS, save_graph

#: Those of the shipped PointPillars config.
CHANNELS = {"cls_preds": 18, "box_preds": 42, "dir_cls_preds": 12}
CALIBRATION = """\
P2: 700 0 600 0 0 700 180 0 0 0 1 0
R0_rect: 1 0 0 0 1 0 0 0 1
Tr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 0
"""
#: The car of the `street` fixture.
LABEL = "Car 0 0 0 200 180 400 300 1.5 1.6 4 -5 1.7 12 -1.57\n"


def head_tensors():
    """One anchor scores."""
    tensors = {name: np.zeros((1, 248, 216, count), "f4") for name, count in CHANNELS.items()}
    tensors["cls_preds"] -= 9
    tensors["cls_preds"][0, 140, 37, 0] = 3
    return tensors


def save_network(folder, names, features, stride, maps, axes):
    """Every score is low but in cells with points."""
    from onnx.helper import make_node as node

    folder.mkdir(parents=True, exist_ok=True)
    encoder = [node("ReduceMax", ["in"], ["top"], axes=[1, 2]), node("Sign", ["top"], ["out"])]
    save_graph(folder / names[0], ["pillars", 32, features], encoder, ["out"])
    backbone, constants = [], {}
    for name, count in maps.items():
        is_score = not backbone
        constants[f"{name}_w"] = np.full((count, 1, 1, 1), 10 * is_score, "f4")
        constants[f"{name}_b"] = np.full(count, -9 if is_score else 0.5, "f4")
        backbone += [
            node("Conv", ["in", f"{name}_w", f"{name}_b"], [f"{name}_map"], strides=[stride] * 2),
            node("Transpose", [f"{name}_map"], [name], perm=axes),
        ]
    save_graph(folder / names[1], [1, 1, "rows", "columns"], backbone, maps, **constants)


def write_files(folder, configs, points):
    def put(content, *names):
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)

    shutil.copytree(configs, folder / "configs")
    put((configs / "pointpillars_kitti.yaml").read_bytes(), "model.yaml", "my_model.yaml")
    scans = ("scans", "logs", "kitti/velodyne", "kitti/velodyne_reduced")
    put(points.tobytes(), "scan.bin", *(f"{name}/000008.bin" for name in scans))
    put(CALIBRATION.encode(), "kitti/calib/000008.txt")
    put(LABEL.encode(), *(f"kitti/label_2/{name}.txt" for name in ("000008", "frame")))
    put(CALIBRATION.encode(), "kitti/calib/frame.txt")
    put(CALIBRATION.encode(), "tracking/calib/0000.txt")
    for name, track, score in (("label_02", 7, ""), ("detections", -1, " 0.9")):
        lines = (f"{frame} {track} {LABEL.strip()}{score}\n" for frame in range(2))
        put("".join(lines).encode(), f"tracking/{name}/0000.txt")
    drive(folder / "drive.mcap", points[:, :3], 2).save()
    rig = Recording(folder / "two_lidars.mcap")
    for name, y, half in (("left", 0.5, points[::2, :3]), ("right", -0.5, points[1::2, :3])):
        rig.transform("/tf_static", 0, "base_link", name, (0, y, 0))
        rig.cloud(half - np.float32([0, y, 0]), topic=f"/{name}/points", frame=name)
    rig.save()

    # A row of three cars that overlap, and the first again, further from the sensor.
    places = [(0, 20), (2, 20), (4, 20), (0, 21.5)]
    rows = np.float32([[*xy, 0, 4, 2, 1.5, 0, 1 - n / 5, 0] for n, xy in enumerate(places)])
    np.save(folder / "boxes.npy", rows)
    header = "x,y,z,dx,dy,dz,yaw,score,label"
    for name in ("boxes.csv", "candidates.csv"):
        np.savetxt(folder / name, rows, "%g", ",", header=header, comments="")

    put(f"{header}\n12,5,-1,4,2,1.5,0.25,0.5,car\n".encode(), "plain/000008.csv")
    put(f"{header}\n13,-5,-1,4,2,1.5,-0.25,1,car\n".encode(), "flipped/000008.csv")
    page = (configs.parent / "docs/fusion.md").read_text()
    put(page.split("```yaml FuseTwoPasses\n")[1].split("```")[0].encode(), "fuse.yaml")

    page = (configs.parent / "docs/sensors.md").read_text()
    rig = page.split("```yaml TwoLidars\n")[1].split("```")[0]
    put((configs / "geometric.yaml").read_bytes() + rig.encode(), "rig.yaml")

    np.savez_compressed(folder / "frame.npz", **head_tensors())
    shutil.copy(folder / "frame.npz", folder / "head_tensors.npz")
    put(b"x,y,z,dx,dy,dz,yaw\n11.895,5.301,-1,3.9,1.6,1.56,3.1416\n", "theirs.csv")
    put(DATASET.encode(), "OpenPCDet/tools/cfgs/dataset_configs/data.yaml")
    put(PILLARS.encode(), "OpenPCDet/tools/cfgs/kitti_models/pointpillar.yaml")
    pillars = sightline.Pipeline(folder / "model.yaml").prepare(points)
    np.savez(folder / "saved.npz", coords=pillars.coords, features=pillars.pillar_features)
    for name in (".", "model", "models"):
        files = ("pillar_encoder.onnx", "backbone_head.onnx")
        save_network(folder / name, files, 10, 2, CHANNELS, [0, 2, 3, 1])
    files = ("pts_voxel_encoder_centerpoint.onnx", "pts_backbone_neck_head_centerpoint.onnx")
    save_network(folder / "models/centerpoint", files, 9, 1, AUTOWARE_MAPS, [0, 1, 2, 3])


def free_names(points, monkeypatch):
    """What the Python examples use without defining it."""
    _stand_in_for_nuscenes(monkeypatch)
    tensors = head_tensors()
    boxes = np.float32([[12, 5, -1, 4, 1.6, 1.5, 0], [13, 5, -1, 4, 1.6, 1.5, 0]])
    scores = np.float32([0.8, 0.9])
    aliases = (tensors, "abc", ("cls", "box", "direction"))
    return {
        **{name: a for names in aliases for name, a in zip(names, tensors.values(), strict=True)},
        **dict(x=5, y=6, z=0, qw=1, qx=0, qy=0, qz=0, stamp=0, stamp_ns=0, pose=sightline.Pose()),
        **dict(np=np, numpy=np, sightline=sightline, boxes=boxes, scores=scores, points=points),
        "top": points - np.float32([1, 0, 1.8, 0][: points.shape[1]]),
        "rear": np.float32([[5, 0, 0, 1], [0.1, 0, 0, 1]]),
        "int8_tensors": tensors
        | {name: tensors[name].astype(np.int8) for name in ("cls_preds", "box_preds")},
        "model": lambda features, coords: tensors.values(),
        "your_network": lambda features, coords: (boxes, scores, [0, 0]),
    }


def _stand_in_for_nuscenes(monkeypatch):
    """nuscenes-devkit, with the data set's schema and one scan."""
    scan = {
        "channel": "LIDAR_TOP",
        "filename": "samples/LIDAR_TOP/000008.bin",
        "timestamp": 1532402927647951,
        "is_key_frame": True,
        **{f"{table}_token": table for table in ("sample", "ego_pose", "calibrated_sensor")},
    }
    tables = {
        "sample": {"token": "a1", "scene_token": "scene"},
        "scene": {"name": "scene-0003"},
        "ego_pose": {"translation": [400, 1100, 0], "rotation": [1, 0, 0, 0]},
        "calibrated_sensor": {"translation": [1, 0, 2], "rotation": [1, 0, 0, 0]},
    }
    data = types.SimpleNamespace(sample_data=[scan], get=lambda table, token: tables[table])
    devkit = types.SimpleNamespace(
        NuScenes=lambda version, root: data, create_splits_scenes=lambda: {"val": ["scene-0003"]}
    )
    for module in ("nuscenes", "nuscenes.utils", "nuscenes.utils.splits"):
        monkeypatch.setitem(sys.modules, module, devkit)
