"""Changing a file while other programs may append to it without a lock, as `echo >>` does."""

import codecs
import errno
import glob
import os
import stat
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from indexer.errors import QmdError
from indexer.support.atomic import create_atomically, staged

_MOMENT_SECONDS = 0.02
_PATIENCE_SECONDS = 1.0
_NO_TEXT = (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def append(file: Path, data: bytes, newline: bytes, *, title: bytes = b"", mode: int = 0o666) -> bytes:
    """Add `data` on a line of its own, after `title` if the file is empty. Returns the file up to the end of `data`."""
    if not os.path.lexists(file):
        with suppress(FileExistsError):
            create_atomically(file, title + data, mode)
            return title + data
    with open(file, "a+b", buffering=0, opener=_following_no_link) as stream:
        before = _read_whole(stream)
        if not before:
            data = title + data
        elif not _starts_a_line(before, data, newline):
            data = newline + data
        start = _write_at_end(stream, data, newline)
        before = _read_whole(stream)[:start]
    if not _starts_a_line(before, data, newline):  # an outside line with no end came between the look and the write
        with suppress(QmdError):  # the text is saved either way
            rewrite(file, before + data, before + newline + data)
            before += newline
    return before + data


def rewrite(file: Path, old: bytes, new: bytes) -> bool:
    """Replace `old`, with which the file starts, by `new`. What others have appended stays at the end.

    Returns False if a program still holds the replaced file, so that what it writes from now on is lost.
    """
    with open(file, "rb", opener=_following_no_link) as replaced:
        with staged(file, new) as scratch:
            if not _wait_for_writers(replaced):
                raise QmdError(f"another program keeps {file} open for writing, so it was left as it is; try again")
            replaced.seek(len(old))
            _carry_over(replaced, scratch)
            if not _is_only_longer(file, replaced, old):
                raise QmdError(f"another program changed {file} just now, so it was left as it is; try again")
            if sys.platform == "win32":  # where no open file can be replaced, so that no line can come late
                replaced.close()
            os.replace(scratch, file)
        if replaced.closed:
            return True
        # A program that opened the file just before the rename writes to the replaced one.
        _carry_over(replaced, file)
        time.sleep(_MOMENT_SECONDS)
        have_left = _wait_for_writers(replaced)
        _carry_over(replaced, file)
    return have_left


def _following_no_link(file: str, flags: int) -> int:
    return os.open(file, flags | getattr(os, "O_NOFOLLOW", 0), 0o666)


def _read_whole(stream: BinaryIO) -> bytes:
    stream.seek(0)
    return stream.read()


def _starts_a_line(before: bytes, data: bytes, newline: bytes) -> bool:
    return before in _NO_TEXT or before.endswith((newline, b"\n")) or data.startswith(newline)


def _write_at_end(stream: BinaryIO, data: bytes, newline: bytes) -> int:
    """Append in one call, so that no other line can land inside the data. Returns where it starts."""
    start = written = 0
    try:
        written = stream.write(data)
        start = stream.tell() - written
        if written < len(data):
            raise OSError(errno.ENOSPC, "No space left on the disk, or the file is at its size limit")
        os.fsync(stream.fileno())
    except OSError as error:
        if written:
            take_back(stream.name, start, written, newline)
        error.filename = str(stream.name)
        raise
    return start


def take_back(file: str | Path, start: int, count: int, newline: bytes) -> None:
    """Undo an append."""
    with open(file, "r+b", buffering=0) as stream:
        if stream.seek(0, os.SEEK_END) == start + count:
            stream.truncate(start)
        else:  # cutting the file would take an outside line along
            stream.seek(start)
            stream.write((newline * count)[:count])


def _carry_over(replaced: BinaryIO, file: Path) -> None:
    arrived = replaced.read()
    if arrived:
        with open(file, "ab", opener=_following_no_link) as stream:
            stream.write(arrived)


def _is_only_longer(file: Path, opened: BinaryIO, old: bytes) -> bool:
    with open(file, "rb") as stream:
        is_same_file = os.path.sameopenfile(stream.fileno(), opened.fileno())
        return is_same_file and stream.read(len(old)) == old


def _wait_for_writers(opened: BinaryIO) -> bool:
    """Wait for other writers to close the file. Returns False if one has not done so in time."""
    give_up_at = time.monotonic() + _PATIENCE_SECONDS
    while _has_a_writer(opened):
        if time.monotonic() > give_up_at:
            return False
        time.sleep(_MOMENT_SECONDS)
    return True


def _has_a_writer(opened: BinaryIO) -> bool:
    """Whether a program has the file open for writing. Only Linux shows that, for the user's own programs."""
    try:
        name = os.readlink(f"/proc/self/fd/{opened.fileno()}")
    except OSError:
        return False
    for descriptor in glob.iglob("/proc/[0-9]*/fd/*"):
        with suppress(OSError):  # it was closed meanwhile
            if os.readlink(descriptor) == name and os.lstat(descriptor).st_mode & stat.S_IWUSR:
                return True
    return False
