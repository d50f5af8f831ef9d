"""The child process that downloads a model from the hub."""

import hashlib
import os
import re
from pathlib import Path
from typing import Any

from tqdm import tqdm

from indexer.models.local.child import report
from indexer.models.spec import usable_proxy

_OTHER_FORMATS = ["onnx/*", "openvino/*", "*.onnx", "*.h5", "*.msgpack", "*.ot", "*.gguf", "*.tflite"]
_MEGABYTE = 1_000_000


class _ReportingBar(tqdm):  # type: ignore[misc]
    """The hub's client makes several progress bars. The last one in bytes counts what has reached the disk."""

    counting: "_ReportingBar | None" = None

    def __init__(self, *args: Any, **options: Any) -> None:
        if options.get("unit") == "B":
            _ReportingBar.counting = self
        super().__init__(*args, **options)

    def display(self, *_: object, **__: object) -> None:
        if self is self.counting and self.total:
            report(progress=[int(self.n) // _MEGABYTE, int(self.total) // _MEGABYTE])


def main(name: str, revision: str) -> None:
    _prepare_for_socks()
    from huggingface_hub import hf_hub_download, snapshot_download

    # A saved token is not sent, least of all to a mirror, unless HF_TOKEN asks for it.
    options: dict[str, Any] = {"revision": revision or None, "token": os.environ.get("HF_TOKEN") or False}
    options["tqdm_class"] = _ReportingBar
    folder = Path(str(snapshot_download(name, ignore_patterns=[*_OTHER_FORMATS, "*.bin"], **options)))
    if not any(folder.rglob("*.safetensors")):
        snapshot_download(name, ignore_patterns=_OTHER_FORMATS, **options)
    for file in list(filter(_is_damaged, folder.rglob("*"))):
        hf_hub_download(name, file.relative_to(folder).as_posix(), force_download=True, **options)
    report(result=str(folder))


def _is_damaged(file: Path) -> bool:
    """The hub's cache keeps a large file under its SHA-256, and links to it."""
    stored = file.resolve()
    if not re.fullmatch(r"[0-9a-f]{64}", stored.name):
        return False
    with stored.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() != stored.name


def _prepare_for_socks() -> None:
    for variable, address in list(os.environ.items()):
        if variable.lower().endswith("_proxy") and address.lower().startswith("socks"):
            os.environ[variable] = usable_proxy(address)
            # Xet has a client of its own. Without Xet, every request goes through the proxy.
            os.environ["HF_HUB_DISABLE_XET"] = "1"
