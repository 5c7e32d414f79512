"""A bag's TF, read a little ahead of its clouds."""

from collections.abc import Callable, Iterator

from sightline._pose import Pose
from sightline._replay.bags import TRANSFORMS, decode
from sightline._replay.storages import Message, Topic
from sightline._replay.tf_tree import TfTree, plain_frame

#: Transforms count if they were recorded at most this long after a cloud.
_LOOK_AHEAD_NS = 2 * 10**9


def _namespace_of(topic: str) -> str:
    """With a slash at each end."""
    name = "/" + topic.lstrip("/")
    return name[: name.rindex("/") + 1]


def _tf_topics(listed: list[Topic]) -> tuple[list[str], list[str]]:
    """The static ones, and the others."""
    topics = [topic.name for topic in listed if topic.type == TRANSFORMS and topic.messages]
    static = [name for name in topics if name.endswith("_static")]
    return static, [name for name in topics if name not in static]


def has_motion(topics: list[Topic]) -> bool:
    return bool(_tf_topics(topics)[1])


class Transforms(TfTree):
    """`read` gives the messages of some of the bag's `topics`.

    Several robots may each have a TF topic, with the same names for their frames. A frame then
    follows the topic whose namespace is nearest to that of the clouds.
    """

    def __init__(
        self, read: Callable[[list[str]], Iterator[Message]], topics: list[Topic], cloud_topic: str
    ) -> None:
        super().__init__()
        self._cloud_topic = cloud_topic
        #: The namespaces that are nearest of those that have given each frame's parent.
        self._namespaces: dict[str, set[str]] = {}
        self._fixed, self._moving = map(read, _tf_topics(topics))
        self._read_until_ns = -1

    def catch_up(self, log_time_ns: int) -> None:
        """For a cloud that was recorded then."""
        for fixed in self._fixed:
            self._add_message(fixed, is_static=True)
        until_ns = log_time_ns + _LOOK_AHEAD_NS
        while self._read_until_ns <= until_ns and (message := next(self._moving, None)):
            self._read_until_ns = message.log_time_ns
            self._add_message(message, is_static=False)

    def _add_message(self, message: Message, is_static: bool) -> None:
        for each in decode(message, TRANSFORMS).transforms:
            if self._admit(plain_frame(each.child_frame_id), _namespace_of(message.topic)):
                self.add(each, is_static)

    def _nearness(self, namespace: str) -> int:
        return len(namespace) if _namespace_of(self._cloud_topic).startswith(namespace) else -1

    def _admit(self, child: str, namespace: str) -> bool:
        known = self._namespaces.setdefault(child, {namespace})
        if namespace in known:
            return True
        lead = self._nearness(namespace) - self._nearness(next(iter(known)))
        if lead > 0:
            known.clear()
            self.forget(child)
        if lead >= 0:
            known.add(namespace)
        return lead >= 0

    def _parent_from(self, child: str, stamp: int) -> Pose:
        if len(namespaces := self._namespaces[child]) > 1:
            raise ValueError(
                f"the TF topics in {' and '.join(sorted(namespaces))} each place {child}, and "
                f"{self._cloud_topic} is in none of them; keep one in the bag"
            )
        return super()._parent_from(child, stamp)
