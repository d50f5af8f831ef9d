"""Opening Tantivy's folder to read it, and checking its files."""

import errno
import json
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tantivy

from indexer.errors import DamagedIndexError, QmdError
from indexer.store.damage import cause_of, errno_of, obstacle

_OPEN_ATTEMPTS = 3
_RETRY_SECONDS = 0.005
_WRITE_REFUSED = (errno.EROFS, errno.EACCES, errno.EPERM, errno.ENOSPC)


@contextmanager
def damage_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if not isinstance(error, ValueError | OSError) and type(error).__name__ != "PanicException":
            raise
        other_cause = obstacle(error, folder)
        if other_cause:
            raise QmdError(f"cannot read the keyword index {folder} ({other_cause})") from error
        raise DamagedIndexError(f"the keyword index {folder} is damaged ({cause_of(error)})") from error


def verify_checksums(folder: Path, *, everything: bool = False) -> None:
    """Segments never change once listed, so by default only a file younger than the list is read."""
    with damage_errors(folder):
        listed_at = (folder / "meta.json").stat().st_mtime_ns
        segments = json.loads((folder / "meta.json").read_bytes())["segments"]
        names = {segment["segment_id"].replace("-", "") for segment in segments}
        for file in os.scandir(folder):
            is_listed = file.name.partition(".")[0] in names and not file.name.endswith(".del")
            if is_listed and (everything or file.stat().st_mtime_ns > listed_at):
                _verify_checksum(Path(file))


def _verify_checksum(file: Path) -> None:
    """Tantivy ends a file with a JSON footer, the footer's length in four bytes, and four magic bytes."""
    data = file.read_bytes()
    footer_length = int.from_bytes(data[-8:-4], "little")
    footer_start = len(data) - 8 - footer_length
    footer = json.loads(data[footer_start:-8])
    if footer["crc"] != zlib.crc32(memoryview(data)[:footer_start]):
        raise ValueError(f"{file.name} fails its checksum")


def open_to_read(folder: Path) -> tantivy.Index | None:
    """None if there is no room anywhere for the lock file that even a reader needs."""
    for _ in range(_OPEN_ATTEMPTS - 1):
        try:
            return _open(folder)
        except DamagedIndexError:  # a writer may remove a segment between our reading the list and opening it
            time.sleep(_RETRY_SECONDS)
    return _open(folder)


def _open(folder: Path) -> tantivy.Index | None:
    verify_checksums(folder)
    with damage_errors(folder):
        try:
            return tantivy.Index.open(str(folder))
        except ValueError as error:
            if errno_of(error) not in _WRITE_REFUSED:
                raise
        return _open_through_links(folder)


def _open_through_links(folder: Path) -> tantivy.Index | None:
    """Open the index from a scratch folder, which takes the lock file. The segments stay open afterwards."""
    from tempfile import TemporaryDirectory

    try:
        # A thread of Tantivy's may make the lock file again while the folder is being removed.
        scratch = TemporaryDirectory(prefix="qmd", ignore_cleanup_errors=True)
    except OSError:
        return None
    with scratch as links:
        for file in folder.iterdir():
            if file.suffix != ".lock":
                Path(links, file.name).symlink_to(file.absolute())
        return tantivy.Index.open(links)
