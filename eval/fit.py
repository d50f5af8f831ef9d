"""Fits `retrieval/rank/weights.json`, and prints its figures with each workspace left out. See docs/evaluation.md."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from eval import regression
from eval.engines import Indexing
from eval.measures import reply_measures, text_measures
from eval.regression import Choice
from eval.suites import conversations_in, load_suite
from eval.training_set import ORDINARY, Example, gather
from eval.variants import Variant
from indexer.errors import QmdError
from indexer.models.backends import Models
from retrieval import engine
from retrieval.query.request import Mode
from retrieval.rank import confidence
from retrieval.rank.columns import FEATURES, SPEECH_FEATURES
from retrieval.rank.feedback import FEEDBACK_FEATURES
from retrieval.rank.ranking import Ranking
from retrieval.rank.weights import FITTED, Fitted, Weights
from retrieval.reply.compose import reply_to
from retrieval.settings import Settings, Shares

ALL = ""
"""Names the fit that leaves no workspace out."""
MODES: dict[str, Mode] = {"keywords": "keyword", "vectors": "hybrid", "reranker": "hybrid"}
"""The mode of search for each set of weights."""
_BUDGET = sum(Shares())
_FIGURES = ("complete", "evidence", "printed", "complete@450", "latest", "current", "first", "sure", "misled", "warned")

Row = tuple[Example, dict[str, float], bool]
Table = dict[str, dict[str, float]]


class Fit:
    """The weights with each workspace left out, and with none. An example is always ranked without its own."""

    def __init__(self, workspaces: Iterable[str]) -> None:
        # Replies are made before `complete` is fitted, so it starts at even odds.
        start = {"complete": {"base": 0.0}, "priors": FITTED.priors, "tuned": FITTED.tuned}
        self.folds: dict[str, dict[str, Any]] = {
            name: {part: {} for part in Fitted._fields} | start for name in (ALL, *workspaces)
        }
        self.worth: Table = defaultdict(dict)
        """The rise of the loss on unseen workspaces without a feature, by feature and set."""

    def run(self, example: Example, first: engine.Stage, last: engine.Stage) -> None:
        example.search.fitted = Fitted(**self.folds[example.workspace])
        example.search.run(first, last)

    def ranked(self, example: Example) -> Ranking:
        self.run(example, engine.rank_finally, engine.prepare_reply)
        return example.search.ranking

    def fit_ranking(self, sources: str, examples: list[Example]) -> None:
        """Fits both rankings for one set, and notes the signals of confidence that they give."""
        of_notes = sorted(FEATURES.keys() - {*FITTED.priors, *SPEECH_FEATURES})
        if sources != "reranker":
            self._softmax("first", sources, examples, of_notes)
        for example in examples:
            self.run(example, engine.rank_first, engine.take_feedback)
        self._softmax("final", sources, examples, of_notes + sorted(FEEDBACK_FEATURES.keys() - FITTED.priors.keys()))
        for example in examples:
            self.run(example, engine.rank_finally, engine.gather_signals)
            ranking = example.search.ranking
            if ranking.signals:
                of_other_models = confidence.signals(ranking.candidates, ranking.hits, None, None)
                example.signals = dict([of_other_models, ranking.signals])

    def _softmax(self, part: str, sources: str, examples: list[Example], names: list[str]) -> None:
        """Fits `names` on the notes, and then the features of speech, so that conversations move no note's weight."""
        choices: defaultdict[str, list[Choice]] = defaultdict(list)
        spoken: defaultdict[str, list[Choice]] = defaultdict(list)
        for example in examples:
            if example.is_ranked and (labels := example.labels()).any():
                columns = example.columns(names + SPEECH_FEATURES * example.is_spoken)
                (spoken if example.is_spoken else choices)[example.workspace].append(
                    Choice(columns, labels, example.importance)
                )
        self._fit_folds(part, sources, names, lambda _: choices)

        def on_top_of(fitted: Weights) -> Mapping[str, list[Choice]]:
            weights = np.array([fitted.get(name, 0.0) for name in names])
            return {workspace: [each.on_top_of(weights) for each in own] for workspace, own in spoken.items()}

        if spoken:
            self._fit_folds(part, sources, SPEECH_FEATURES, on_top_of)

    def _fit_folds(
        self, part: str, sources: str, names: list[str], choices_for: Callable[[Weights], Mapping[str, list[Choice]]]
    ) -> None:
        start = np.zeros(len(names))
        rises = np.zeros(len(names))
        for left_out, fold in self.folds.items():
            fitted = fold[part].setdefault(sources, {})
            choices = choices_for(fitted)
            seen = [choice for workspace, own in choices.items() if workspace != left_out for choice in own]
            weights, hessian = regression.fit_softmax(seen, start)
            fitted |= regression.named(names, weights)
            start = weights if left_out == ALL else start
            unseen = choices.get(left_out, [])
            rises += [regression.loss(unseen, regression.without(at, weights, hessian)) for at in range(len(names))]
            rises -= regression.loss(unseen, weights)
        for name, rise in regression.named(names, rises).items():
            self.worth[name][sources] = rise

    def _logistic(self, rows: list[Row]) -> Iterator[tuple[dict[str, Any], Weights]]:
        for left_out, fold in self.folds.items():
            seen = [(values, outcome, each.importance) for each, values, outcome in rows if each.workspace != left_out]
            yield fold, regression.fit_logistic(*zip(*seen, strict=True))

    def fit_confidence(self, examples: list[Example]) -> None:
        """`examples` are those of all sets. The hook learns only from suites that ask what they cannot answer."""
        with_negatives = {each.suite for each in examples if not each.case.evidence}
        for sources in sorted({name for each in examples for name in each.signals}):
            own = [each for each in examples if sources in each.signals]
            rows = [
                (each, confidence.for_a_search(each.signals[sources]), bool(each.case.evidence))
                for each in own
                if not each.is_spoken
            ]
            for fold, weights in self._logistic(rows):
                fold["answered"][sources] = weights
            own = [each for each in own if each.suite in with_negatives and not each.also]
            rows = [(each, each.signals[sources], bool(each.case.evidence)) for each in own]
            for fold, weights in self._logistic(rows):
                fold["unasked"][sources] = weights
        asked = [each for each in examples if each.case.type != ORDINARY and each.search.request.rerank]
        for fold, weights in self._logistic(
            [self._completeness(each) for each in asked if each.is_ranked and not each.is_spoken]
        ):
            fold["complete"] = weights

    def _completeness(self, example: Example) -> Row:
        reply = reply_to(self.ranked(example), Settings(), _BUDGET)
        is_complete = bool(text_measures(example.case, reply.as_text(), _BUDGET).get("complete"))
        return example, reply.verdict.signals, is_complete

    def figures(self, examples: list[Example]) -> Table:
        """Returns the figures of each suite, for the question alone and with `also`."""
        marks: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for example in examples:
            case = example.case
            if case.type == ORDINARY:
                continue
            ranking = self.ranked(example)
            reply = reply_to(ranking, Settings(), _BUDGET)
            own = reply_measures(case, reply, _BUDGET)
            if case.evidence:
                own["complete@450"] = reply_measures(case, reply_to(ranking, Settings(), 450), 450)["complete"]
            for name, value in own.items():
                marks[f"{example.suite}{', also' * example.also}"][name].append(value)
        return {row: {name: fmean(values) for name, values in own.items()} for row, own in marks.items()}


def _print_table(title: str, columns: Iterable[str], rows: Table) -> None:
    print(f"\n{title:24}", *(f"{name:>12}" for name in columns))
    for name, row in rows.items():
        cells = (f"{row[each]:.{0 if abs(row[each]) >= 100 else 3}f}" if each in row else "" for each in columns)
        print(f"{name:24}", *(f"{cell:>12}" for cell in cells), flush=True)


def _write(weights: dict[str, Any], file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"{json.dumps(weights, indent=2)}\n", encoding="utf-8")


def _groups(suites: Sequence[Path]) -> list[list[Path]]:
    """Divides the suites into those of notes and those of conversations."""
    spoken = [
        suite for suite in suites if any(conversations_in(each.folder) for each in load_suite(suite, date.today()))
    ]
    groups = [[suite for suite in suites if suite not in spoken], spoken]
    if not all(groups):
        raise QmdError("the fit needs a suite of notes and a suite of conversations, or some features get no weight")
    return groups


def fit(
    suites: Sequence[Path], prompts: Sequence[str], models: Models, indexing: Indexing, output: Path, folds: Path | None
) -> None:
    """Writes the weights to `output`, and those that leave out each workspace to the folder `folds`."""
    groups = _groups(suites)
    with ExitStack() as stack:
        sets = {}
        for name, mode in MODES.items():
            variant = Variant(name, Settings(), models, mode, rerank=name == "reranker")
            sets[name] = [each for group in groups for each in gather(group, prompts, variant, indexing, stack)]
        examples = [example for own in sets.values() for example in own]
        fitted = Fit(dict.fromkeys(example.workspace for example in examples))
        for sources, own in sets.items():
            fitted.fit_ranking(sources, own)
        fitted.fit_confidence(examples)
        for name, weights in fitted.folds.items():
            if name == ALL:
                _write(weights, output)
            elif folds:
                _write(weights, folds / f"{name}.json")
        _print_table("loss without", MODES, fitted.worth)
        for sources, own in sets.items():
            _print_table(sources, _FIGURES, fitted.figures(own))
