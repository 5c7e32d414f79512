#!/usr/bin/env python3
"""Installs a ROS 2 for the node's tests into a folder of its own, with a setup.sh like ROS's.

    install_test_ros.py FOLDER

rclpy comes from a third party's wheels on PyPI. They lack vision_msgs and tf2_msgs, so ROS's own
generators make the types that the node uses. Nothing is added to the Python that runs this.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from importlib import import_module
from pathlib import Path

#: ROS 2 Kilted.
WHEELS = [
    "ros-rclpy[fastrtps]==9.1.*",
    "ros-diagnostic-msgs==5.5.*",
    "ros-sensor-msgs==5.5.*",
    "ros-visualization-msgs==5.5.*",
    "catkin-pkg",
]
MESSAGES = {
    "tf2_msgs": {"TFMessage": "geometry_msgs/TransformStamped[] transforms"},
    "vision_msgs": {
        "BoundingBox3D": "geometry_msgs/Pose center; geometry_msgs/Vector3 size",
        "Detection3D": "std_msgs/Header header; ObjectHypothesisWithPose[] results; "
        "BoundingBox3D bbox; string id",
        "Detection3DArray": "std_msgs/Header header; Detection3D[] detections",
        "ObjectHypothesis": "string class_id; float64 score",
        "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis; "
        "geometry_msgs/PoseWithCovariance pose",
    },
}
USED_PACKAGES = ["builtin_interfaces", "geometry_msgs", "std_msgs"]
GENERATORS = {
    "rosidl_generator_c": "GenerateC",
    "rosidl_generator_py": "GeneratePython",
    "rosidl_typesupport_c": "GenerateCTypesupport",
    "rosidl_typesupport_fastrtps_c": "GenerateFastRTPSCTypesupport",
    "rosidl_typesupport_introspection_c": "GenerateIntrospectionCTypesupport",
}
#: ROS looks a package's type support up by these names.
TYPE_SUPPORTS = [name for name in GENERATORS if "typesupport" in name]


def generate(package: str, root: Path, out: Path) -> None:
    """Writes the package's C and Python sources to `out`."""
    (out / "msg").mkdir(parents=True)
    for name, fields in MESSAGES[package].items():
        (out / f"msg/{name}.msg").write_text(fields.replace("; ", "\n") + "\n")
    includes = [str(root / "share" / used) for used in USED_PACKAGES]
    translator = import_module("rosidl_adapter.cli").TranslateMsgToIDL("msg2idl")
    files = [f"{out}:msg/{name}.msg" for name in MESSAGES[package]]
    definitions = translator.translate(package, files, includes, out)
    for module, name in GENERATORS.items():
        generator = getattr(import_module(f"{module}.cli"), name)
        generator(module).generate(package, definitions, includes, out)


def build(package: str, sources: Path, root: Path, site: Path) -> None:
    files = [each for each in sorted(sources.rglob("*.c*")) if ".ep." not in each.name]
    files += sources.glob("*.ep.rosidl_typesupport_c.c")
    folders = [sources.parent, root / "include", *(root / "include").iterdir()]
    folders += [Path(sysconfig.get_path("include")), Path(import_module("numpy").get_include())]
    kinds = [*GENERATORS, "rosidl_typesupport_fastrtps_cpp"]
    libraries = [f"{used}__{kind}" for used in USED_PACKAGES for kind in kinds]
    libraries += [*TYPE_SUPPORTS, "rosidl_runtime_c", "rcutils", "fastcdr", "stdc++"]
    # All in one file, where ROS's build makes one for each generator.
    library = site / package / f"{package}_s__rosidl_typesupport_c.so"
    shutil.copytree(sources, site / package)
    command = ["cc", "-shared", "-fPIC", "-w", "-o", library, *files, f"-L{root}/lib"]
    command += [f"-I{folder}" for folder in folders] + [f"-l{name}" for name in libraries]
    subprocess.run(list(map(str, command)), check=True)
    for name in TYPE_SUPPORTS:
        (root / f"lib/lib{package}__{name}.so").symlink_to(library)


def main(folder: str) -> None:
    root = Path(folder).absolute()
    site = Path(sysconfig.get_path("purelib", vars={"base": root}))
    install = ["install", "--quiet", "--no-compile", "--no-warn-script-location"]
    subprocess.run([sys.executable, "-m", "pip", *install, "--prefix", root, *WHEELS], check=True)
    sys.path.insert(0, str(site))
    os.environ["AMENT_PREFIX_PATH"] = str(root)
    for package in MESSAGES:
        with tempfile.TemporaryDirectory() as temporary:
            generate(package, root, Path(temporary, package))
            build(package, Path(temporary, package), root, site)
    libraries = ":".join(map(str, [root / "lib", *sorted(site.glob("ros_*.libs"))]))
    (root / "setup.sh").write_text(
        f'export AMENT_PREFIX_PATH="{root}"\n'
        f'export LD_LIBRARY_PATH="{libraries}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}"\n'
        f'export PYTHONPATH="{site}${{PYTHONPATH:+:$PYTHONPATH}}"\n'
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
