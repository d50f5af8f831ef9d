"""How the tools and routes reach the memory."""

from typing import Any

from indexer.monitor import Monitor
from qmd.config.environment import Environment
from qmd.index.opened import Index
from qmd.mcp_server.callers import Callers
from qmd.mcp_server.delegation import delegate
from qmd.mcp_server.leniency import call_warnings
from qmd.mcp_server.replies import Json
from qmd.mcp_server.searches import SearchCall


class Backend:
    def __init__(self, environment: Environment, index_name: str | None, monitor: Monitor) -> None:
        self.callers = Callers(environment)
        self._index_name = index_name
        self._monitor = monitor

    def open(self) -> Index:
        """Each request opens the index anew, so the server sees every change to it and to the config."""
        index = Index(self.callers.environment, self._index_name, self._monitor)
        index.warnings += call_warnings.get()
        return index

    def search(self, function: str, /, **arguments: Any) -> Json:
        """Run a function of `qmd.mcp_server.searches`, in the resident process if that can be done."""
        call = SearchCall(function, arguments, call_warnings.get())
        return delegate(self.callers.environment, self._index_name, self._monitor, call)
