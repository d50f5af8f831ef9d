"""The collections that a project has without a config: its conversations, and notes that lie outside its checkout.

Several projects may share an index, so the name of each such collection ends in its project's.
"""

from pathlib import Path

from indexer.sources.collection import Collection
from indexer.sources.globs import DEFAULT_MASK
from qmd.clients import CLIENTS
from qmd.config.environment import Environment
from qmd.config.layouts import CONVENTIONS
from qmd.config.loading import CollectionConfig, Config
from qmd.config.project import callers_folder, project_of, short_name
from qmd.conversations import folders
from qmd.conversations.choices import read_choices

_CONVERSATIONS = "conversations"
ALL_CONVERSATIONS = f"{_CONVERSATIONS}@all"
_NOTES = "notes"
_KINDS = (_CONVERSATIONS, _NOTES, *(f"{name}-memory" for name in CLIENTS))


class Found:
    """The caller's project. The user's choices and the clients' settings are read once, and the folders each time."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._folder = environment.path(environment.get("QMD_PROJECT") or callers_folder(environment))
        self.project = project_of(self._folder, environment)
        self.choices = read_choices(environment)
        self.clients = self.choices.readable_clients(environment)
        self.shows_conversations = environment.flag("QMD_CONVERSATIONS", default=True)
        self.may_keep = self.shows_conversations and not self.choices.excludes(self.project)
        self.notes = folders.notes_of(self.project, environment)
        self.conversations = folders.conversations_of(self.project, environment)
        self.collections: dict[str, CollectionConfig] = {}
        self._suffix = f"@{short_name(self.project)}"
        self._withheld = set() if self.shows_conversations else {_CONVERSATIONS + self._suffix}
        self._memory_folders: dict[str, Path | None] = {}

    @property
    def kept(self) -> str | None:
        """The name of the collection of copies, if there is one."""
        names = (_CONVERSATIONS + self._suffix, ALL_CONVERSATIONS)
        return next((name for name in names if name in self.collections), None)

    def discover(self, config: Config, *, is_named: bool) -> None:
        """A named index that has notes was made for them, so it takes a client's memory only after `setup`."""
        self.collections = {}
        self._add(_NOTES + self._suffix, self.notes)
        for client in self.clients if is_named and config.of_notes else CLIENTS:
            self._add_memory_of(client, config)
        if self.may_keep:
            self._add(_CONVERSATIONS + self._suffix, self.conversations, transcripts=True)

    def discover_all_projects(self) -> bool:
        """Returns whether any conversations are kept."""
        self.collections = {}
        if self.shows_conversations:
            self._add(ALL_CONVERSATIONS, folders.all_conversations(self._environment), transcripts=True)
        return bool(self.collections)

    def _add_memory_of(self, client: str, config: Config) -> None:
        if client not in self._memory_folders:
            environment = self.clients.get(client, self._environment)
            self._memory_folders[client] = CLIENTS[client].memory_folder(environment, self._folder)
        folder = self._memory_folders[client]
        if not folder or not any(folder.rglob("*.md")):
            return
        if any(folder.resolve().is_relative_to(Path(each.root).resolve()) for each in config.of_notes):
            return
        name = f"{client}-memory{self._suffix}"
        # What one client has noted reaches another's model only once `setup` has said so.
        is_shared = client in self.clients or self._environment.get("QMD_CLIENT") in ("", client)
        if is_shared and self.shows_conversations:
            self._add(name, folder)
        else:
            self._withheld.add(name)

    def _add(self, name: str, folder: Path, *, transcripts: bool = False) -> None:
        if folder.is_dir():
            collection = Collection(name, str(folder), CONVENTIONS, DEFAULT_MASK, transcripts=transcripts)
            self.collections[name] = CollectionConfig(collection, hook="", is_default=True, contexts={})

    def belongs_to_another(self, name: str) -> bool:
        """True for a collection of the index that was found for another caller, and so must stay there."""
        kind, at, _ = name.partition("@")
        return name in self._withheld or (bool(at) and kind in _KINDS and not name.endswith(self._suffix))


def archives(config: Config) -> dict[str, CollectionConfig]:
    """The folders to which clients move the transcripts of the config's collections."""
    found = {}
    roots = {each.collection.root for each in config.collections.values()}
    for name, each in config.collections.items():
        for client in CLIENTS.values() if each.collection.transcripts else ():
            folder = client.archive_of(Path(each.collection.root))
            if folder and folder.is_dir() and str(folder) not in roots:
                archive = each.collection._replace(name=f"{name}@archived", root=str(folder))
                found[archive.name] = each._replace(collection=archive, hook="")
    return found
