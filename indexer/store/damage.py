"""Telling damage, which a rebuild cures, from a failure of the machine, after which nothing may be thrown away."""

import errno
import os
import re
from contextlib import ExitStack, suppress
from pathlib import Path

from indexer.errors import QmdError, one_line

_CAUSED_BY_DAMAGE = (errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EINVAL)
_RUST_ERRNO = r"(?:\(os error |Os \{ code: )(\d+)"
_SPARE_DESCRIPTORS = 32
_READ_BYTES = 1024**2


def cause_of(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "out of memory"
    number = errno_of(error)
    if number and number not in _CAUSED_BY_DAMAGE:
        return os.strerror(number)
    return one_line(error)


def errno_of(error: BaseException) -> int | None:
    """Tantivy and LanceDB give the system's number only inside their messages."""
    if isinstance(error, OSError) and error.errno:
        return error.errno
    quoted = re.search(_RUST_ERRNO, str(error))
    return int(quoted[1]) if quoted else None


def write_failure(folder: Path, error: BaseException) -> QmdError:
    return QmdError(f"cannot write to {folder} ({cause_of(error)}); check the free space and the process's limits")


def obstacle(error: BaseException, folder: Path) -> str | None:
    """What, other than damage, can explain that an engine failed to read its folder."""
    number = errno_of(error)
    if isinstance(error, MemoryError | ImportError) or (number and number not in _CAUSED_BY_DAMAGE):
        return cause_of(error)
    if isinstance(error, OSError) and not number:
        return cause_of(error)
    # An engine may report a file that it could not open as missing, so see whether we can read them all.
    try:
        _read_everything(folder)
    except (OSError, MemoryError) as failure:
        return cause_of(failure)
    return None


def _read_everything(folder: Path) -> None:
    with ExitStack() as spare:
        for _ in range(_SPARE_DESCRIPTORS):
            spare.enter_context(open(os.devnull, "rb"))
        for parent, _, names in os.walk(folder, onerror=_raise_unless_missing):
            for name in names:
                with suppress(FileNotFoundError), open(os.path.join(parent, name), "rb") as file:
                    while file.read(_READ_BYTES):
                        pass


def _raise_unless_missing(error: OSError) -> None:
    if error.errno not in _CAUSED_BY_DAMAGE:
        raise error
