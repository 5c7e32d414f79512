"""The keys that a running Pipeline takes, as the node's parameters."""

from array import array
from collections.abc import Callable, Sequence
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult

from sightline._ros.detector import Detector, is_live

#: ROS declares these itself.
_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides")


def _is_of_ros(name: str) -> bool:
    return name.partition(".")[0] in _ROS_OWN


def _is_listed(key: str) -> bool:
    """A head's anchors, tensors and the like would bury its thresholds."""
    section, *path = key.split(".")
    if section == "head" and len(path) > 1:
        return path[0] in ("class_thresholds", "distance_bands")
    return not key.rpartition(".")[2].isdigit()


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, array) else value


def offer_parameters(node: Any, detector: Detector, on_change: Callable[[], None]) -> None:
    """`node` must allow undeclared parameters, and have declared those that it was started with."""
    given = {name: _plain(each.value) for name, each in node.get_parameters_by_prefix("").items()}
    for name in (name for name in given if not is_live(name) and not _is_of_ros(name)):
        # A parameter file may be meant for many nodes, so this is no error.
        node.get_logger().warning(f"the parameter {name} is not read; a config's key needs --set")
    start = {name: value for name, value in given.items() if is_live(name)}
    detector.set(start)
    on_change()
    for name in start:
        node.undeclare_parameter(name)
    # Any type, so that a threshold of 0 can become 0.5.
    descriptor = {"dynamic_typing": True, "description": "As in the config"}

    def declare(name: str, value: Any) -> None:
        node.declare_parameter(name, value, ParameterDescriptor(**descriptor), ignore_override=True)

    for name in filter(_is_listed, detector.stated_keys):
        value = detector.pipeline.get(name)
        if name not in start and isinstance(value, bool | int | float | str):
            declare(name, value)
    for name, value in start.items():
        declare(name, value)

    def change(parameters: Sequence[Any]) -> Any:
        changes = {each.name: _plain(each.value) for each in parameters}
        changes = {name: value for name, value in changes.items() if not _is_of_ros(name)}
        try:
            if changes:
                detector.set(changes)
                on_change()
        except (ValueError, TypeError, RuntimeError, MemoryError) as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(change)
