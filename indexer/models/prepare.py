"""Fetching and exporting a model, once, in a child process that takes torch's memory with it when it ends."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from indexer.errors import QmdError
from indexer.models.spec import QUIET_ENVIRONMENT, REFERENCE, Host, ModelSpec
from indexer.monitor import Monitor
from indexer.support.locks import file_lock

_PACKAGE_PARENT = str(Path(__file__).resolve().parents[2])
_CHILD = "import sys; sys.path.append(sys.argv.pop(1)); from indexer.models.export import main; main(*sys.argv[1:])"


def prepare(host: Host, spec: ModelSpec, monitor: Monitor, *, refresh: bool = False) -> None:
    if host.manifest(spec) and not refresh:
        return
    if spec.is_local and not os.path.isdir(spec.source):
        raise QmdError(f"the model folder {spec.source} does not exist; correct `models.{spec.role}` in the config")
    home = host.home(spec)
    with file_lock(home.with_suffix(".lock"), while_waiting=monitor.check):
        if host.manifest(spec) and not refresh:
            return
        monitor.notify(f"preparing {spec.source} (once; this takes a minute)")
        for leftover in host.folder.glob(f"{home.name}.partial-*"):
            shutil.rmtree(leftover, ignore_errors=True)
        scratch = home.with_suffix(f".partial-{os.urandom(4).hex()}")
        scratch.mkdir()
        try:
            _run_export(host, spec, scratch, monitor)
            shutil.rmtree(home, ignore_errors=True)
            scratch.rename(home)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    manifest = host.manifest(spec) or {}
    if manifest.get("runtime") == REFERENCE:
        monitor.notify(f"{spec.source} will run on sentence-transformers, which is slower: {manifest['reason']}")


def _run_export(host: Host, spec: ModelSpec, scratch: Path, monitor: Monitor) -> None:
    command = [sys.executable, "-P", "-c", _CHILD, _PACKAGE_PARENT, spec.role, spec.source, str(scratch)]
    environment = {**host.environ, **QUIET_ENVIRONMENT, "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=environment, **pipes) as child:  # type: ignore[call-overload]
        try:
            while True:
                try:
                    output = child.communicate(timeout=0.2)[0].decode(errors="replace")
                    break
                except subprocess.TimeoutExpired:
                    monitor.check()
        finally:
            child.kill()
    if child.returncode:
        cause = (output.strip().splitlines() or [f"exit status {child.returncode}"])[-1][:400]
        raise QmdError(
            f"cannot prepare the model {spec.source}: {cause}. Check the name and the network (HF_ENDPOINT names a "
            f"mirror), or set `models.{spec.role}` to a local folder"
        )
