"""How much of an entry a correction replaces, and how much of it is forgotten. In doubt, a neighbour stays."""

import re

from indexer.text.analysis import is_cjk
from indexer.text.token_cost import count_tokens
from qmd.memory import wording
from qmd.memory.wording import Span
from retrieval import stopwords
from retrieval.similarity import content_terms

_SAID_AGAIN = 0.5
_MORE_TOKENS_IN_A_VALUE = 4
_MOST_TOKENS_OF_A_BARE_VALUE = 6
_LONGEST_VALUE = 200
_TOKENS_WORTH_A_REMARK = 3
_LABEL_END = re.compile(r"[:：]")
_LABEL = re.compile(r"[^:：,，\n]{1,40}(?<!\d)(?::\**\s+|：\**\s*)")
_NUMBER = re.compile(r"[$£€¥]?\d+(?:[.,:]\d+)*%?")
_WRAPPED = re.compile(r'(\*\*|`|")(.+)\1')
_CLOSING_MARKS = ".,;!?。，；！？"


def _terms(text: str) -> list[str]:
    """Without numbers, which a correction is likely to change."""
    return [term for term in content_terms(text) if not term.isdigit()]


def _has_a_number(text: str) -> bool:
    return any(map(str.isdigit, text))


def _says_again(new: str, old: str) -> bool:
    terms = set(_terms(old))
    return len(terms & set(_terms(new))) > _SAID_AGAIN * len(terms)


def _opens_alike(new: str, old: str) -> bool:
    """With the same word, or the same two Chinese characters."""
    opening = _terms(old)[:2]
    if opening and not is_cjk(opening[0]):
        opening = opening[:1]
    return bool(opening) and opening == _terms(new)[: len(opening)]


def _around(parts: list[Span], words: Span) -> Span:
    """The words with all of each part that they touch."""
    whole = words
    for part in filter(words.overlaps, parts):
        whole = whole.joined(part)
    return whole


def _with_shared_edges(text: str, body: Span, words: Span, new: str) -> tuple[Span, str]:
    """The words with what `new` repeats right before and after them, and the part of `new` that lies between."""
    pieces = re.findall(r"\s*(?:[A-Za-z]+|\d+(?:[.,:]\d+)*|\S)", new)
    before = text[body.start : words.start]
    after = text[words.end : body.end]
    start, end = words
    for count in range(len(pieces) - 1, 0, -1):
        found = list(wording.find(before, "".join(pieces[:count])))
        if found and not before[found[-1].end :].strip():
            start = body.start + found[-1].start
            pieces = pieces[count:]
            break
    for count in range(1, len(pieces)):
        found = list(wording.find(after, "".join(pieces[count:])))
        if found and not after[: found[0].start].strip():
            end = words.end + found[0].end
            pieces = pieces[:count]
            break
    return Span(start, end), "".join(pieces).strip()


def old_value(text: str, words: Span, new: str) -> Span:
    """Where a whole fact was quoted and only a value is given, the value in that fact. Else the words as they are."""
    numbers = [Span(*number.span()) for number in _NUMBER.finditer(text, *words)]
    if len(numbers) == 1 and _NUMBER.fullmatch(new):
        return numbers[0]
    label = _LABEL.match(text, *words)
    if not label or label.end() == words.end or _LABEL.match(new) or set(_terms(new)) & set(_terms(label[0])):
        return words
    value = Span(label.end(), words.end)
    is_bare = len(new.split()) <= len(value.of(text).split()) + 1 and count_tokens(new) <= _MOST_TOKENS_OF_A_BARE_VALUE
    return value if is_bare else words


def _tells_of_a_change(new: str) -> bool:
    """As "Moved to Munich" does, which cannot stand in the place of a town. "New York" does not."""
    opening = re.match(stopwords.TELLING_OF_A_CHANGE, new.lower())
    return opening is not None and opening[0] != "new" and not new[0].islower() and not _has_a_number(opening[0])


def _is_a_name(new: str) -> bool:
    return all(word[0].isupper() for word in new.split())


def _as_a_value(text: str, body: Span, words: Span, new: str) -> Span | None:
    """What `new` replaces if it is no statement of its own, but only goes in the place of the words."""
    if len(new) > _LONGEST_VALUE:
        return None
    old = words.of(text)
    is_a_value = count_tokens(old) <= _MORE_TOKENS_IN_A_VALUE
    span, value = _with_shared_edges(text, body, words, new)
    if is_a_value and _has_a_number(old) and _has_a_number(value) and len(_terms(value)) <= len(_terms(old)):
        return span
    sentence = _around(wording.sentences(text, body), words)
    clause = _around(wording.clauses(text, body), words)
    subject = text[clause.start : words.start]
    rest = f"{subject} {text[words.end : clause.end]}"
    repeats_the_subject = span.start <= clause.start < words.start
    opens_alike = any(_opens_alike(new, text[each.start : words.start]) for each in (sentence, clause))
    repeats_a_word = any(not is_cjk(term) for term in set(_terms(value)) & set(_terms(rest)))
    if repeats_the_subject or opens_alike or repeats_a_word or _says_again(new, rest):
        return None
    if _tells_of_a_change(new) and not _tells_of_a_change(old):
        return None
    is_short = count_tokens(new) <= count_tokens(old) + _MORE_TOKENS_IN_A_VALUE
    if subject.strip() and (is_short or new[0].islower() or _is_a_name(new)):
        return span
    # Many words that open a clause are more likely a quotation of it that was cut short.
    if rest.strip() and is_short and (is_a_value or count_tokens(old) <= count_tokens(rest)):
        return span
    return None


def _is_said_again(text: str, clause: Span, new: str) -> bool:
    old = clause.of(text)
    if _LABEL_END.match(text, clause.end):
        return _says_again(new, old) or wording.holds(new, old)
    new_clauses = [each.of(new) for each in wording.clauses(new, Span(0, len(new)))]
    if len(new_clauses) == 1:
        return wording.holds(new, old)
    alike = (each for each in new_clauses if _has_a_number(each) or not _has_a_number(old))
    return wording.holds(new, old) or any(_says_again(each, old) or _opens_alike(each, old) for each in alike)


def replaced_by(text: str, body: Span, words: Span, new: str) -> Span:
    """The words alone if `new` is a bare value. Else their clause, with the next ones as far as `new` repeats them."""
    inside = wording.enclosure(text, body, words)
    if inside and not _says_again(new, f"{text[body.start : inside.start]} {text[inside.end : body.end]}"):
        body = inside
    value = _as_a_value(text, body, words, new)
    if value:
        return value
    clauses = wording.clauses(text, body)
    span = _around(clauses, words)
    earlier = [each for each in reversed(clauses) if each.end <= span.start]
    later = [each for each in clauses if each.start >= span.end]
    for side in (earlier, later):
        for clause in side:
            if not _is_said_again(text, clause, new):
                break
            span = span.joined(clause)
    return span


def fitted(new: str, text: str, span: Span) -> str:
    """Without the marks of its own that stay around the old text too: emphasis, quotes, a full stop."""
    wrapped = _WRAPPED.fullmatch(new)
    if wrapped and text.endswith(wrapped[1], 0, span.start) and text.startswith(wrapped[1], span.end):
        new = wrapped[2]
    if text.startswith(tuple(_CLOSING_MARKS), span.end):
        return new.rstrip(_CLOSING_MARKS)
    return new


def other_clauses(text: str, span: Span, words: Span) -> list[Span]:
    """Those that the words do not touch, and that are no label."""
    clauses = wording.clauses(text, span)
    return [each for each in clauses if not each.overlaps(words) and not _LABEL_END.match(text, each.end)]


def forgotten(text: str, body: Span, words: Span) -> Span:
    """The sentence that holds the words, with the marks that set it off. Less, if the words are a clause of it."""
    sentences = wording.sentences(text, body)
    sentence = _around(sentences, words)
    lines = [Span(*line.span()) for line in re.compile(r"[^\n]+").finditer(text, *body)]
    if words in lines and sentence != words:  # lines in lower case pass for one wrapped sentence
        return _with_its_separator(lines, words, body)
    clauses = wording.clauses(text, sentence)
    clause = _around(clauses, words)
    others = other_clauses(text, sentence, words)
    is_named_in_full = content_terms(clause.of(text)) == content_terms(words.of(text))
    if others and is_named_in_full and not _LABEL_END.match(text, clause.end):
        return _with_its_separator(clauses, _with_its_own_label(text, clauses, clause), sentence)
    return _with_its_separator(sentences, sentence, body)


def _with_its_own_label(text: str, clauses: list[Span], clause: Span) -> Span:
    """A label goes with its only value, and stays for others."""
    earlier = [each for each in clauses if each.end <= clause.start]
    later = [each for each in clauses if each.start >= clause.end]
    if earlier and _LABEL_END.match(text, earlier[-1].end) and (not later or _LABEL_END.match(text, later[0].end)):
        return clause.joined(earlier[-1])
    return clause


def _with_its_separator(parts: list[Span], part: Span, whole: Span) -> Span:
    """The one after it, or for the last part the one before it."""
    later = [each for each in parts if each.start >= part.end]
    earlier = [each for each in parts if each.end <= part.start]
    if later:
        return Span(part.start, later[0].start)
    if earlier:
        return Span(earlier[-1].end, min(part.end, parts[-1].end))
    return whole


def unnamed_loss(text: str, span: Span, words: Span, new: str) -> bool:
    """Whether much goes that neither the words nor the new text hold."""
    rest = f"{text[span.start : words.start]} {text[words.end : span.end]}"
    lost = set(content_terms(rest)) - set(content_terms(new))
    return any(map(str.isdigit, lost)) or count_tokens("".join(lost)) >= _TOKENS_WORTH_A_REMARK
