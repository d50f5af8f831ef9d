"""The measures of a reply as it is printed: whether an agent could answer from it, and what it costs."""

from eval.suites import Case, Label, letters_and_digits
from indexer.text.token_cost import count_tokens
from retrieval.reply.compose import Reply

REPLY_SHARES = ("complete", "first", "latest", "current", "sure", "misled", "warned", "doubted", "over")
REPLY_SIZES = ("printed", "wasted")


def reply_measures(case: Case, reply: Reply, budget: int) -> dict[str, float]:
    """Only those that apply to the question."""
    measures = text_measures(case, reply.as_text(), budget)
    level = reply.verdict.level
    measures["doubted" if case.evidence else "warned"] = float(level == "low")
    measures["sure"] = float(level == "high")
    if level == "high":
        measures["misled"] = 1 - measures.get("complete", 0.0)
    if case.evidence:
        first = "".join(letters_and_digits(passage.quote.snippet) for passage in reply.passages[:1])
        measures["first"] = float(any(_wording(label) in first for label in case.evidence))
    return measures


def text_measures(case: Case, text: str, budget: int) -> dict[str, float]:
    size = count_tokens(text)
    measures = {"over": float(size > budget)}
    if not case.evidence:
        return measures | {"wasted": size}
    read = letters_and_digits(_lines_within(text, budget))
    needed = [*map(_wording, case.evidence), *map(letters_and_digits, case.context)]
    measures["complete"] = float(all(wording in read for wording in needed))
    measures["printed"] = size
    if case.stale:
        newest = _wording(case.evidence[0])
        stale_places = [read.index(wording) for wording in map(_wording, case.stale) if wording in read]
        is_shown = newest in read
        measures["latest"] = float(is_shown)
        measures["current"] = float(is_shown and all(read.index(newest) < place for place in stale_places))
    return measures


def _wording(label: Label) -> str:
    return letters_and_digits(label.span or label.text)


def _lines_within(text: str, budget: int) -> str:
    """A line that ends past the budget earns nothing."""
    while count_tokens(text) > budget:
        text = text.rpartition("\n")[0]
    return text
