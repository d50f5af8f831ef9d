"""Which config, collections and index files a caller gets. Nothing here opens the index."""

from collections.abc import Sequence
from pathlib import Path

from indexer.monitor import Coded, Monitor, WarningCode, code_of
from indexer.notes import layers
from indexer.sources.collection import Collection
from indexer.store.catalog import Document
from indexer.store.paths import IndexPaths
from qmd.config import trust
from qmd.config.environment import Environment
from qmd.config.layouts import holds_a_memory
from qmd.config.loading import CollectionConfig, Config, UnknownCollectionError, load_config
from qmd.config.location import Location, find_workspace, is_redirected, locate, project_location, workspace_within
from qmd.conversations import folders
from qmd.index.found import Found, archives
from qmd.secrets.masking import Masker


class ConfiguredIndex:
    """The settings of an `Index`, and the warnings that its caller will be given."""

    declared: Config
    """The config file as it is written."""
    config: Config
    """The config in force: without what needs the user's trust, and with the collections that were found."""

    def __init__(self, environment: Environment, name: str | None, monitor: Monitor, *, reveal: bool) -> None:
        self.environment = environment
        self.name = name
        self.monitor = monitor
        self.masker = Masker(enabled=not reveal)
        self.warnings: list[str] = []
        self.all_projects = environment.flag("QMD_ALL_PROJECTS")
        """True if the conversations of other projects may answer."""
        self.reload()

    def reload(self) -> None:
        self.found = Found(self.environment)
        self.reload_config()

    def reload_config(self) -> None:
        """Reads the config again, but not the settings of the clients."""
        self.location, self.declared = _nearest_config(self.environment, self.name)
        self.is_trusted = trust.is_trusted(self.location, self.declared, self.environment)
        allowed = self.declared if self.is_trusted else trust.restricted(self.location, self.declared)
        collections, self.paths = self._collections_and_paths(allowed)
        self.config = allowed._replace(collections=collections)
        self.collections = {name: each.collection for name, each in collections.items()}
        self.note_collections = {name: each for name, each in self.collections.items() if not each.transcripts}
        self.masker.records = self.paths.secret_places
        if allowed.unknown_keys:
            self.warn(f"{self.location.config}: ignoring the unknown keys {', '.join(allowed.unknown_keys)}", "config")
        if not self.is_trusted:
            asked = "; ".join(trust.requests(self.location, self.declared))
            self.warn(f"{self.location.config} is not trusted. Skipping: {asked}. Approve with `qmd trust`", "config")

    def _collections_and_paths(self, allowed: Config) -> tuple[dict[str, CollectionConfig], IndexPaths]:
        """The conversations of all projects have an index in the cache, and so has a project without a config."""
        found = self.found
        if self.environment.flag("QMD_ALL_PROJECTS") and found.discover_all_projects():
            return found.collections, IndexPaths(folders.cache_of(None, self.environment) / "index.sqlite")
        is_named = is_redirected(self.environment, self.name)
        found.discover(allowed, is_named=is_named)
        paths = self.location.paths
        if found.collections and not (self.location.project or is_named or self.declared.collections):
            paths = IndexPaths(folders.cache_of(found.project, self.environment) / "index.sqlite")
        return allowed.collections | archives(allowed) | found.collections, paths

    def include_all_projects(self, named: Sequence[str] = ()) -> None:
        """`--all-projects`. A search that names collections stays in this index; any other moves to the shared one."""
        self.all_projects = True
        self.environment = self.environment.with_variables(QMD_ALL_PROJECTS="" if named else "1")
        self.reload_config()

    def warn(self, message: str, code: WarningCode | None = None) -> None:
        """Without `code`, a warning keeps the one that it has."""
        warning = Coded(self.masker.mask(message), code or code_of(message))
        if warning not in self.warnings:
            self.warnings.append(warning)

    def warn_if_empty(self) -> None:
        if not self.collections:
            remedy = "run `qmd update` in a memory workspace, or `qmd collection add DIR`"
            self.warn(f"there are no collections; {remedy}", "config")

    def collection(self, name: str) -> Collection:
        if name not in self.collections:
            raise UnknownCollectionError(name)
        return self.collections[name]

    def scope(self, names: Sequence[str] = ()) -> tuple[str, ...]:
        """The collections that a search covers."""
        if not names:
            return tuple(name for name, each in self.config.collections.items() if each.is_default)
        if isinstance(names, str):
            names = [names]
        return tuple(self.collection(name).name for name in names)

    def is_memory(self, document: Document) -> bool:
        if document.collection in self.found.collections:
            return True
        collection = self.collections.get(document.collection)
        return collection is not None and layers.is_memory(collection, document.path, self.config.layer_rules)

    def context_of(self, document: Document) -> str | None:
        return self.masker.mask(self.config.context_of(document.collection, document.path) or "") or None

    def covers(self, folder: Path) -> bool:
        """True if a collection of notes holds the folder, or a part of it."""
        return any(each.overlaps(folder) for each in self.declared.of_notes)

    def has_a_memory(self) -> bool:
        """True if there are notes. A hook asks first, since `adopt_workspace` takes even an empty `memory/`."""
        if self.declared.of_notes or self.environment.get("QMD_WORKSPACE"):
            return True
        folder = find_workspace(self.environment)
        return folder is not None and holds_a_memory(folder)

    def adopt_conversations(self) -> None:
        """Gives the project a collection of conversations, once a client is set up."""
        if self.found.clients and self.found.may_keep and not self.found.kept:
            folders.make(self.found.conversations)
            self.reload_config()

    def adopt_workspace(self) -> None:
        """Sets up the memory workspace that the caller stands in, if the config has no collection of notes."""
        folder = find_workspace(self.environment)
        if folder is None:
            return
        is_elsewhere = is_redirected(self.environment, self.name)
        is_named = bool(self.environment.get("QMD_WORKSPACE"))
        if self.declared.of_notes and (self.covers(folder) or (is_elsewhere and not is_named)):
            return
        if self.declared.of_notes and (is_elsewhere or not is_named or self.location.project):
            config = self.location.config
            self.warn(f"the memory in {folder} is in no collection of {config}; run `qmd init` there", "config")
            return
        from qmd.config import editing

        transcripts = self.declared.collections
        if is_elsewhere:
            editing.add_workspace(self.location, self.environment, folder)
        else:
            editing.init_project(self.environment, folder)
        self.reload_config()
        self.monitor.notify(f"set up the memory in {folder}; its config is {self.location.config}")
        for name in sorted(transcripts.keys() - self.declared.collections.keys()):
            command = f"qmd collection add {transcripts[name].collection.root} --transcripts"
            self.warn(f"the transcripts '{name}' are in another index; to search them here, run `{command}`", "config")


def _nearest_config(environment: Environment, name: str | None) -> tuple[Location, Config]:
    """A config that qmd wrote by itself gives way to a memory that lies nearer to the caller."""
    location = locate(environment, name)
    config = load_config(location, environment)
    is_automatic = all(each.is_automatic for each in config.of_notes)
    if location.project and is_automatic and (nearer := workspace_within(location.project, environment)):
        location = project_location(nearer)
        config = load_config(location, environment)
    return location, config
