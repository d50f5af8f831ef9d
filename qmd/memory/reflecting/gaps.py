"""KNOWLEDGE_GAP: something was named, and memory says nothing about it."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from indexer.notes.layers import USUAL_LAYERS
from indexer.store.catalog import Catalog, Filters
from indexer.text import stopwords
from indexer.text.analysis import analyse, fold, is_cjk, name_key, units
from qmd.memory import tables
from qmd.memory.reflecting.events import USER
from qmd.memory.reflecting.triggers import KNOWLEDGE_GAP, Evidence, History, Trigger, evidence, evidence_of
from qmd.memory.reflecting.wording import USER_NAMES, shortened
from qmd.memory.selection import hits_at
from qmd.memory.workspace import Workspace
from qmd.secrets.masking import MASK
from retrieval.hits import Hit

_ASKING_KINDS = (USER, "user_request")
_MOST_CHARS_READ = 2000
_TURNS_READ = 3
_MOST_NAMES_SHOWN = 3
_MOST_MENTIONS_READ = 50
_NAME_TOKENS = 12
_CODE_OR_LINK = re.compile(r"```.*?(?:```|$)|`[^`\n]*`|\w+://\S+", re.DOTALL)
_TITLED = re.compile(r"《([^《》\n]{2,20})》")
_CAPITALISED = re.compile(r"(?<![A-Za-z0-9_'’./-])[A-Z][A-Za-z0-9_]+(?: [A-Z][A-Za-z0-9_]+){0,3}")
_OPENS_A_SENTENCE = re.compile(r"(?:^|[.!?:\n])[\s\"“'(*>-]*$")
_CALENDAR = re.compile(
    rf"{stopwords.WEEKDAYS}|january|february|march|april|may|june|july|august|september|october|november|december"
    r"|christmas|easter|english|chinese"
)
_SURNAME = (
    "[王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢"
    "宋唐许邓韩冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任卢姚沈钟姜崔谭陆范汪廖]"
)
_PERSON = re.compile(f"{_SURNAME}..|[小老]{_SURNAME}")
"""The segmenter takes many everyday words for people."""
_NAMED_BY_THE_WORD_BEFORE = ("项目", "系统", "计划", "平台", "公司", "团队", "集群")


class _Mention(NamedTuple):
    name: str
    evidence: Evidence
    was_asked: bool
    """Whether the user brought it up."""


def _latin_names(text: str) -> Iterator[str]:
    """A capital that opens a sentence says nothing, and a word in capitals is mostly a common abbreviation."""
    for match in _CAPITALISED.finditer(text):
        words = match[0].split()
        is_first = _OPENS_A_SENTENCE.search(text[: match.start()])
        is_before_chinese = is_cjk(text[match.end() :].lstrip())
        if is_first and words[0].istitle() and words[0].isalpha() and not is_before_chinese:
            words = words[1:]
        words = [
            word for word in words if word.lower() not in stopwords.ENGLISH and not _CALENDAR.fullmatch(word.lower())
        ]
        if not all(word.isupper() for word in words):
            yield " ".join(words)


def _chinese_names(text: str) -> Iterator[str]:
    yield from _TITLED.findall(text)
    if not any(map(is_cjk, units(text))):
        return
    import rjieba  # its dictionary takes 0.4 s to load

    for (word, tag), (following, _) in pairwise([*rjieba.tag(_TITLED.sub(" ", text), True), ("", "")]):
        if len(word) < 2 or not is_cjk(word):
            continue
        is_a_person = tag.startswith("nr") and _PERSON.fullmatch(word)
        if is_a_person or (tag.startswith("n") and following in _NAMED_BY_THE_WORD_BEFORE):
            yield word


def names_in(text: str) -> list[str]:
    """Those that show by their form."""
    prose = fold(_CODE_OR_LINK.sub(" ", text[:_MOST_CHARS_READ]))
    names = [*_latin_names(prose), *_chinese_names(prose)]
    return [
        name
        for name in names
        if name.casefold() not in USER_NAMES and not re.fullmatch(stopwords.SMALL_TALK, name.lower())
    ]


def _is_blank_row(hit: Hit) -> bool:
    """As `memory event` leaves one for each new entity."""
    cells = tables.row_of(hit.entry.header, hit.entry.text).cells
    return "Entity" in cells and not cells.get("Type") and not cells.get("Properties")


class _Knowledge:
    def __init__(self, workspace: Workspace, catalog: Catalog, history: History) -> None:
        from indexer.store.lexical import LexicalReader

        self._index = workspace.index
        self._catalog = catalog
        self._reader = LexicalReader(self._index.paths.lexical, catalog)
        self._conditions = self._reader.conditions(Filters(collections=self._index.scope(), layers=USUAL_LAYERS))
        # An episode that only brings the name up says nothing about it.
        self._mentions = {
            each.hit.id for each in history.events if each.is_in_brain and each.moment >= history.fresh_since
        }

    def lacks(self, name: str) -> bool:
        terms = analyse(name).sequence
        if not terms or MASK in name:
            return False
        ids = self._reader.search(self._reader.phrase(terms), self._conditions, _MOST_MENTIONS_READ).ids
        hits = hits_at(self._index, self._catalog, [each for each in ids if each not in self._mentions])
        return all(map(_is_blank_row, hits))


def _recent_mentions(history: History) -> Iterator[_Mention]:
    """The latest first."""
    turns = 0
    for event in reversed(history.events):
        if event.moment < history.fresh_since or history.was_raised(KNOWLEDGE_GAP, event.moment):
            return
        names = list(event.entities)
        if event.kind == USER and turns < _TURNS_READ:
            turns += 1
            names += names_in(event.text)
        for name in names:
            yield _Mention(name, evidence_of([event])[0], event.kind in _ASKING_KINDS)


def knowledge_gaps(workspace: Workspace, catalog: Catalog, history: History, message: str) -> list[Trigger]:
    """`message` is what the user has just said, with its secrets covered."""
    named: dict[str, _Mention] = {}
    for name in names_in(message):
        if not history.was_raised(KNOWLEDGE_GAP, history.fresh_since, name):
            named[name_key(name)] = _Mention(name, evidence("the message", "now", message), True)
    for mention in _recent_mentions(history):
        named.setdefault(name_key(mention.name), mention)
    if not named:
        return []
    knowledge = _Knowledge(workspace, catalog, history)
    gaps = [gap for gap in named.values() if knowledge.lacks(gap.name)]
    if not gaps:
        return []
    shown = sorted(gaps, key=lambda gap: not gap.was_asked)[:_MOST_NAMES_SHOWN]
    listed = ", ".join(shortened(gap.name, _NAME_TOKENS) for gap in shown)
    if len(gaps) > len(shown):
        listed += f" and {len(gaps) - len(shown)} more"
    importance = 5 if shown[0].was_asked else 4
    cited = list(dict.fromkeys(gap.evidence for gap in shown))
    return [Trigger(KNOWLEDGE_GAP, importance, f"Memory says nothing about {listed}.", cited)]
