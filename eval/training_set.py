"""What the fit learns from: each question of some suites, with its candidates and their labels."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import numpy as np

from eval.engines import Indexing, build_engine
from eval.regression import Array
from eval.runner import passage_request
from eval.suites import Case, Workspace, conversations_in, load_suite
from eval.variants import Variant
from indexer.monitor import Monitor
from indexer.notes.entry import Entry
from indexer.store.catalog import open_catalog
from indexer.store.lexical import LexicalReader
from indexer.support.strings import letters_and_digits
from retrieval import engine
from retrieval.rank.columns import FEATURES
from retrieval.rank.feedback import FEEDBACK_FEATURES

ORDINARY = "ordinary"
"""The type of a prompt that asks nothing of the memory."""
_WORKSPACES_FOR_A_PROMPT = 2


@dataclass
class Example:
    suite: str
    workspace: str
    case: Case
    also: bool
    search: engine.Search
    importance: float
    is_spoken: bool
    """True if the workspace has conversations."""
    signals: dict[str, dict[str, float]] = field(default_factory=dict)
    """The signals of confidence, by the name of the set of weights that reads them."""

    @property
    def is_ranked(self) -> bool:
        return self.search.listing is None and bool(self.search.candidates.ids)

    def columns(self, names: Sequence[str]) -> Array:
        """Returns the features' values, with a row for each candidate."""
        search = self.search
        values = (
            search.candidates[FEATURES[name]] if name in FEATURES else FEEDBACK_FEATURES[name](search.feedback)
            for name in names
        )
        return np.array(list(values)).T.copy()

    def labels(self) -> Array:
        """Each candidate's share of the evidence."""
        candidates = self.search.candidates
        paths = [candidates.evidence.documents[note].path for note in candidates.notes]
        entries = candidates.entries
        labels = np.zeros(len(entries))
        for label in self.case.evidence:
            places = [at for at, path in enumerate(paths) if path == label.path and label.line in _lines(entries[at])]
            places = [at for at in places if label.wording in letters_and_digits(entries[at].text)] or places
            labels[places] += 1 / max(len(places), 1) / len(self.case.evidence)
        return labels


def _lines(entry: Entry) -> range:
    """Returns the lines of the entry and its lead, since a labelled heading stands for the entry under it."""
    return range(entry.start_line - max(entry.lead.count("\n") - 1, 0), entry.end_line + 1)


def _answerable(workspaces: Sequence[Workspace]) -> int:
    return sum(1 + bool(case.also) for each in workspaces for case in each.cases if case.evidence)


def gather(
    suites: Sequence[Path], prompts: Sequence[str], variant: Variant, indexing: Indexing, stack: ExitStack
) -> list[Example]:
    """The first suite counts as much as the others together, and those count alike.

    The ordinary `prompts` are shared out among the workspaces that are asked what they cannot answer.
    """
    loaded = [load_suite(suite, date.today()) for suite in suites]
    hosts = [each.folder for suite in loaded for each in suite if not all(case.evidence for case in each.cases)]
    turn = max(len(hosts) // _WORKSPACES_FOR_A_PROMPT, 1)
    examples = []
    for suite, workspaces in zip(suites, loaded, strict=True):
        share = 1 if suite == suites[0] else 1 / (len(suites) - 1)
        importance = share * _answerable(loaded[0]) / _answerable(workspaces)
        for folder, cases in workspaces:
            built = build_engine(folder, variant, indexing, Monitor())
            catalog = stack.enter_context(open_catalog(built.paths.catalog))
            reader = LexicalReader(built.paths.lexical, catalog)
            ordinary = prompts[hosts.index(folder) % turn :: turn] if folder in hosts else ()
            name, is_spoken = f"{suite.name}-{folder.name}", bool(conversations_in(folder))
            for case in [*cases, *(Case("", prompt, ORDINARY, cases[0].now, (), ()) for prompt in ordinary)]:
                for also in sorted({False, bool(case.also)}):
                    search = engine.Search(built, catalog, passage_request(variant._replace(also=also), case))
                    search.reader = reader  # each would map the index into memory again
                    search.run(last=engine.list_instead)
                    examples.append(Example(suite.name, name, case, also, search, importance, is_spoken))
    return examples
