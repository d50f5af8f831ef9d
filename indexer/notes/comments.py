"""Finding `<!-- comments -->` and Obsidian's `%% comments %%`. In doubt a mark is text, since a comment is hidden.

What qmd's hooks recalled counts as a comment too, or a dump of the conversation would put it into memory again. So does
what OpenClaw writes as it dreams, which only restages older lines.
"""

import re
from collections.abc import Iterable, Iterator

from indexer.text import recall_frame

BLANK = "\0"
"""Stands for each character of a comment. No decoded note holds it."""
CODE_SPAN = r"(?<!`)(`{1,3})(?!`).*?(?<!`)\1(?!`)"
# Not `100%%`, `'%%like%%'` or `%%PLACEHOLDER%%`.
_PERCENT_SIGNS = r"""(?<![A-Za-z0-9%}'"])%%(?!%|[A-Z_]+%%)"""
# A task stays in one piece with its box.
_CODE_OR_OPENING = rf"{CODE_SPAN}|(?<!\\)(?<!\[[ xX]\] )(?:<!--|{_PERCENT_SIGNS})"
_LINE_OF_COMMENTS = r"(?<=\n)[ \t>*+-]*+\0[\0 \t]*+\n"
_SPACE_BEFORE_A_COMMENT = r"(?<![ \n]) ++\0++(?=\s)"
_MOST_INDENTATION = 80
_RECALLED = rf"(?s)(?<!`){recall_frame.OPENING}(?:(?!</?{recall_frame.OPENING[1:]}).)*+{recall_frame.CLOSING}"
_DREAM_MARK = r"[ \t]*+<!-- *+openclaw:dreaming:"
_DREAM = (
    r"(?m)^(?:#{1,6} (?:(?:Light|REM|Deep) Sleep|Dream Diary)\s*\n)?"
    rf"{_DREAM_MARK}(\w++):start *+-->[ \t\r]*+\n(?:(?!{_DREAM_MARK}\w++:(?:start|end)\b).*+\n)*+"
    rf"{_DREAM_MARK}\1:end *+-->"
)
"""The marks must open their lines, since a restaged line may quote them."""


def may_hold_comments(text: str) -> bool:
    return "<!--" in text or "%%" in text or recall_frame.OPENING in text


def without_recalled(text: str) -> str:
    return re.sub(_RECALLED, "", text)


def dream_spans(text: str) -> list[tuple[int, int]]:
    return [found.span() for found in re.finditer(_DREAM, text)] if "openclaw:dreaming:" in text else []


def blank_generated(text: str) -> str:
    text = with_blanks(text, dream_spans(text), BLANK)
    return re.sub(_RECALLED, lambda match: BLANK * len(match[0]), text)


def with_empty_lines(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The text without the spans. Every other line keeps its number."""
    for start, end in sorted(spans, reverse=True):
        text = text[:start] + "\n" * text.count("\n", start, end) + text[end:]
    return text


def comment_spans(text: str) -> Iterator[tuple[int, int]]:
    """The comments outside inline code; the caller deals with code blocks. One alone on its line takes the line too."""
    blanked = blank_generated(text)
    blanked = with_blanks(blanked, _comments(blanked), BLANK)
    for pattern in (_LINE_OF_COMMENTS, _SPACE_BEFORE_A_COMMENT):
        blanked = re.sub(pattern, lambda match: BLANK * len(match[0]), blanked)
    return blank_spans(blanked)


def blank_spans(text: str) -> Iterator[tuple[int, int]]:
    return (run.span() for run in re.finditer(f"{BLANK}+", text))


def with_blanks(text: str, spans: Iterable[tuple[int, int]], blank: str) -> str:
    """The text with `blank` for each character of the spans, so that offsets hold."""
    parts = []
    position = 0
    for start, end in spans:
        parts += [text[position:start], blank * (end - start)]
        position = end
    return "".join(parts) + text[position:]


def _comments(text: str) -> Iterator[tuple[int, int]]:
    pattern = re.compile(_CODE_OR_OPENING)
    found = pattern.search(text)
    while found:
        position = found.end()
        is_code = bool(found[1])
        closing = None if is_code else _closing(text, found)
        if closing:
            yield found.start(), closing.end()
            position = closing.end()
        found = pattern.search(text, position)


def _closing(text: str, opening: re.Match[str]) -> re.Match[str] | None:
    """The mark that closes a comment. An unclosed one must not pair up with a later arrow, percentage or comment."""
    marks = "%%" if opening[0] == "%%" else "<!--|-->"
    closing = re.compile(marks).search(text, opening.end())
    if not closing or closing[0] == "<!--":
        return None
    if re.compile(r"%%[A-Za-z0-9]").match(text, closing.start()):
        return None
    inside = text[opening.end() : closing.start()]
    if "\n" not in inside:
        return closing
    if closing[0] == "%%" and inside[-1].isdigit():
        return None
    if not _starts_a_line(text, opening) and re.search(r"\n[ \t]*\n", inside):
        return None
    ends_a_line = re.compile(r"[ \t]*+(?:\n|\Z)").match(text, closing.end())
    if ends_a_line or (closing[0] == "-->" and _starts_a_line(text, closing)):
        return closing
    return None


def _starts_a_line(text: str, mark: re.Match[str]) -> bool:
    before = text[max(mark.start() - _MOST_INDENTATION, 0) : mark.start()]
    return not before.rpartition("\n")[2].strip(" \t>*+-")
