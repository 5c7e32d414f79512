"""Hands frames from the thread that receives them to the one that runs them."""

import threading
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Newest(Generic[Item]):
    """A queue that holds only the last item."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._item: Item | None = None
        self._is_closed = False

    def put(self, item: Item) -> bool:
        """Whether it took the place of another."""
        with self._changed:
            older, self._item = self._item, item
            self._changed.notify()
        return older is not None

    def take(self) -> Item | None:
        """Waits for an item. None once it is closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._is_closed or self._item is not None)
            item, self._item = self._item, None
            return None if self._is_closed else item

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()
