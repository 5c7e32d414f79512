"""`sightline ros`: a Pipeline as a ROS 2 node. Only node.py and parameters.py import ROS."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class NodeOptions:
    """The command's arguments."""

    config: str
    overrides: Sequence[str] = ()
    model_dir: str | None = None
    #: For a config without `sensors`.
    topic: str = ""
    rig_frame: str = ""
    world_frame: str = ""
    #: 0 for the default.
    match_within: float = 0
    wait: float = 0.1
    ros_arguments: Sequence[str] = ()


def how_to_install(package: str) -> str:
    distribution = os.environ.get("ROS_DISTRO", "$ROS_DISTRO")
    return f"apt install ros-{distribution}-{package.replace('_', '-')}"


def serve(options: NodeOptions) -> None:
    """Runs until SIGINT or SIGTERM."""
    try:
        from sightline._ros.node import run_node
    except ImportError as error:
        package = (error.name or "rclpy").partition(".")[0]
        if package.endswith("_msgs"):
            raise ImportError(f"ros needs {package}: {how_to_install(package)}") from None
        raise ImportError(
            f"ros needs ROS 2's rclpy, which {sys.executable} cannot load ({error}). Install ROS 2 "
            "Humble or later, run `source /opt/ros/DISTRIBUTION/setup.bash`, and install "
            "sightline3d for the Python that ROS was built for"
        ) from None
    run_node(options)
