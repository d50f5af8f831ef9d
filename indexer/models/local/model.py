"""The back end for a model that runs in this process. Imports nothing heavy."""

from typing import TYPE_CHECKING, Any

from indexer.errors import QmdError
from indexer.models.local.manifest import damaged_file, has_another_form, read_manifest
from indexer.models.model import Model, Readiness
from indexer.models.spec import Host, ModelSpec
from indexer.monitor import Monitor

if TYPE_CHECKING:
    from concurrent.futures import Future


class LocalModel(Model[Any]):
    def __init__(self, spec: ModelSpec, host: Host) -> None:
        self.spec = spec
        self._host = host

    @property
    def location(self) -> str:
        return str(self._host.home(self.spec))

    def readiness(self) -> Readiness | None:
        manifest = read_manifest(self._host.home(self.spec))
        if manifest is None:
            return None
        detail = manifest.get("reason") or f"agreement with sentence-transformers {manifest['agreement']}"
        return Readiness(manifest["runtime"], detail)

    def prepare(self, monitor: Monitor, *, refresh: bool = False) -> None:
        if refresh or not self.readiness():
            from indexer.models.local.prepare import prepare

            prepare(self._host, self.spec, monitor, refresh=refresh)

    def load(self) -> "Future[Any]":
        from indexer.models.local.loader import load

        return load(self._host, self.spec)

    def is_the_default(self) -> bool:
        return self.spec.names_the_default or self._answers_as_the_default()

    def damage(self) -> str | None:
        home = self._host.home(self.spec)
        if not home.exists() or has_another_form(home):  # which is only not prepared
            return None
        manifest = read_manifest(home)
        if manifest is None:
            return f"a file in {home} is missing or has the wrong size"
        if name := damaged_file(home, manifest):
            return f"{home / name} is not as it was written"
        try:
            self.load().result()
        except QmdError as error:
            return f"it does not load: {error.__cause__}"
        # Only a default model's answers are known. Another's poor answers are its own, and no sign of damage.
        if self.spec.names_the_default and not self._answers_as_the_default():
            return "it gives wrong answers to a probe"
        return None

    def _answers_as_the_default(self) -> bool:
        from indexer.models.probe import answers_as_the_default

        return answers_as_the_default(self.spec.role, self.load().result())
