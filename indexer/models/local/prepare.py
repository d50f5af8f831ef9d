"""Fetching and exporting a model, once, and upgrading one that an earlier release exported."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from indexer.errors import QmdError
from indexer.models.local import child
from indexer.models.spec import FORM, MANIFEST, ONNX, REFERENCE, Host, ModelSpec
from indexer.monitor import Monitor
from indexer.support.locks import file_lock

_EXPORT = "indexer.models.export.convert"
_UPGRADE_FAILED = "upgrade-failed"
"""An empty file in a model's folder, so that each `embed` does not spend a minute on failing again."""
_PROXY_VARIABLES = ("all_proxy", "https_proxy", "http_proxy")


def prepare(host: Host, spec: ModelSpec, monitor: Monitor, *, refresh: bool = False) -> None:
    if host.manifest(spec) and not refresh:
        _upgrade(host, spec, monitor)
        return
    if spec.is_local and not os.path.isdir(spec.source):
        raise QmdError(f"the model folder {spec.source} does not exist; correct `models.{spec.role}` in the config")
    with file_lock(_lock_file(host, spec), while_waiting=monitor.check):
        if host.manifest(spec) and not refresh:
            return
        monitor.notify(f"preparing {spec.source} (once; this takes a minute)")
        weights = spec.source if spec.is_local else download(host, spec, monitor._replace(progress=monitor.downloading))
        with _scratch_folder(host, spec) as scratch:
            _export(host, spec, weights, scratch, monitor)
            _install(host, spec, scratch)
    manifest = host.manifest(spec) or {}
    if manifest.get("runtime") == REFERENCE:
        monitor.notify(f"{spec.source} will run on sentence-transformers, which is slower: {manifest['reason']}")


def _upgrade(host: Host, spec: ModelSpec, monitor: Monitor) -> None:
    """Export a model of an earlier form again. It works as it is, so this neither downloads, waits nor fails."""
    if not _weights_to_upgrade(host, spec):
        return
    try:
        with file_lock(_lock_file(host, spec), wait=False) as is_held:
            weights = _weights_to_upgrade(host, spec)
            if is_held and weights:
                monitor.notify(f"upgrading {spec.source} to a faster form (once; this takes a minute)")
                _export_again(host, spec, weights, monitor)
    except (child.ChildError, OSError) as error:
        monitor.notify(f"{spec.source} keeps its slower form ({error}); `qmd pull --refresh` tries again")
        with suppress(OSError):
            (host.home(spec) / _UPGRADE_FAILED).touch()


def _weights_to_upgrade(host: Host, spec: ModelSpec) -> Path | None:
    manifest = host.manifest(spec)
    if manifest is None or manifest["runtime"] != ONNX or manifest.get("form", 1) >= FORM:
        return None
    if (host.home(spec) / _UPGRADE_FAILED).exists() or not os.access(host.folder, os.W_OK):
        return None
    weights = Path(manifest["weights"])
    return weights if os.path.isdir(weights) else None


def _export_again(host: Host, spec: ModelSpec, weights: Path, monitor: Monitor) -> None:
    from indexer.models.local.integrity import is_damaged_download

    if any(map(is_damaged_download, weights.rglob("*"))):
        raise child.ChildError(f"a file in {weights} is damaged")
    with _scratch_folder(host, spec) as scratch:
        child.run(_EXPORT, [spec.role, spec.source, str(weights), str(scratch)], host.environ, monitor)
        manifest = json.loads((scratch / MANIFEST).read_text(encoding="utf-8"))
        if manifest["runtime"] != ONNX:
            raise child.ChildError(manifest["reason"])
        _install(host, spec, scratch)


def _lock_file(host: Host, spec: ModelSpec) -> Path:
    return host.folder / f"{spec.id}.lock"


@contextmanager
def _scratch_folder(host: Host, spec: ModelSpec) -> Iterator[Path]:
    for leftover in host.folder.glob(f"{spec.id}.partial-*"):
        shutil.rmtree(leftover, ignore_errors=True)
    scratch = host.folder / f"{spec.id}.partial-{os.urandom(4).hex()}"
    scratch.mkdir()
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _install(host: Host, spec: ModelSpec, scratch: Path) -> None:
    """At every moment `Host.home` finds a whole model. A process that runs the old one keeps its open files."""
    for file in filter(Path.is_file, scratch.rglob("*")):
        with file.open("r+b") as stream:
            os.fsync(stream.fileno())
    home = host.folder / spec.id
    aside = host.aside(spec)
    if home.exists():
        _remove(aside)
        home.rename(aside)
    scratch.rename(home)
    _remove(aside)


def _remove(folder: Path) -> None:
    if folder.is_symlink():
        folder.unlink()
    shutil.rmtree(folder, ignore_errors=True)


def download(host: Host, spec: ModelSpec, monitor: Monitor) -> str:
    """Returns the model's folder in the hub's cache. Progress is in megabytes."""
    name, revision = spec.repository
    try:
        return str(child.run("indexer.models.local.download", [name, revision or ""], host.environ, monitor))
    except child.ChildError as error:
        proxies = [
            variable for variable, value in host.environ.items() if value and variable.lower() in _PROXY_VARIABLES
        ]
        suspects = ", ".join(["the name", *(f"the proxy in {variable}" for variable in proxies)])
        raise QmdError(
            f"cannot prepare the model {spec.source}: {error}. Check {suspects} and the network (HF_ENDPOINT names a "
            f"mirror), or set `models.{spec.role}` to a local folder"
        ) from None


def _export(host: Host, spec: ModelSpec, weights: str, scratch: Path, monitor: Monitor) -> None:
    try:
        child.run(_EXPORT, [spec.role, spec.source, weights, str(scratch)], host.environ, monitor)
    except child.ChildError as error:
        raise QmdError(
            f"cannot prepare the model {spec.source}: {error}. Check that {weights} holds a whole "
            "sentence-transformers model"
        ) from None
