"""Downloading and exporting a model, each in a child process, and installing the result."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from indexer.errors import QmdError
from indexer.models.local import child
from indexer.models.local.manifest import REFERENCE, read_manifest
from indexer.models.spec import Host, ModelSpec
from indexer.monitor import Monitor
from indexer.support.locks import file_lock

_PROXY_VARIABLES = ("all_proxy", "https_proxy", "http_proxy")


def prepare(host: Host, spec: ModelSpec, monitor: Monitor, *, refresh: bool = False) -> None:
    if spec.is_folder and not os.path.isdir(spec.source):
        raise QmdError(f"the model folder {spec.source} does not exist; correct `models.{spec.role}` in the config")
    home = host.home(spec)
    with file_lock(host.folder / f"{home.name}.lock", while_waiting=monitor.check):
        if read_manifest(home) and not refresh:  # another process has prepared it meanwhile
            return
        monitor.notify(f"preparing {spec.source} (once; this takes a minute)")
        weights = (
            spec.source if spec.is_folder else download(host, spec, monitor._replace(progress=monitor.downloading))
        )
        for leftover in host.folder.glob(f"{home.name}.partial-*"):
            shutil.rmtree(leftover, ignore_errors=True)
        with TemporaryDirectory(prefix=f"{home.name}.partial-", dir=host.folder, ignore_cleanup_errors=True) as scratch:
            exported = Path(scratch, "new")
            _export(host, spec, weights, exported, monitor)
            if home.exists():  # a process that runs the old model keeps its open files
                home.rename(Path(scratch, "old"))
            exported.rename(home)
    manifest = read_manifest(home)
    if manifest and manifest["runtime"] == REFERENCE:
        monitor.notify(f"{spec.source} will run on sentence-transformers, which is slower: {manifest['reason']}")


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


def _export(host: Host, spec: ModelSpec, weights: str, folder: Path, monitor: Monitor) -> None:
    """Write the prepared model into a new folder, and sync it to the disk."""
    folder.mkdir()
    try:
        child.run(
            "indexer.models.export.convert", [spec.role, spec.source, weights, str(folder)], host.environ, monitor
        )
    except child.ChildError as error:
        raise QmdError(
            f"cannot prepare the model {spec.source}: {error}. Check that {weights} holds a whole "
            "sentence-transformers model"
        ) from None
    for file in filter(Path.is_file, folder.rglob("*")):
        with file.open("r+b") as stream:
            os.fsync(stream.fileno())
