"""The socket's address, and the messages on it. Every command imports this, so it imports next to nothing."""

import _socket
import marshal
import os
import stat
import sys
import zlib

_LONGEST_FOLDER = 70  # a socket's path may have about 100 bytes
_LENGTH_BYTES = 8
_LARGEST_PIECE = 1024**2
LARGEST_REQUEST = 8 * 1024**2

Socket = _socket.socket
is_supported = hasattr(_socket, "AF_UNIX") and os.name == "posix"


def _runtime_folder() -> str:
    """MCP clients and cron pass on few variables. They must still find the process that a shell has started."""
    usual_on_linux = f"/run/user/{os.getuid()}"
    for folder in (os.environ.get("XDG_RUNTIME_DIR", ""), os.environ.get("TMPDIR", "")):
        if len(os.fsencode(folder)) <= _LONGEST_FOLDER and os.path.isabs(folder) and os.path.isdir(folder):
            return folder
    if os.access(usual_on_linux, os.W_OK):
        return usual_on_linux
    return "/tmp"


def address() -> str:
    """The socket's path: one for each user and installation. Raises `OSError` unless its folder is private."""
    folder = os.path.join(_runtime_folder(), f"qmd-{os.getuid()}")
    os.makedirs(folder, 0o700, exist_ok=True)
    status = os.lstat(folder)
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise PermissionError(f"{folder} is not a private folder of this user")
    installation = zlib.crc32(os.fsencode(f"{sys.prefix} {sys.hexversion} {__file__}"))
    return os.path.join(folder, f"{installation:08x}.sock")


def connect(path: str) -> Socket | None:
    connection = Socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    connection.setblocking(False)  # or it would wait for good, once the queue of a stopped process is full
    try:
        connection.connect(path)
    except OSError:
        connection.close()
        return None
    return connection


def send(connection: Socket, *message: object) -> None:
    data = marshal.dumps(message)  # type: ignore[arg-type]
    connection.sendall(len(data).to_bytes(_LENGTH_BYTES, "big") + data)


def _read(connection: Socket, size: int) -> bytearray:
    data = bytearray()
    while len(data) < size:
        piece = connection.recv(min(size - len(data), _LARGEST_PIECE))
        if not piece:
            raise ConnectionResetError("the other end has gone")
        data += piece
    return data


def receive(connection: Socket, limit: float = float("inf")) -> tuple[str, object]:
    size = int.from_bytes(_read(connection, _LENGTH_BYTES), "big")
    if size > limit:
        raise ConnectionAbortedError("the request is too large")
    kind, value = marshal.loads(_read(connection, size))
    return kind, value


def write_all(descriptor: int, data: bytes) -> None:
    """Write through a stream, which a Windows console reads as UTF-8. It would read `os.write` in its code page."""
    view = memoryview(data)
    while view:
        with open(descriptor, "wb", buffering=0, closefd=False) as stream:
            written: int | None = stream.write(view)
        if written is None:  # a parent has made its pipe non-blocking
            import select

            select.select([], [descriptor], [])
        view = view[written:]
