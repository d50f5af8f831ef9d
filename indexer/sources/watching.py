"""Keeping a folder's listing until Linux reports a change in it, so that a search need not check every file.

inotify queues an event before the write returns, so no answer is stale. It misses what another machine writes, so only
local disks are watched. Watches are scarce, so only a large collection gets them, from a process's second look at it.
"""

import os
import re
import sys
import threading
from collections.abc import Callable, Hashable
from functools import cache
from typing import Any, TypeVar

from indexer.sources.collection import Collection

Result = TypeVar("Result")

_LEAST_FILES = 2000
_MOST_WATCHES = 4000
_LOCAL_FILE_SYSTEMS = ("bcachefs", "btrfs", "ext2", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs")
_OVERFLOW = -1

_large: set[Collection] = set()


def note_size(collection: Collection, files: int) -> None:
    if files >= _LEAST_FILES and sys.platform == "linux":
        _large.add(collection)


def is_on(collection: Collection) -> bool:
    return collection in _large and _watcher(os.getpid()).covers(collection.root)


def kept(location: str, key: Hashable, read: Callable[[], tuple[Result, bool]]) -> Result:
    """What `read` finds in a folder, or found if nothing has changed there. It also says whether that may be kept."""
    return _watcher(os.getpid()).kept(location, key, read)


@cache
def _watcher(_process: int) -> "_Watcher":
    """One for each process, since a forked child would take its parent's events."""
    return _Watcher()


def _file_system_of(location: str) -> str:
    with open("/proc/self/mounts", "rb") as mounts:
        rows = [line.split() for line in mounts]
    kinds = {re.sub(rb"\\(\d{3})", lambda code: bytes([int(code[1], 8)]), row[1]): row[2] for row in rows}
    place = os.fsencode(os.path.realpath(location))
    while place not in kinds and place != b"/":
        place = os.path.dirname(place)
    return kinds.get(place, b"").decode()


class _Watcher:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._found: dict[int, dict[Hashable, Any]] = {}
        """By the number of a folder's watch, which is the same for as long as the folder is."""
        self._is_local: dict[int, bool] = {}
        self._inotify: Any = None

    def covers(self, location: str) -> bool:
        try:
            device = os.stat(location).st_dev
            if device not in self._is_local:
                self._is_local[device] = _file_system_of(location) in _LOCAL_FILE_SYSTEMS
        except OSError:
            return False
        return self._is_local[device]

    def kept(self, location: str, key: Hashable, read: Callable[[], tuple[Result, bool]]) -> Result:
        with self._lock:
            found = self._found_in(location)
            if key not in found:
                result, may_keep = read()
                if not may_keep:
                    return result
                found[key] = result
            known: Result = found[key]
            return known

    def _found_in(self, location: str) -> dict[Hashable, Any]:
        """What still holds of the folder. One that cannot be watched keeps nothing, and so is read each time."""
        from inotify_simple import INotify, flags

        if not self.covers(location):
            return {}
        changes = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.CREATE | flags.DELETE
        try:
            self._inotify = self._inotify or INotify()
            watch = self._inotify.add_watch(location, changes | flags.MOVED_FROM | flags.MOVED_TO)
        except OSError:
            return {}
        for event in self._inotify.read(timeout=0):
            if event.wd == _OVERFLOW:
                self._found.clear()
            elif event.mask & flags.IGNORED:
                self._found.pop(event.wd, None)
            else:
                self._found.get(event.wd, {}).clear()
        if watch not in self._found and len(self._found) >= _MOST_WATCHES:
            self._inotify.rm_watch(watch)
            return {}
        return self._found.setdefault(watch, {})
