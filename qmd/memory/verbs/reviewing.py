"""`memory review`: the facts of the long-term memory that may need mending, ready for `correct` or `forget`."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from typing import Annotated, Any

from indexer.errors import QmdError
from indexer.notes.entry import CUT
from indexer.notes.statements import content_terms
from indexer.text.token_cost import count_tokens, shortened
from qmd.index.scope.filters import check_count
from qmd.memory.logs import replace_in_log
from qmd.memory.registry import Group, Reply, verb
from qmd.memory.reviewing.findings import Finding, Side, findings
from qmd.memory.reviewing.lines import REPORT_HEADING
from qmd.memory.workspace import Workspace

_FACT_TOKENS = 60
_EVIDENCE_TOKENS = 40
_HEADING_TOKENS = 8
_CLAUSE_START = re.compile(r"^|[.;:!?,)] |[。；：！？，]| — ")
_LABELS = {"overtaken": "later", "conflict": "similar", "duplicate": "same"}
"""The text says only what is known of a line. Whether it overtakes or contradicts the fact is for the reader."""
_ADVICE = (
    "Most lines will agree with their fact, so judge each."
    " Mend a fact with `qmd memory correct CITATION TEXT --was WORDS --apply`,"
    " or drop it with `qmd memory forget CITATION --was WORDS --apply`."
)


@verb(group=Group.CORRECT, replaces=True, tool=True)
def review(
    workspace: Workspace,
    *,
    limit: Annotated[int, "The most findings to list."] = 100,
    budget: Annotated[int, "The most tokens to return; the likeliest findings are kept."] = 3000,
    skip: Annotated[int, "Leave out this many findings, to go on where an earlier review stopped."] = 0,
    report: Annotated[bool, "Also note the citations under `## 知识验证报告` in today's log."] = False,
) -> Reply:
    """List long-term facts with the later lines that may overtake, contradict or repeat them, for you to judge."""
    check_count("the limit", limit)
    check_count("the budget", budget)
    if not 0 <= skip <= sys.maxsize:
        raise QmdError(f"the number of findings to skip must be a whole number of at least 0, not {skip}")
    listed, has_more = findings(workspace, lambda found: _within(found, limit, budget), skip)
    if listed:
        text = _as_text(listed)
        if has_more:
            workspace.index.warn(f"there are more findings; `--skip {skip + len(listed)}` lists the next ones", "cut")
    elif has_more:
        text = "No finding fits the budget."
        workspace.index.warn("there are more findings; raise the budget", "cut")
    else:
        text = "Nothing to review."
    data = {"findings": [{"kind": kind, "fact": _json(fact), "other": _json(other)} for kind, fact, other in listed]}
    if report:
        written = replace_in_log(workspace, None, REPORT_HEADING, _as_report(listed))
        return Reply(f"{text}\n{written.text}", {**data, **written.data})
    return Reply(text, data)


def _within(found: Iterator[Finding], limit: int, budget: int) -> tuple[list[Finding], bool]:
    """The first findings that fit, and whether there are more."""
    listed: list[Finding] = []
    quoted = set()
    spent = count_tokens(_ADVICE)
    for finding in found:
        if finding.fact not in quoted:
            quoted.add(finding.fact)
            spent += count_tokens(f"{_fact(finding.fact)}\n")
        spent += count_tokens(f"{_evidence(finding)}\n")
        if spent > budget or len(listed) == limit:
            return listed, True
        listed.append(finding)
    return listed, False


def _place(side: Side) -> str:
    remarks = [shortened(side.heading, _HEADING_TOKENS)] if side.heading else []
    if side.day and str(side.day) not in " ".join([side.path, *remarks]):
        remarks.insert(0, str(side.day))
    return f"{side.citation} ({', '.join(remarks)})" if remarks else side.citation


def _words(side: Side) -> str:
    return " ".join(side.text.split()).removeprefix("- ")


def _fact(fact: Side) -> str:
    return f"{_place(fact)} {shortened(_words(fact), _FACT_TOKENS)}"


def _evidence(finding: Finding) -> str:
    kind, fact, other = finding
    if other is None:
        return "  unverified for over two weeks"
    return f"  {_LABELS[kind]}: {_place(other)} {_excerpt(_words(other), fact)}"


def _excerpt(text: str, fact: Side) -> str:
    """A long line is quoted from the first clause from which it shows the most of the fact's words."""
    if count_tokens(text) <= _EVIDENCE_TOKENS:
        return text
    terms = set(content_terms(fact.text))
    starts = (match.end() for match in _CLAUSE_START.finditer(text))
    excerpts = (shortened(CUT * bool(start) + text[start:], _EVIDENCE_TOKENS) for start in starts)
    return max(excerpts, key=lambda excerpt: len(terms.intersection(content_terms(excerpt))))


def _order_in_time(finding: Finding) -> tuple[date, int]:
    other = finding.other
    return (other.day or date.min, other.line) if other else (date.min, 0)


def _as_text(listed: list[Finding]) -> str:
    """Each fact is quoted once, and its later lines follow in order of date."""
    by_fact = defaultdict(list)
    for finding in listed:
        by_fact[finding.fact].append(finding)
    lines = []
    for fact, own in by_fact.items():
        own.sort(key=_order_in_time)
        lines += [_fact(fact), *map(_evidence, own)]
    return "\n".join([*lines, _ADVICE])


def _as_report(listed: list[Finding]) -> str:
    """A comment, which is never indexed. It quotes no fact, so none comes back to an agent that reads the log."""
    lines = [f"memory review: {len(listed)} to look at"]
    for finding in listed:
        citations = [side.citation for side in (finding.fact, finding.other) if side]
        lines.append(f"{finding.kind}: {', '.join(citations)}".replace(">", "%3E"))
    return "\n".join(["<!--", *lines, "-->"])


def _json(side: Side | None) -> dict[str, Any] | None:
    if side is None:
        return None
    path, line, text, citation, day, heading = side
    return {
        "path": path,
        "line": line,
        "text": text,
        "citation": citation,
        "heading": heading,
        "date": day and str(day),
    }
