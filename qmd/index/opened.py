"""`Index`: reading, updating and repairing one index, for one command or API call."""

import math
import time
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from indexer.errors import DamagedIndexError, QmdError
from indexer.models.backends import Models
from indexer.models.spec import Host, Role, Server
from indexer.monitor import Monitor
from indexer.sources.collection import Collection
from indexer.store.catalog import Catalog, Document, open_catalog
from indexer.store.masking import EntryMasker, as_written
from indexer.store.schema import OlderFormatError
from indexer.support.locks import file_lock
from qmd.clients import read_line
from qmd.config.environment import Environment
from qmd.config.git_ignore import ignore_the_index
from qmd.config.layouts import CONVENTIONS
from qmd.config.loading import MODEL_KEYS
from qmd.config.models import is_foreign_model, model_source, named_model
from qmd.conversations import Backlog
from qmd.index import visibility
from qmd.index.configured import ConfiguredIndex
from qmd.index.found import ALL_CONVERSATIONS
from qmd.index.masked_notes import MaskedNote
from qmd.secrets.masking import LONG_TEXT
from retrieval.settings import Settings

if TYPE_CHECKING:
    from indexer.writers.changes import Tally
    from indexer.writers.reading import Recipe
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


class Index(ConfiguredIndex):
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
        self.serves_a_client = False
        """True for a search over MCP or HTTP. Its caller may have no shell, so missing models are fetched for it."""
        self.backlog = Backlog()
        """The transcripts that the last update left unread."""
        self._being_read: Catalog | None = None
        deadline = environment.deadline
        if started is None:
            started = time.monotonic()
        self.stop_at = started + deadline - _DEADLINE_MARGIN if deadline else None
        super().__init__(environment, name, monitor or Monitor(), reveal=reveal)

    @cached_property
    def models(self) -> Models:
        allow_gpu = not self.environment.flag("QMD_FORCE_CPU")
        host = Host(self.environment.model_folder, allow_gpu, self.environment.variables)
        choice = (self.config, self.location, self.environment)
        embedder, reranker = model_source("embed", *choice), model_source("rerank", *choice)
        if not isinstance(embedder, Server) and not isinstance(reranker, Server):
            return Models(host, embedder, reranker)
        from indexer.models.server.session import Session
        from qmd.index.masked_entries import masked_question

        session = Session(masked_question, lambda space: self.paths.vector_table(space), self.monitor, self.stop_at)
        return Models(host, embedder, reranker, session=session)

    def mask_for(self, role: Role) -> EntryMasker:
        """The function that turns an entry into what that model may read. A server gets no secrets."""
        model = self.models.embedder if role == "embed" else self.models.reranker
        if not model.spec.server:
            return as_written
        from qmd.index import masked_entries

        return masked_entries.for_embedding(self.is_visible) if role == "embed" else masked_entries.masked_entry

    @property
    def space(self) -> str:
        """The name of the chosen embedder's vector table."""
        return self.models.embedder.spec.id

    def mention_foreign_models(self) -> None:
        named = (named_model(role, self.config, self.environment) for role in MODEL_KEYS)
        if any(map(is_foreign_model, named)):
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

    def is_visible(self, document: Document) -> bool:
        """False as soon as the note is private or ignored, even if the index still holds it."""
        collection = self.collections.get(document.collection)
        if collection is None:
            return False
        return visibility.is_visible(collection, document, lambda: self.read(lambda catalog: catalog.body(document)))

    def is_secret(self, document: Document, word: str) -> bool:
        return self.read(lambda catalog: MaskedNote(self.masker, catalog, document).hides(word))

    def keep_conversations(self, stop_at: float | None) -> None:
        """Copies the clients' changed transcripts. With `stop_at`, the conversation under way is left for later."""
        from qmd.conversations import under_way
        from qmd.conversations.keeping import Keeper

        found = self.found
        project = None if found.kept == ALL_CONVERSATIONS else found.project
        warn = partial(self.warn, code="skipped")
        keeper = Keeper(self.environment, found.choices, project, self.monitor, warn, stop_at)
        left_out = under_way.names(found.project, self.environment) if stop_at else []
        try:
            self.backlog = keeper.run(found.clients, left_out)
        except (QmdError, OSError) as error:
            self.monitor.check()
            self.warn(f"new conversations cannot be kept: {error}", "update_failed")

    def update(
        self,
        only: Sequence[str] | None = None,
        *,
        rebuild: bool = False,
        stop_at: float | None = None,
        wait: bool = True,
        spare_others: bool = True,
    ) -> "list[Tally] | None":
        """Indexes changed files, and runs no update hooks. Returns None if `wait` is off and another update is running.

        With `spare_others`, the collections that were found for other projects stay in the index.
        """
        from indexer.writers.changes import Hurry  # a search has no use for it
        from indexer.writers.update import update

        def configured() -> list[Collection]:
            """Called under the update lock. A caller that waited for it may have missed a change of any setting."""
            if wait:
                self.reload()
            else:
                self.reload_config()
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
            is_spared=lambda name: spare_others and self.found.belongs_to_another(name),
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
        """Runs `work` on one state of the catalog. A read inside another sees the same state."""
        if self._being_read:
            return work(self._being_read)

        def run() -> Result:
            with open_catalog(self.paths.catalog) as catalog:
                self._being_read = catalog
                try:
                    return work(catalog)
                finally:
                    self._being_read = None

        return self.with_repair(run)

    def with_repair(self, work: Callable[[], Result]) -> Result:
        """Runs `work`. If the index proves outdated, unbuilt or damaged, updates or rebuilds it and tries again."""
        repairs = updates = 0
        while True:
            try:
                return work()
            except visibility.OutdatedError:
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
                        problem = "the deadline came while another process was building the index; try again"
                        raise QmdError(problem) from damage
                    time.sleep(_RETRY_SECONDS)  # another process is at it
                else:
                    repairs += 1
