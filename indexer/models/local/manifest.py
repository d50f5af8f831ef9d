"""The files of a prepared model, and the manifest that lists them. Imports nothing heavy."""

import json
import zlib
from pathlib import Path
from typing import Any

MANIFEST = "qmd-model.json"
GRAPH_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"
VOCABULARY_FOLDER = "vocabulary"
FORM = 2
"""Raise it when the export changes. A model of another form does not run until `pull` or `embed` has exported it again.

The name of a vector space does not depend on the form, so the stored vectors are kept.
"""
ONNX = "onnx"
REFERENCE = "sentence-transformers"
_READ_BYTES = 1024**2

Manifest = dict[str, Any]


def write_manifest(folder: Path, facts: Manifest) -> None:
    files = {file.relative_to(folder).as_posix(): file for file in folder.rglob("*") if file.is_file()}
    sizes = {name: file.stat().st_size for name, file in files.items()}
    checksums = {name: _checksum(file) for name, file in files.items()}
    manifest = facts | {"form": FORM, "files": sizes, "checksums": checksums}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2), encoding="utf-8")


def read_manifest(folder: Path) -> Manifest | None:
    """None unless the folder holds a model of the current form, whose files all have their recorded sizes."""
    try:
        manifest: Manifest = json.loads((folder / MANIFEST).read_bytes())
        is_whole = all((folder / name).stat().st_size == size for name, size in manifest["files"].items())
        return manifest if is_whole and manifest["form"] == FORM else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def has_another_form(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / MANIFEST).read_bytes()).get("form") != FORM)
    except (OSError, ValueError, AttributeError):
        return False


def damaged_file(folder: Path, manifest: Manifest) -> str | None:
    """The name of the first file that fails its checksum."""
    return next((name for name, known in manifest["checksums"].items() if _checksum(folder / name) != known), None)


def _checksum(file: Path) -> int:
    value = 0
    with file.open("rb") as stream:
        while piece := stream.read(_READ_BYTES):
            value = zlib.crc32(piece, value)
    return value
