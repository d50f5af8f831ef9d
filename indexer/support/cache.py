"""A cache that is bounded by the size of its values, which `functools.lru_cache` is not."""

from typing import Generic, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")

_SIZE_OF_A_KEY = 200


class SizedCache(Generic[Key, Value]):
    """Empties itself when it is full, but always holds the latest value. Threads may share it."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._values: dict[Key, Value] = {}
        self._size = 0

    def get(self, key: Key) -> Value | None:
        return self._values.get(key)

    def add(self, key: Key, value: Value, size: int) -> None:
        """`size` is in characters, or roughly in bytes."""
        if self._size > self._capacity and len(self._values) > 1:
            self._values, self._size = {}, 0
        self._values[key] = value
        self._size += size + _SIZE_OF_A_KEY
