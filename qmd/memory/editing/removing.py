"""Taking words out of an entry: only whole clauses, and with them one separator and the marks around them."""

import re
import unicodedata

from qmd.memory.editing.clauses import WIDE, clause_of, clauses_in, is_a_label, sentences_in
from qmd.memory.editing.doubts import DoubtError, Offer
from qmd.memory.editing.spans import Span, has_words, unpaired

_PARTNERS = dict(zip("*_~=`\"'“‘「([（", "*_~=`\"'”’」)]）", strict=True))
_OPENERS = "".join(_PARTNERS)
_CLOSERS = "".join(_PARTNERS.values())
_STOPS = ".!?。！？"
_PUNCTUATION = f"{_STOPS},;:，；：、"
_SPACE = " \t\n>\u3000"
_MOST_MARKS = 8
_CONJUNCTION = " (?:and|but|or|while) |但是|而且|并且|[但和]"
_A_NEW_SENTENCE = rf" [A-Z*]| {WIDE}"
_BY_STRENGTH = ("、", ",，", "-–—/|·", ";；", ":：", _STOPS)


def _strength(separator: str) -> int:
    return max((rank for rank, marks in enumerate(_BY_STRENGTH) if set(marks) & set(separator)), default=-1)


def _without_punctuation(text: str, words: Span) -> Span:
    part = words.of(text)
    start = words.end - len(part.lstrip(_SPACE + ",;，；、。"))
    return Span(start, start + len(text[start : words.end].rstrip(_PUNCTUATION + _SPACE)))


def _unwrapped(left: str, right: str) -> tuple[str, str, bool]:
    """Both sides without the quotes, brackets or emphasis that are now empty, and whether those held an aside."""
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
    """A symbol such as ❌ may apply to one clause, or to its neighbours too."""
    return any(unicodedata.category(char) == "So" for char in text)


def without(text: str, body: Span, words: Span) -> str:
    """The body without the words. Empty if no other word is left."""
    words = _without_punctuation(text, words)
    # Marks that the words only open or only close are those of their neighbours too.
    if any(unpaired(words.of(text))):
        inner = words.of(text).strip(_OPENERS + _CLOSERS)
        start = text.index(inner, words.start)
        words = _without_punctuation(text, Span(start, start + len(inner)))
    left, right, is_an_aside = _unwrapped(text[body.start : words.start], text[words.end : body.end])
    if not has_words(left + right):
        return ""
    if any(unpaired(words.of(text))):
        raise _doubt("the words cut through brackets or emphasis", text, body, words)
    if is_an_aside:
        return (left.rstrip(" ") + right).lstrip(" ")
    # Among its neighbours, the clause is judged without the marks around it.
    bare = left + words.of(text) + right
    span = Span(len(left), len(bare) - len(right))
    clauses = clauses_in(bare)
    clause = span.widened(clauses)
    head, tail = bare[clause.start : span.start], bare[span.end : clause.end]
    is_whole_lines = left.rstrip(" \t>")[-1:] in "\n" and right.lstrip(_PUNCTUATION + " \t")[:1] in "\n"
    is_a_links_text = right.startswith("](")
    was_wrapped = len(left) < words.start - body.start
    if not is_whole_lines and (is_a_links_text or not _stands_alone(head, tail, was_wrapped=was_wrapped)):
        doubt = _doubt("the words are only a part of a clause", text, body, words)
        raise DoubtError(str(doubt), *_offer_to_keep_the_rest(text, body, words), *doubt.offers)
    if is_a_label(bare, span) and has_words(right):
        raise _doubt("the words are the label of what follows", text, body, words)
    earlier = None if has_words(head) else next((each for each in reversed(clauses) if each.end <= span.start), None)
    later = next((each for each in clauses if each.start >= span.end), None)
    before = left[earlier.end if earlier else len(left.rstrip(_SPACE)) :]
    after = bare[span.end : later.start if later else len(bare)]
    if has_words(tail):
        after = right.removesuffix(right.lstrip(_SPACE))
    if earlier and is_a_label(bare, earlier):
        is_the_last_value = not later or is_a_label(bare, later) or set(after) & set(_STOPS)
        if is_the_last_value or ("\n" in after and "\n" not in before):
            raise _doubt("their label would be left with nothing", text, body, words)
    return _joined(left.removesuffix(before), before, after, right.removeprefix(after))


def _stands_alone(head: str, tail: str, *, was_wrapped: bool) -> bool:
    """True if the rest of their clause, `head` before the words and `tail` after them, does not need the words."""
    opens = not has_words(head) or (head[-1] in "(（" and not tail)
    ending = rf"[)）]|{_A_NEW_SENTENCE}" if was_wrapped else "[)）]"
    closes = not has_words(tail) or bool(not head and re.match(ending, tail))
    follows_a_sign = re.search(r"[-+−.$£€¥#@/]$", head)
    return opens and closes and not follows_a_sign and not _has_a_symbol(head + tail)


def _offer_to_keep_the_rest(text: str, body: Span, words: Span) -> list[Offer]:
    """Offer a correction in place of the removal, if a conjunction joins the words to the rest of their clause."""
    clause = clause_of(text, body, words)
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
    """A doubt that offers ever more words to forget: the clause, its label or value, the sentence, the entry."""
    clauses = clauses_in(text, body)
    clause = clause_of(text, body, words)
    labels = [each for each in clauses if each.end <= clause.start and is_a_label(text, each)]
    wider = [clause]
    if is_a_label(text, clause):
        wider += [clause.joined(each) for each in clauses if each.start >= clause.end][:1]
    elif labels:
        wider.append(clause.joined(labels[-1]))
    wider += [words.widened(sentences_in(text, body)), body]
    return DoubtError(reason, *(Offer("To forget all of these words", each) for each in wider))
