"""`memory review`: the facts of the long-term memory that may need mending, ready for `correct` or `forget`."""

from typing import Annotated, Any

from indexer.notes.entry import CUT
from indexer.text.token_cost import count_tokens, fitting_length
from qmd.index.filters import check_count
from qmd.memory.registry import Reply, verb
from qmd.memory.reviewing.claims import UNVERIFIED
from qmd.memory.reviewing.findings import Finding, Side, findings
from qmd.memory.reviewing.lines import REPORT_HEADING
from qmd.memory.verbs.sync import replace_in_log
from qmd.memory.workspace import Workspace

_SHOWN_TOKENS = 60
_HEADING_TOKENS = 12
_TITLES = {
    "overtaken": "Overtaken by a later log?",
    "conflict": "In conflict?",
    "duplicate": "Said twice?",
    "unverified": "Unverified for over two weeks",
}
_ADVICE = (
    "These are guesses: judge each. Mend a fact with `qmd memory correct CITATION TEXT --was WORDS --apply`,"
    " or drop it with `qmd memory forget CITATION --was WORDS --apply`."
)


@verb(replaces=True, tool=True)
def review(
    workspace: Workspace,
    *,
    limit: Annotated[int, "The most findings to list."] = 20,
    budget: Annotated[int, "The most tokens to return; the likeliest findings are kept."] = 3000,
    report: Annotated[bool, "Also note the citations under `## 知识验证报告` in today's log."] = False,
) -> Reply:
    """List long-term facts that a later log has overtaken, that conflict or that repeat, likeliest first."""
    check_count("the limit", limit)
    check_count("the budget", budget)
    found = findings(workspace, limit + 1)
    listed = _within(found[:limit], budget)
    if len(listed) < len(found):
        bound = "limit" if len(listed) == limit else "budget"
        workspace.index.warn(f"there are more findings; mend these and review again, or raise the {bound}", "cut")
    text = _as_text(listed)
    if not found:
        text = "Nothing to review."
    data = _as_data(listed)
    if report:
        written = replace_in_log(workspace, None, REPORT_HEADING, _as_report(listed))
        return Reply(f"{text}\n{written.text}", {**data, **written.data})
    return Reply(text, data)


def _within(found: list[Finding], budget: int) -> list[Finding]:
    spent = count_tokens(_ADVICE)
    for count, finding in enumerate(found):
        spent += count_tokens(_item(count + 1, finding)) + 1
        if spent > budget:
            return found[:count]
    return found


def _clipped(text: str, tokens: int) -> str:
    words = " ".join(text.split())
    length = fitting_length(words, tokens)
    if length < len(words):
        return words[:length] + CUT
    return words


def _quoted(side: Side) -> str:
    place = side.citation
    if side.heading:
        place += f" ({_clipped(side.heading, _HEADING_TOKENS)})"
    return f"   {place} {_clipped(side.text, _SHOWN_TOKENS).removeprefix('- ')}"


def _item(number: int, finding: Finding) -> str:
    sides = filter(None, [finding.fact, finding.other])
    return "\n".join([f"{number}. {_TITLES[finding.kind]}", *map(_quoted, sides)])


def _as_text(listed: list[Finding]) -> str:
    if not listed:
        return "No finding fits the budget."
    items = [_item(number, finding) for number, finding in enumerate(listed, 1)]
    return "\n".join([*items, _ADVICE])


def _as_report(listed: list[Finding]) -> str:
    """A comment is never indexed. It quotes no fact, so none comes back to an agent that reads the whole log."""
    lines = [f"memory review: {len(listed)} to look at"]
    for finding in listed:
        citations = [side.citation for side in (finding.fact, finding.other) if side]
        lines.append(f"{finding.kind}: {', '.join(citations)}".replace(">", "%3E"))
    return "\n".join(["<!--", *lines, "-->"])


def _brief(side: Side) -> dict[str, Any]:
    return {"path": side.path, "line": side.line, "text": side.text}


def _in_full(side: Side | None) -> dict[str, Any] | None:
    if side is None:
        return None
    return {**_brief(side), "citation": side.citation, "heading": side.heading, "date": side.day and str(side.day)}


def _at_its_mark(side: Side) -> Side:
    before = UNVERIFIED.split(side.text)[0]
    return side._replace(line=side.line + before.count("\n"))


def _as_data(listed: list[Finding]) -> dict[str, Any]:
    data: dict[str, list[Any]] = {"findings": [], "stale": [], "duplicates": [], "conflicts": []}
    for kind, fact, other in listed:
        data["findings"].append({"kind": kind, "fact": _in_full(fact), "other": _in_full(other)})
        if other is None:
            data["stale"].append(_brief(_at_its_mark(fact)))
        elif kind != "overtaken":
            data[f"{kind}s"].append([_brief(fact), _brief(other)])
    return data
