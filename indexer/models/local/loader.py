"""One copy of each model for the whole process, loaded in the background."""

import os
import threading
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, Any

from indexer.errors import QmdError, one_line
from indexer.models.local.manifest import MANIFEST, ONNX, Manifest, has_another_form, read_manifest
from indexer.models.spec import Host, ModelSpec, Role
from indexer.models.threads import in_background

if TYPE_CHECKING:
    from indexer.models.interface import Embedder, Reranker


_MOST_LOADED = 4
_loaded: dict[tuple[str, int, bool], Future[Any]] = {}
_lock = threading.Lock()


def load(host: Host, spec: ModelSpec) -> Future[Any]:
    """Never downloads or exports. The key has the manifest's time, so a model that was prepared again loads again."""
    home = host.home(spec).resolve()
    manifest = read_manifest(home)
    if manifest is None:
        problem = "was exported by another version of qmd" if has_another_form(home) else "is not prepared"
        raise QmdError(f"the model {spec.source} {problem}; run `qmd pull`")
    try_gpu = host.allow_gpu and gpu_driver_is_present()
    key = (str(home), (home / MANIFEST).stat().st_mtime_ns, try_gpu)
    with _lock:
        future = _loaded.pop(key, None)
        if future is None or (future.done() and future.exception()):
            future = in_background(lambda: _open(spec, home, manifest, try_gpu))
        for replaced in [other for other in _loaded if other[0] == key[0] and other[1] != key[1]]:
            del _loaded[replaced]
        _loaded[key] = future
        if len(_loaded) > _MOST_LOADED:
            del _loaded[next(iter(_loaded))]
    return future


def gpu_driver_is_present() -> bool:
    """A cheap test, so that a machine without a GPU need not import torch."""
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not is_hidden and any(map(os.path.exists, ("/dev/nvidiactl", "/dev/dxg")))


def _cuda_works() -> bool:
    from importlib.metadata import version

    if version("torch").endswith("+cpu"):
        return False
    import torch

    return bool(torch.cuda.is_available())


def _open(spec: ModelSpec, home: Path, manifest: Manifest, try_gpu: bool) -> "Embedder | Reranker":
    try:
        runner = _runner(spec.role, home, manifest, try_gpu)
        if not spec.names_the_default:
            from indexer.models import probe

            probe.scores(runner)  # as part of loading, which a deadline can leave behind
    except Exception as error:
        raise QmdError(f"cannot load the model {spec.source} ({one_line(error)}); run `qmd pull --refresh`") from error
    return runner


def _runner(role: Role, home: Path, manifest: Manifest, try_gpu: bool) -> "Embedder | Reranker":
    weights = home / manifest["weights"]
    on_gpu = try_gpu and weights.is_dir() and _cuda_works()
    if manifest["runtime"] == ONNX and not on_gpu:
        from indexer.models.local.onnx_runner import load_onnx

        return load_onnx(role, home, manifest)
    from indexer.models.local.reference import load_reference

    return load_reference(role, str(weights), "cuda" if on_gpu else "cpu")
