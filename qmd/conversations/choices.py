"""What the user has chosen: the clients that are set up, the projects left out, and the conversations erased."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from indexer.errors import QmdError
from indexer.support.atomic import write_atomically
from indexer.support.locks import file_lock
from qmd.clients import CLIENTS
from qmd.config.environment import Environment

FORMAT = 1


class Choices(NamedTuple):
    clients: dict[str, dict[str, Any]]
    """By name: the client's `variables`, and what `qmd.setup` needs to check and undo its work."""
    excluded: list[str]
    erased: list[str]
    """The keys of erased conversations, which are hashes."""

    def readable_clients(self, environment: Environment) -> dict[str, Environment]:
        """The clients whose conversations qmd may read, each with the variables that it was set up under."""
        readable = {}
        for name, client in CLIENTS.items():
            if name in self.clients:
                readable[name] = environment.with_variables(**self.clients[name]["variables"])
            elif client.has_the_plugin(environment):
                readable[name] = environment
        return readable

    def excludes(self, project: Path) -> bool:
        return any(map(project.is_relative_to, self.excluded))


def _file(environment: Environment) -> Path:
    return environment.data_folder / "setup.json"


def read_choices(environment: Environment) -> Choices:
    file = _file(environment)
    try:
        stored = json.loads(file.read_bytes())
        if stored["format"] > FORMAT:
            raise QmdError(f"{file} has format {stored['format']}, but this qmd reads up to {FORMAT}; upgrade qmd")
        return Choices(dict(stored["clients"]), list(stored["excluded"]), list(stored["erased"]))
    except (FileNotFoundError, NotADirectoryError):
        return Choices({}, [], [])
    except (ValueError, KeyError, TypeError) as error:
        problem = f"{file} is damaged, and it says which conversations qmd may read"
        raise QmdError(f"{problem}; restore it, or delete it and run `qmd setup --apply`") from error


@contextmanager
def changing_choices(environment: Environment) -> Iterator[Choices]:
    file = _file(environment)
    with file_lock(file.with_name(".setup.lock")):
        choices = read_choices(environment)
        yield choices
        if choices != read_choices(environment):
            write_atomically(file, json.dumps({"format": FORMAT, **choices._asdict()}, indent=2).encode(), 0o600)
