"""Whether the files of a prepared model are as they were written. A probe alone reads few rows of its vocabulary."""

import hashlib
import math
import re
import zlib
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indexer.models.spec import GRAPH_FILE, ONNX

_READ_BYTES = 1024**2
_BLOCK_BYTES = 512
# Random bytes have a standard deviation of 74, and span nearly all values. Trained weights crowd round their middle.
_NOISE_SPAN = 200
_NOISE_DEVIATION = 66


def checksum(file: Path) -> int:
    value = 0
    with file.open("rb") as stream:
        for piece in iter(partial(stream.read, _READ_BYTES), b""):
            value = zlib.crc32(piece, value)
    return value


def is_damaged_download(file: Path) -> bool:
    """The hub's cache keeps a large file under its SHA-256, and links to it."""
    stored = file.resolve()
    if not re.fullmatch(r"[0-9a-f]{64}", stored.name):
        return False
    with stored.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() != stored.name


def damaged_file(home: Path, manifest: dict[str, Any]) -> str | None:
    """The name of the first one found."""
    if "checksums" in manifest:
        return next((name for name, known in manifest["checksums"].items() if checksum(home / name) != known), None)
    # A model that an earlier release prepared has no checksums.
    if manifest["runtime"] == ONNX:
        return _damaged_export(home)
    return None


def _damaged_export(home: Path) -> str | None:
    import onnx
    from onnx.external_data_helper import ExternalDataInfo, uses_external_data

    try:
        graph = onnx.load(home / GRAPH_FILE, load_external_data=False).graph
    except Exception as error:
        if isinstance(error, OSError | MemoryError):
            raise
        return GRAPH_FILE
    for tensor in filter(uses_external_data, graph.initializer):
        # Vectors and tables of ids may rightly be all zeros.
        if len(tensor.dims) != 2 or min(tensor.dims) == 1:
            continue
        place = ExternalDataInfo(tensor)
        byte_type = np.int8 if tensor.data_type == onnx.TensorProto.INT8 else np.uint8
        size = place.length - place.length % _BLOCK_BYTES
        blocks = np.fromfile(home / place.location, byte_type, size, offset=place.offset).reshape(-1, _BLOCK_BYTES)
        if _is_overwritten(blocks, is_quantised=place.length == math.prod(tensor.dims)):
            return str(place.location)
    return None


def _is_overwritten(blocks: NDArray[Any], *, is_quantised: bool) -> bool:
    """Whether a block is blank or, where each byte is a weight, noise."""
    spans = blocks.max(axis=1).astype(int) - blocks.min(axis=1)
    fillers = blocks[spans == 0, 0].view(np.uint8)
    if np.isin(fillers, (0x00, 0xFF)).any():
        return True
    return is_quantised and bool((blocks[spans > _NOISE_SPAN].std(axis=1) > _NOISE_DEVIATION).any())
