"""Recordings that are kept for the next run."""

from collections import OrderedDict
from collections.abc import Hashable
from math import inf
from typing import Generic, TypeVar

T = TypeVar("T")


class Memo(Generic[T]):
    """Past `most` entries or `budget` bytes, the least recently used go."""

    def __init__(self, most: int, budget: float = inf) -> None:
        self._most, self._budget = most, budget
        self._entries: OrderedDict[Hashable, tuple[T, int]] = OrderedDict()
        self._nbytes = 0

    def get(self, key: Hashable) -> T | None:
        if (entry := self._entries.get(key)) is None:
            return None
        self._entries.move_to_end(key)
        return entry[0]

    def put(self, key: Hashable, value: T, nbytes: int) -> None:
        if nbytes > self._budget or key in self._entries:
            return
        self._entries[key] = value, nbytes
        self._nbytes += nbytes
        while len(self._entries) > self._most or self._nbytes > self._budget:
            self._nbytes -= self._entries.popitem(last=False)[1][1]
