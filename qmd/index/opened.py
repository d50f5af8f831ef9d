"""One index with its config, as one command or API call sees it."""

import math
import time
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from indexer.errors import DamagedIndexError, QmdError
from indexer.models.backends import Models
from indexer.models.spec import DEFAULT_EMBEDDER, DEFAULT_RERANKER, Host, Role, Server
from indexer.monitor import Coded, Monitor, WarningCode, code_of
from indexer.notes import layers
from indexer.sources.collection import Collection
from indexer.store.catalog import Catalog, Document, open_catalog
from indexer.store.masking import EntryMasker, as_written
from indexer.store.paths import IndexPaths
from indexer.store.schema import OlderFormatError
from indexer.support.locks import file_lock
from qmd.clients import read_line
from qmd.config import trust
from qmd.config.environment import Environment
from qmd.config.git_ignore import ignore_the_index
from qmd.config.layouts import CONVENTIONS, holds_a_memory
from qmd.config.loading import Config, load_config
from qmd.config.location import find_workspace, is_redirected, locate, project_location, workspace_within
from qmd.conversations import folders
from qmd.index.found import ALL_CONVERSATIONS, IN_THIS_INDEX, Found, archives
from qmd.index.masked_notes import MaskedNote
from qmd.secrets.masking import LONG_TEXT, Masker
from retrieval.settings import Settings

if TYPE_CHECKING:
    from indexer.models.server.session import Session
    from indexer.writers.reading import Recipe
    from indexer.writers.update import Tally
    from retrieval.engine import Engine

Result = TypeVar("Result")

NO_COLLECTIONS = "No collections found. Run 'qmd collection add .' to index markdown files."
_DEADLINE_MARGIN = 0.05
_MOST_BYTES_UNDER_A_DEADLINE = 1_000_000
_MOST_BYTES_IN_A_SEARCH = 4_000_000
_MOST_REPAIRS = 2
_RETRY_SECONDS = 0.02
_UPGRADE_SECONDS = 1.0
_LEAST_KEEPING_SECONDS = 0.15


class OutdatedError(QmdError):
    def __init__(self) -> None:
        super().__init__("a note has changed or turned private, so it is not sent to the server; run `qmd update`")


class Index:
    def __init__(
        self,
        environment: Environment,
        name: str | None = None,
        monitor: Monitor | None = None,
        *,
        started: float | None = None,
        reveal: bool = False,
    ) -> None:
        """`started` is when the deadline began to run, on the monotonic clock."""
        self.environment = environment
        self.name = name
        self.monitor = monitor or Monitor()
        self.masker = Masker(enabled=not reveal)
        self.warnings: list[str] = []
        self.serves_a_client = False
        """Of MCP or HTTP, who may have no shell. Only such a search has the models fetched."""
        self.backlog = (0, 0)
        """How many transcripts the last update left unread: the project's, and others."""
        self._being_read: Catalog | None = None
        deadline = environment.deadline
        if started is None:
            started = time.monotonic()
        self.stop_at = started + deadline - _DEADLINE_MARGIN if deadline else None
        self.reload()

    def reload(self) -> None:
        self.location = locate(self.environment, self.name)
        self.declared: Config = load_config(self.location, self.environment)
        project = self.location.project
        is_chosen = any(not each.is_automatic for each in self.declared.of_notes)
        if project and not is_chosen and (nearer := workspace_within(project, self.environment)):
            self.location = project_location(nearer)
            self.declared = load_config(self.location, self.environment)
        self.is_trusted = trust.is_trusted(self.location, self.declared, self.environment)
        self.config = self.declared if self.is_trusted else trust.restricted(self.location, self.declared)
        self.paths = self.location.paths
        self._add_what_is_found()
        self.masker.records = self.paths.secret_places
        self.collections = {name: each.collection for name, each in self.config.collections.items()}
        self.note_collections = {name: each for name, each in self.collections.items() if not each.transcripts}
        if self.config.unknown_keys:
            keys = ", ".join(self.config.unknown_keys)
            self.warn(f"{self.location.config}: ignoring the unknown keys {keys}", "config")
        if not self.is_trusted:
            asked = "; ".join(trust.requests(self.location, self.declared))
            self.warn(f"{self.location.config} is not trusted. Skipping: {asked}. Approve with `qmd trust`", "config")

    def _add_what_is_found(self) -> None:
        """A project that has nothing else gets an index in the cache, and so do all projects' conversations."""
        found = self.found = Found(self.environment)
        is_named = is_redirected(self.environment, self.name)
        if (
            found.is_of_all_projects
            and found.shows_conversations
            and self.environment.get("QMD_ALL_PROJECTS") != IN_THIS_INDEX
        ):
            found.look_at_all_projects()
        if found.collections:
            self.config = self.config._replace(collections=found.collections)
            self.paths = IndexPaths(folders.cache_of(None, self.environment) / "index.sqlite")
            return
        found.look(self.config, partial(self.warn, code="config"), is_named=is_named)
        if found.collections and not (self.location.project or is_named or self.declared.collections):
            self.paths = IndexPaths(folders.cache_of(found.project, self.environment) / "index.sqlite")
        collections = self.config.collections | archives(self.config) | found.collections
        self.config = self.config._replace(collections=collections)

    def take_in_all_projects(self, named: Sequence[str] = ()) -> None:
        """The collections that a search names stay its own. Otherwise it moves to the index of all that is kept."""
        self.environment = self.environment.with_variables(QMD_ALL_PROJECTS=IN_THIS_INDEX if named else "1")
        self.reload()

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
            raise QmdError(f"Collection not found: {name}; `qmd collection list` shows the names")
        return self.collections[name]

    def scope(self, names: Sequence[str] = ()) -> tuple[str, ...]:
        """The collections that a search covers."""
        if not names:
            return tuple(name for name, each in self.config.collections.items() if each.is_default)
        if isinstance(names, str):
            names = [names]
        return tuple(self.collection(name).name for name in names)

    def _named_model(self, role: str) -> str | Server:
        return self.config.models.get(role) or self.environment.get(f"QMD_{role.upper()}_MODEL")

    def _model_source(self, role: Role, default: str) -> str | Server:
        """A hub name, the absolute path of a folder, or a server."""
        named = self._named_model(role)
        if isinstance(named, Server):
            return named
        if not named or trust.is_foreign_model(named):
            return default
        base = self.location.base if self.config.models.get(role) else self.environment.directory
        folder = self.environment.path(named, base)
        if named.startswith(("/", ".", "~")) or folder.is_dir():
            return str(folder)
        return named

    @cached_property
    def models(self) -> Models:
        allow_gpu = not self.environment.flag("QMD_FORCE_CPU")
        host = Host(self.environment.model_folder, allow_gpu, self.environment.variables)
        models = Models(
            host, self._model_source("embed", DEFAULT_EMBEDDER), self._model_source("rerank", DEFAULT_RERANKER)
        )
        if isinstance(models.embed_source, Server) or isinstance(models.rerank_source, Server):
            return models._replace(session=self._server_session())
        return models

    def _server_session(self) -> "Session":
        from indexer.models.server.session import Session
        from qmd.index.masked_entries import masked_question

        return Session(masked_question, lambda space: self.paths.vector_table(space), self.monitor, self.stop_at)

    def mask_for(self, role: Role) -> EntryMasker:
        """What that model may read of an entry."""
        model = self.models.embedder if role == "embed" else self.models.reranker
        if not model.spec.server:
            return as_written
        from qmd.index import freshness, masked_entries

        if role == "embed":
            return masked_entries.for_embedding(partial(freshness.is_visible, self))
        return masked_entries.masked_entry

    @property
    def space(self) -> str:
        """Names the vectors of the chosen embedder."""
        return self.models.embedder.spec.id

    def mention_foreign_models(self) -> None:
        if any(trust.is_foreign_model(self._named_model(role)) for role in ("embed", "rerank", "generate")):
            self.monitor.notify("GGUF models mean nothing here, so the default models are used in their place")

    @property
    def recipe(self) -> "Recipe":
        from indexer.writers.reading import Recipe

        cutting = (self.config.settings.entry_tokens, self.config.layer_rules, self.environment.zone)
        return Recipe(*cutting, read_line, frozenset(self.found.choices.erased))

    def engine(self, settings: Settings | None = None) -> "Engine":
        from retrieval.engine import Engine  # an update has no use for it

        settings = settings or self.config.settings
        models = self.models
        return Engine(
            self.paths,
            models.embedder,
            models.reranker,
            settings,
            CONVENTIONS.precedence,
            self.is_memory,
            self.mask_for("rerank"),
        )

    def is_memory(self, document: Document) -> bool:
        if document.collection in self.found.collections:
            return True
        collection = self.collections.get(document.collection)
        return collection is not None and layers.is_memory(collection, document.path, self.config.layer_rules)

    def is_secret(self, document: Document, word: str) -> bool:
        return self.read(lambda catalog: MaskedNote(self.masker, catalog, document).hides(word))

    def covers(self, folder: Path) -> bool:
        """Whether a collection of notes holds the folder, or a part of it."""
        roots = [Path(each.root).resolve() for each in self.declared.of_notes]
        return any(root.is_relative_to(folder.resolve()) or folder.resolve().is_relative_to(root) for root in roots)

    def has_a_memory(self) -> bool:
        """Of notes. Stricter than `adopt_workspace`, for a caller that nobody asked: an empty folder is none."""
        if self.declared.of_notes or self.environment.get("QMD_WORKSPACE"):
            return True
        folder = find_workspace(self.environment)
        return folder is not None and holds_a_memory(folder)

    def adopt_conversations(self) -> None:
        """Gives the project its collection of them, once a client is set up."""
        if self.found.clients and self.found.may_keep and not self.found.kept:
            folders.make(self.found.conversations)
            self.reload()

    def keep_conversations(self, stop_at: float | None) -> None:
        """In a hurry, the one under way waits. `backlog` then says what else does."""
        from qmd.conversations import under_way
        from qmd.conversations.keeping import Keeper

        project = self.found.project
        left_out = under_way.names(project, self.environment) if stop_at else ()
        scope = None if self.found.kept == ALL_CONVERSATIONS else project
        warn = partial(self.warn, code="skipped")
        try:
            self.backlog = Keeper(self.environment, scope, self.monitor, warn, stop_at, left_out).run()
        except (QmdError, OSError) as error:
            self.monitor.check()
            self.warn(f"new conversations cannot be kept: {error}", "update_failed")

    def adopt_workspace(self) -> None:
        """With no collection of notes anywhere, set up the memory workspace that the caller stands in."""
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
        self.reload()
        self.monitor.notify(f"set up the memory in {folder}; its config is {self.location.config}")
        for name in sorted(transcripts.keys() - self.declared.collections.keys()):
            command = f"qmd collection add {transcripts[name].collection.root} --transcripts"
            self.warn(f"the transcripts '{name}' are in another index; to search them here, run `{command}`", "config")

    def update(
        self,
        only: Sequence[str] | None = None,
        *,
        rebuild: bool = False,
        stop_at: float | None = None,
        wait: bool = True,
        spare_others: bool = True,
    ) -> "list[Tally] | None":
        """Runs no hooks. With `spare_others`, what was found for other projects stays in the index."""
        from indexer.writers.update import Hurry, update  # a search has no use for it

        def configured() -> list[Collection]:
            self.reload()
            return list(self.collections.values())

        ignore_the_index(self.location)
        if self.found.kept and (only is None or self.found.kept in only):
            now = time.monotonic()
            self.keep_conversations(stop_at and now + max((stop_at - now) / 2, _LEAST_KEEPING_SECONDS))
        hurry = None
        if stop_at is not None:
            hurry = Hurry(stop_at, _MOST_BYTES_UNDER_A_DEADLINE if self.stop_at else _MOST_BYTES_IN_A_SEARCH)
        tallies = update(
            self.paths,
            configured,
            self.recipe,
            self.monitor,
            only=only,
            rebuild=rebuild,
            hurry=hurry,
            wait=wait,
            is_spared=lambda name: spare_others and self.found.is_anothers(name),
        )
        if tallies is not None and hurry is None:
            self._record_secrets()
        return tallies

    def _record_secrets(self) -> None:
        from qmd.secrets.records import Records

        with file_lock(self.paths.update_lock, wait=False) as held, open_catalog(self.paths.catalog) as catalog:
            if held:  # or the next update has begun, and will do it
                notes = {each.digest: each for each in catalog.long_notes(LONG_TEXT)}
                Records(self.paths.secret_places).update(notes, lambda digest: catalog.body(notes[digest]))

    def read(self, work: Callable[[Catalog], Result]) -> Result:
        """Run `work` on one state of the catalog. A read inside another sees the same state."""
        if self._being_read:
            return work(self._being_read)

        def run() -> Result:
            with open_catalog(self.paths.catalog) as catalog:
                self._being_read = catalog
                try:
                    return work(catalog)
                finally:
                    self._being_read = None

        return self.mending(run)

    def mending(self, work: Callable[[], Result]) -> Result:
        """If the index proves outdated, unbuilt or damaged, update it and try again; failing that, rebuild it."""
        repairs = updates = 0
        while True:
            try:
                return work()
            except OutdatedError:
                if updates == _MOST_REPAIRS:
                    raise
                self.monitor.notify("notes have changed since the last update, so the index is updated first")
                self.update()
                updates += 1
            except DamagedIndexError as damage:
                if repairs == _MOST_REPAIRS:
                    raise QmdError(f"{damage}, and rebuilding did not help; see `qmd doctor`") from damage
                if repairs:
                    self.monitor.notify(f"{damage}; rebuilding the index")
                stop_at = self.stop_at
                if isinstance(damage, OlderFormatError):  # its old entries can answer meanwhile
                    stop_at = min(stop_at or math.inf, time.monotonic() + _UPGRADE_SECONDS)
                if self.update(rebuild=bool(repairs), stop_at=stop_at, wait=False) is None:
                    self.monitor.check()
                    if self.stop_at and time.monotonic() > self.stop_at:
                        raise QmdError(
                            "the deadline came while another process was building the index; try again"
                        ) from damage
                    time.sleep(_RETRY_SECONDS)  # another process is at it
                else:
                    repairs += 1
