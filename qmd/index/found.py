"""The collections that a project has without a config: its conversations, and notes that lie outside its checkout.

Several projects may share an index, so the name of each such collection ends in its project's.
"""

from collections.abc import Callable
from pathlib import Path

from indexer.errors import QmdError
from indexer.sources.collection import Collection
from indexer.sources.globs import DEFAULT_MASK
from qmd.clients import CLIENTS
from qmd.config.environment import Environment
from qmd.config.layouts import CONVENTIONS
from qmd.config.loading import CollectionConfig, Config
from qmd.config.project import callers_folder, project_of, short_name
from qmd.conversations import folders
from qmd.conversations.choices import read_choices

CONVERSATIONS = "conversations"
ALL_CONVERSATIONS = f"{CONVERSATIONS}@all"
IN_THIS_INDEX = "in this index"
"""As the value of `QMD_ALL_PROJECTS`: every project counts, but only in the collections that the caller has anyway."""
_NOTES = "notes"
_KINDS = (CONVERSATIONS, _NOTES, *(f"{name}-memory" for name in CLIENTS))


class Found:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._folder = environment.path(environment.get("QMD_PROJECT") or callers_folder(environment))
        self.project = project_of(self._folder, environment)
        self.choices = read_choices(environment)
        self.clients = {client.name: own for client, own in self.choices.readable(environment)}
        """Those that are set up, with the variables of each."""
        self.is_of_all_projects = environment.flag("QMD_ALL_PROJECTS")
        self.shows_conversations = environment.flag("QMD_CONVERSATIONS", default=True)
        self.notes = folders.notes_of(self.project, environment)
        self.conversations = folders.conversations_of(self.project, environment)
        self.collections: dict[str, CollectionConfig] = {}
        self._ending = f"@{short_name(self.project)}"
        self._withheld = set() if self.shows_conversations else {CONVERSATIONS + self._ending}

    @property
    def may_keep(self) -> bool:
        return self.shows_conversations and not self.choices.excludes(self.project)

    @property
    def kept(self) -> str | None:
        """The name of the collection of copies, if there is one."""
        name = CONVERSATIONS + self._ending
        return next((each for each in (name, ALL_CONVERSATIONS) if each in self.collections), None)

    def look(self, config: Config, warn: Callable[[str], None], *, is_named: bool) -> None:
        """An index that `is_named`, and has notes, was made for those. Only a `setup` adds a client's to it."""
        self._add(_NOTES + self._ending, self.notes)
        roots = [Path(each.root).resolve() for each in config.of_notes]
        for name, client in CLIENTS.items():
            if is_named and roots and name not in self.clients:
                continue
            try:
                folder = client.memory_folder(self.clients.get(name, self._environment), self._folder)
            except (QmdError, OSError) as error:
                warn(str(error))
                continue
            if not folder or not any(folder.rglob("*.md")) or any(map(folder.resolve().is_relative_to, roots)):
                continue
            # What one client has noted reaches another's model only once `setup` has said so.
            is_shared = name in self.clients or self._environment.get("QMD_CLIENT") in ("", name)
            if is_shared and self.shows_conversations:
                self._add(f"{name}-memory{self._ending}", folder)
            else:
                self._withheld.add(f"{name}-memory{self._ending}")
        if self.may_keep:
            self._add(CONVERSATIONS + self._ending, self.conversations, transcripts=True)

    def look_at_all_projects(self) -> None:
        self._add(ALL_CONVERSATIONS, folders.all_conversations(self._environment), transcripts=True)

    def _add(self, name: str, folder: Path, *, transcripts: bool = False) -> None:
        if folder.is_dir():
            collection = Collection(name, str(folder), CONVENTIONS, DEFAULT_MASK, transcripts=transcripts)
            self.collections[name] = CollectionConfig(collection, hook="", is_default=True, contexts={})

    def is_anothers(self, name: str) -> bool:
        """Whether a collection in the index was found for another caller, and so must stay there."""
        kind, at, _ = name.partition("@")
        return name in self._withheld or (bool(at) and kind in _KINDS and not name.endswith(self._ending))


def archives(config: Config) -> dict[str, CollectionConfig]:
    """For each added folder of transcripts, the one to which its client moves them."""
    found = {}
    roots = {each.collection.root for each in config.collections.values()}
    for name, each in config.collections.items():
        for client in CLIENTS.values() if each.collection.transcripts else ():
            folder = client.archive_of(Path(each.collection.root))
            if folder and folder.is_dir() and str(folder) not in roots:
                archive = each.collection._replace(name=f"{name}@archived", root=str(folder))
                found[archive.name] = each._replace(collection=archive, hook="")
    return found
