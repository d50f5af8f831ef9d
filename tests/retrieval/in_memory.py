"""A back end for a stand-in model."""

from concurrent.futures import Future

from indexer.models.model import Model, Readiness
from indexer.models.spec import ModelSpec


class InMemory(Model):
    location = "memory"

    def __init__(self, role, runner):
        self.spec = ModelSpec(role, type(runner).__name__)
        self._loaded = Future()
        self._loaded.set_result(runner)

    def readiness(self):
        return Readiness("python", "")

    def prepare(self, monitor, *, refresh=False):
        raise AssertionError("neither embedding nor searching prepares a model")

    def load(self):
        return self._loaded
