"""An iterator whose next items can be seen before they are taken."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


class Lookahead(Iterator[Item]):
    def __init__(self, items: Iterable[Item]) -> None:
        self._remaining, self._ahead = iter(items), deque[Item]()
        self.taken = 0

    def peek(self, index: int) -> Item | None:
        if not index and not self._ahead:  # the usual case, for every line of a text
            for item in self._remaining:
                self._ahead.append(item)
                return item
        elif index >= len(self._ahead):
            self._ahead.extend(islice(self._remaining, index + 1 - len(self._ahead)))
        return self._ahead[index] if index < len(self._ahead) else None

    def __next__(self) -> Item:
        item = self._ahead.popleft() if self._ahead else next(self._remaining)
        self.taken += 1
        return item
