"""Private folders and atomic writes."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def make_private_folder(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def touch_private(file: Path) -> None:
    if not file.exists():  # closing a descriptor would drop the locks that SQLite holds in this process
        make_private_folder(file.parent)
        os.close(os.open(file, os.O_CREAT | os.O_WRONLY, 0o600))


@contextmanager
def staged(file: Path, data: bytes, mode: int = 0o666) -> Iterator[Path]:
    """Yields a scratch file with `data` safe on disk, to take the place of `file`. An old file's mode is kept.

    The caller holds a lock, so one scratch name will do, and a killed writer's leftover is reused.
    """
    file.parent.mkdir(parents=True, exist_ok=True)
    scratch = file.with_name(f".{file.name[-60:]}.qmd-tmp")
    scratch.unlink(missing_ok=True)
    try:
        with open(os.open(scratch, os.O_CREAT | os.O_EXCL | os.O_WRONLY, mode), "wb") as stream:
            with suppress(FileNotFoundError):
                old = file.stat()
                os.chmod(scratch, old.st_mode & 0o7777)
                with suppress(PermissionError, AttributeError):
                    os.chown(scratch, old.st_uid, old.st_gid)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        yield scratch
    except OSError as error:
        if error.filename in (None, str(scratch)):
            error.filename = str(file)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def write_atomically(file: Path, data: bytes, mode: int = 0o666) -> None:
    """Replace a file so that readers and crashes see the old bytes or the new. `mode` is for a new file."""
    with staged(file, data, mode) as scratch:
        os.replace(scratch, file)


def rename_to_free_name(source: Path, target: Path) -> None:
    """Rename, but raise `FileExistsError` rather than replace a file, even one that appears this instant."""
    try:
        os.link(source, target)
    except OSError:  # the name is taken, or the disk has no hard links
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(target)) from None
        os.rename(source, target)
        return
    try:
        source.unlink()
    except OSError:
        target.unlink()
        raise


def create_atomically(file: Path, data: bytes, mode: int = 0o666) -> None:
    """Create a file, which appears whole or not at all. Raises `FileExistsError` if there is one."""
    with staged(file, data, mode) as scratch:
        rename_to_free_name(scratch, file)
