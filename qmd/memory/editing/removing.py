"""Taking words out of an entry: only whole clauses, and with them one separator and the marks around them."""

import re
import unicodedata

from qmd.memory.editing import wording
from qmd.memory.editing.doubts import DoubtError, Offer
from qmd.memory.editing.wording import Span

_PARTNERS = dict(zip("*_~=`\"'“‘「([（", "*_~=`\"'”’」)]）", strict=True))
_OPENERS = "".join(_PARTNERS)
_CLOSERS = "".join(_PARTNERS.values())
_STOPS = ".!?。！？"
_PUNCTUATION = f"{_STOPS},;:，；：、"
_SPACE = " \t\n>\u3000"
_MOST_MARKS = 8
_CONJUNCTION = " (?:and|but|or|while) |但是|而且|并且|[但和]"
_A_NEW_SENTENCE = rf"| [A-Z*]| {wording.WIDE}"
_BY_STRENGTH = ("、", ",，", "-–—/|·", ";；", ":：", _STOPS)


def _strength(separator: str) -> int:
    return max((rank for rank, marks in enumerate(_BY_STRENGTH) if set(marks) & set(separator)), default=-1)


def _without_punctuation(text: str, words: Span) -> Span:
    part = words.of(text)
    start = words.end - len(part.lstrip(_SPACE + ",;，；、。"))
    return Span(start, start + len(text[start : words.end].rstrip(_PUNCTUATION + _SPACE)))


def _unwrapped(left: str, right: str) -> tuple[str, str, bool]:
    """Without the quotes, brackets or emphasis that hold nothing any more, and whether these set off an aside."""
    is_an_aside = False
    for _ in range(_MOST_MARKS):
        marks = len(right) - len(right.lstrip(_PUNCTUATION))
        closer = _PARTNERS.get(left[-1:])
        if not closer or not right.startswith(closer, marks) or right.startswith("](", marks):
            break
        is_an_aside |= closer in ")）"
        left, right = left[:-1], ("" if is_an_aside else right[:marks]) + right[marks + 1 :]
    return left, right, is_an_aside


def _has_a_symbol(text: str) -> bool:
    """Such as ❌, which may speak of this clause alone or of its neighbours too."""
    return any(unicodedata.category(char) == "So" for char in text)


def without(text: str, body: Span, words: Span) -> str:
    """What is left of the body. It may be marks alone."""
    words = _without_punctuation(text, words)
    # Marks that the words only open or only close are those of their neighbours too.
    if any(wording.left_open(words.of(text))):
        inner = words.of(text).strip(_OPENERS + _CLOSERS)
        start = text.index(inner, words.start)
        words = _without_punctuation(text, Span(start, start + len(inner)))
    left, right, is_an_aside = _unwrapped(text[body.start : words.start], text[words.end : body.end])
    if not wording.has_words(left + right):
        return ""
    if any(wording.left_open(words.of(text))):
        raise _doubt("the words cut through brackets or emphasis", text, body, words)
    if is_an_aside:
        return (left.rstrip(" ") + right).lstrip(" ")
    was_wrapped = len(left) < words.start - body.start
    is_whole_lines = left.rstrip(" \t>")[-1:] in "\n" and right.lstrip(_PUNCTUATION + " \t")[:1] in "\n"
    # Among its neighbours, the clause is judged without the marks around it.
    span = Span(len(left), len(left) + words.end - words.start)
    bare = left + words.of(text) + right
    clauses = wording.clauses(bare, Span(0, len(bare)))
    clause = wording.around(clauses, span)
    head, tail = bare[clause.start : span.start], bare[span.end : clause.end]
    opens = not wording.has_words(head) or (head[-1] in "(（" and not tail)
    closes = not wording.has_words(tail) or (not head and re.match(r"[)）]" + _A_NEW_SENTENCE * was_wrapped, tail))
    is_a_part = right.startswith("](") or re.search(r"[-+−.$£€¥#@/]$", head) or _has_a_symbol(head + tail)
    if not is_whole_lines and (is_a_part or not opens or not closes):
        doubt = _doubt("the words are only a part of a clause", text, body, words)
        raise DoubtError(str(doubt), *_offer_to_keep_the_rest(text, body, words), *doubt.offers)
    if wording.is_a_label(bare, span) and wording.has_words(right):
        raise _doubt("the words are the label of what follows", text, body, words)
    earlier = next((each for each in reversed(clauses) if each.end <= span.start), None)
    later = next((each for each in clauses if each.start >= span.end), None)
    before = left[earlier.end if earlier and not wording.has_words(head) else len(left.rstrip(_SPACE)) :]
    after = bare[span.end : later.start if later else len(bare)]
    if wording.has_words(tail):
        after = right[: len(right) - len(right.lstrip(_SPACE))]
    if earlier and wording.is_a_label(bare, earlier) and not wording.has_words(head):
        is_the_last_value = not later or wording.is_a_label(bare, later) or set(after) & set(_STOPS)
        if is_the_last_value or ("\n" in after and "\n" not in before):
            raise _doubt("their label would be left with nothing", text, body, words)
    return _joined(left[: len(left) - len(before)], before, after, right[len(after) :])


def _offer_to_keep_the_rest(text: str, body: Span, words: Span) -> list[Offer]:
    """For words that a conjunction joins to the rest of their clause."""
    clause = wording.clause_of(text, body, words)
    head, tail = text[clause.start : words.start], text[words.end : clause.end]
    rest = re.sub(rf"(?:{_CONJUNCTION})$", "", head) + tail if head else re.sub(rf"^(?:{_CONJUNCTION})", "", tail)
    return [Offer("To keep the other words", clause, rest)] if rest and rest != head + tail else []


def _joined(left: str, before: str, after: str, right: str) -> str:
    """Of the separators `before` and `after` the clause that goes, the stronger stays."""
    if not before or before[-1] in _OPENERS:
        return left + before + "".join(char for char in after if char in _CLOSERS) + right
    mark = before.rstrip(_SPACE)
    space = before[len(mark) :]
    closers = "".join(char for char in after if char in _CLOSERS)
    ending = after.rstrip(_SPACE)
    is_a_label = bool(set(mark) & set(":："))
    is_the_end = not right or right[0] in ")）"
    if "\n" not in space and not is_a_label and _strength(after) > _strength(before):
        return left + "".join(char for char in mark if char in _CLOSERS) + after + right
    if is_the_end:
        return left + "".join(char for char in mark if char in _STOPS + _CLOSERS) + closers + right
    if "\n" in after and "\n" not in space:
        space = after[len(ending) :]
    return left + mark + closers + space + right


def _doubt(reason: str, text: str, body: Span, words: Span) -> DoubtError:
    clauses = wording.clauses(text, body)
    clause = wording.clause_of(text, body, words)
    labels = [each for each in clauses if each.end <= clause.start and wording.is_a_label(text, each)]
    wider = [clause]
    if wording.is_a_label(text, clause):
        wider += [clause.joined(each) for each in clauses if each.start >= clause.end][:1]
    elif labels:
        wider.append(clause.joined(labels[-1]))
    wider += [wording.around(wording.sentences(text, body), words), body]
    return DoubtError(reason, *(Offer("To forget all of these words", each) for each in wider))
