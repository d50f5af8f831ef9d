"""The measures of one answer: of a reply as it is printed, and of a list of files. docs/evaluation.md defines them."""

import math
import re
from collections.abc import Sequence
from statistics import fmean

from eval.suites import Case, Label
from indexer.support.strings import letters_and_digits
from indexer.text.token_cost import count_tokens
from retrieval.reply.compose import Reply

FILE_MEASURES = ("hit@1", "recall@5", "recall@10", "mrr", "ndcg@10")
REPLY_SHARES = ("complete", "first", "latest", "current", "sure", "misled", "warned", "doubted", "over")
REPLY_SIZES = ("printed", "wasted")
_SHORTEST_PIECE = 12


def reply_measures(case: Case, reply: Reply, budget: int) -> dict[str, float]:
    """Returns the measures that apply to the question."""
    measures = text_measures(case, reply.as_text(), budget)
    level = reply.verdict.level
    measures["doubted" if case.evidence else "warned"] = float(level == "low")
    measures["sure"] = float(level == "high")
    if level == "high":
        measures["misled"] = 1 - measures.get("complete", 0.0)
    if case.evidence:
        first = "".join(letters_and_digits(passage.quote.snippet) for passage in reply.passages[:1])
        measures["first"] = float(any(label.wording in first for label in case.evidence))
        measures["evidence"] = evidence_in(reply, case)
    return measures


def text_measures(case: Case, text: str, budget: int) -> dict[str, float]:
    size = count_tokens(text)
    measures = {"over": float(size > budget)}
    if not case.evidence:
        return measures | {"wasted": size}
    read = letters_and_digits(_lines_within(text, budget))
    needed = [*(label.wording for label in case.evidence), *map(letters_and_digits, case.context)]
    measures["complete"] = float(all(wording in read for wording in needed))
    measures["printed"] = size
    if case.stale:
        newest = case.evidence[0].wording
        stale_places = [read.index(label.wording) for label in case.stale if label.wording in read]
        is_shown = newest in read
        measures["latest"] = float(is_shown)
        measures["current"] = float(is_shown and all(read.index(newest) < place for place in stale_places))
    return measures


def _lines_within(text: str, budget: int) -> str:
    """A line that ends past the budget earns nothing."""
    while count_tokens(text) > budget:
        text = text.rpartition("\n")[0]
    return text


def evidence_in(reply: Reply, case: Case) -> float:
    snippets = [(each.best.document.path, each.marked(each.text)) for each in reply.passages]
    return evidence_recall(case.evidence, snippets)


def evidence_recall(evidence: Sequence[Label], snippets: Sequence[tuple[str, str]]) -> float:
    """The share of the evidence lines' characters among the (path, snippet) pairs; for a span, whether it is there."""
    return fmean(_share_returned(label, [text for path, text in snippets if path == label.path]) for label in evidence)


def _share_returned(label: Label, snippets: list[str]) -> float:
    lines = [line for snippet in snippets for line in snippet.split("\n")]
    pieces = {piece.strip() for line in lines for piece in (line, *re.split("[…•]+", line))}
    # A short piece could stand in the line by chance.
    found = [piece for piece in pieces if len(piece) >= min(len(label.text), _SHORTEST_PIECE) and piece in label.text]
    if label.span is not None:
        return float(any(label.span in piece for piece in found))
    returned: set[int] = set()
    for piece in found:
        start = label.text.index(piece)
        returned.update(range(start, start + len(piece)))
    return len(returned) / len(label.text)


def file_measures(evidence: Sequence[Label], paths: Sequence[str]) -> dict[str, float]:
    """Returns the measures as trec_eval defines them. Its Python binding has no wheel for Linux on Arm."""
    wanted = {label.path for label in evidence}
    ranks = [rank for rank, path in enumerate(paths, 1) if path in wanted]
    best_ranks = range(1, len(wanted) + 1)
    return {
        "hit@1": float(1 in ranks),
        "recall@5": sum(rank <= 5 for rank in ranks) / len(wanted),
        "recall@10": sum(rank <= 10 for rank in ranks) / len(wanted),
        "mrr": 1 / min(ranks, default=math.inf),
        "ndcg@10": _discounted_gain(ranks, 10) / _discounted_gain(best_ranks, 10),
    }


def _discounted_gain(ranks: Sequence[int], depth: int) -> float:
    return sum(1 / math.log2(rank + 1) for rank in ranks if rank <= depth)
