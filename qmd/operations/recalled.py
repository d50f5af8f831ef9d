"""What `memory_search` returns, as Python values, JSON and text."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any

from indexer.monitor import warning_fields
from retrieval.rank.confidence import Level
from retrieval.reply import text_form
from retrieval.reply.text_form import Quote, cite


@dataclass(frozen=True, kw_only=True)
class RecalledPassage:
    path: str
    start_line: int
    end_line: int
    score: float
    snippet: str
    layer: str
    date: date | None
    tokens: int
    header: str | None = None
    """The header row of the table, if the passage is made of table rows."""
    masked: bool = False
    explain: dict[str, float] | None = None
    headings: tuple[str, ...] = ()
    """The headings and parent items above it, outermost first."""
    more: tuple[int, int] | None = None
    """The first and last line of the list or section, if the passage is only a part of it."""
    repeats: int = 0
    """How often a status line like this one was written, if it stands for the others."""
    retired: str | None = None
    """Why the passage no longer holds, such as `deprecated`, `struck out` or `superseded by NAME`."""
    _times: tuple[str | None, ...] = ()
    _is_spoken: bool = False

    @property
    def citation(self) -> str:
        return cite(self.path, self.start_line, self.end_line)

    def as_text(self) -> str:
        return text_form.as_text([quote_of(self)])

    def to_json(self) -> dict[str, Any]:
        optional = {
            "header": self.header,
            "more": self.more and cite(self.path, *self.more),
            "repeats": self.repeats,
            "retired": self.retired,
            "masked": self.masked,
            "explain": self.explain,
        }
        return {
            "path": self.path,
            "startLine": self.start_line,
            "endLine": self.end_line,
            "score": round(self.score, 3),
            "headings": list(self.headings),
            "snippet": self.snippet,
            "layer": self.layer,
            "date": self.date and self.date.isoformat(),
            "tokens": self.tokens,
            "citation": self.citation,
            **{key: value for key, value in optional.items() if value},
        }


@dataclass(frozen=True, kw_only=True)
class Recall:
    results: list[RecalledPassage]
    warnings: list[str]
    confidence: Level = "high"
    """How likely it is that the memory answers the question."""
    unknown_terms: list[str] = field(default_factory=list)
    """The question's key terms that no note holds."""
    _last_line: str = ""
    _if_empty: str = text_form.NO_ANSWER
    _is_best_first: bool = False

    @property
    def tokens(self) -> int:
        return sum(passage.tokens for passage in self.results)

    def as_text(self) -> str:
        return text_of(self)

    def to_json(self) -> dict[str, Any]:
        reply = {
            "results": [each.to_json() for each in self.results],
            "confidence": self.confidence,
            "unknownTerms": self.unknown_terms,
            "tokens": self.tokens,
            **warning_fields(self.warnings),
        }
        return {**reply, "masked": True} if any(each.masked for each in self.results) else reply


def quote_of(passage: RecalledPassage) -> Quote:
    place = (passage.path, passage.start_line, passage.end_line, passage.date)
    marks = (passage.more, passage.repeats, passage.retired or "", passage._times)
    return Quote(*place, passage.headings, passage.header or "", passage.snippet, *marks, passage._is_spoken)


def text_of(recall: Recall, show: text_form.Show = text_form.printed) -> str:
    """A file's passages stand together, unless another order was asked for."""
    quotes = [quote_of(passage) for passage in recall.results]
    if recall._is_best_first:
        quotes = text_form.by_file(quotes)
    return text_form.as_text(quotes, recall._last_line, show, recall._if_empty)


def text_with_warnings(recall: Recall) -> str:
    """The text with its warnings, for a model, which sees no stderr."""
    return recall.as_text() + text_form.warning_lines(recall.warnings)
