"""Private folders and atomic writes."""

import os
from contextlib import suppress
from pathlib import Path


def make_private_folder(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def touch_private(file: Path) -> None:
    if not file.exists():  # closing a descriptor would drop the locks that SQLite holds in this process
        make_private_folder(file.parent)
        os.close(os.open(file, os.O_CREAT | os.O_WRONLY, 0o600))


def write_atomically(file: Path, data: bytes, mode: int = 0o666) -> None:
    """Readers and crashes see the old bytes or the new. `mode` is for a new file; an old one keeps its own.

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
        os.replace(scratch, file)
    finally:
        scratch.unlink(missing_ok=True)
