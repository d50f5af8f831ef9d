"""Where a label's value may stand: later in its sentence, just before it, in a reply, or in the list that it opens."""

import re
from collections.abc import Iterator
from functools import lru_cache

from indexer.notes.transcripts.speakers import ASSISTANT, USER, heading_of
from indexer.support.ranges import Range
from qmd.secret_patterns import values
from qmd.secret_patterns.candidates import LETTERS, QUOTES, Binding, bare_value, secret_at
from qmd.secret_patterns.label_words import LIST_CHARS, OTHER_THINGS, Kind, Label, lowered
from qmd.secret_patterns.values import INSPECTED_CHARS

_NEAR_CHARS = 80
_LONGEST_OPENING_LINE = 120

_MARKUP = " *_`\"'\\"
_TOKEN = re.compile(
    rf"(?P<stop>\n|••|\Z)|(?P<space>(?:[^\S\n]|\u200b|&nbsp;|</?(?:[bi]|code|strong|em|kbd|td|th|br)>)++)"
    rf"|(?P<value>[\"'`“‘「『{LETTERS}]|[$#@!%&^+/~<{{\[.][!-~])|."
)
_NAME = re.compile(r"[A-Za-z_][\w.-]{0,40}+[*_]*+(?:[:=](?!//|=|(?<==)(?![!-~]))|[)\]][*_]*+ ?[:=：])", re.ASCII)
_QUALIFIER = re.compile(r"[(（\[【][^()（）\[\]]*[)）\]】]|^\W*(?:for|of|on) [^,;:=]*?(?=[:=]| is\b| was\b| [-—–→])")
_LINK = r"(?<![a-z])(?:is|was|are|now|to|from|becomes?|be)|[是为為成到用]"
_LINK_WORDS = re.compile(
    rf"{_LINK}|still|currently|(?:re)?set|changed|updated|rotated|configured|saved"
    r"|[改换換设設重配置保存更新了已就还现在统一都]"
)
_ENDS_IN_A_LINK = re.compile(rf"(?:{_LINK}|[:=：＝|>→—–(（-])[了:：]?$")
_ASSIGNING = (":", "=", "：", "＝", "=>", "是", "为", "為", "成", "成了")
_DASHES = ("—", "–", "→", "->")
_NAMES_ANOTHER_THING = re.compile(
    rf"(?:{OTHER_THINGS})\W*+(?:is|was|to|[是为為])?\W*+$|(?<![a-z])(?:in|on|at|for|of|via)$"
)
_NEW_CLAUSE = re.compile(r"[,;，；、。]|\w ?\||\w[.!?] ")
_CHANGE = re.compile(r"(?<![a-z])(?:new|now|changed)(?![a-z])|[改换換新现]|^\W*(?:to|or|->|[→或/])\W*$")
_USER_BEFORE = re.compile(r"(?:user\w*|账号|帐号|用户名)\W{0,3}$")
_USER = re.compile(r"`?([\w.@-]{1,64}+)`?(?: ?/ ?|:(?!//))", re.ASCII)
_LINK_BEFORE = re.compile(r"`?(?: (?:is|as) (?:the|my|our|his|her) (?:[\w-]+ ){0,2}| ?(?:就?是|作为)\w{0,8} ?)$")
_BULLET = re.compile(r"[\s>]*+(?P<mark>(?:[-*+]|\d{1,3}[.)])\s++)?")
_ITEMS_NAME = re.compile(r"[^\n:：=]{1,60}+[:：=](?!//)(?:[^\S\n]|[*_])*+")
_ENDS_ITS_LINE = re.compile(r"\W*?(?:[\n(（#]|\Z)")
_HEADING = re.compile(r"#{1,6} ")
_NEXT_SPEAKER = rf"\n{heading_of(f'(?:{USER}|{ASSISTANT})').lstrip()}\n"
"""The heading of a turn, as a transcript is stored."""
_REPLY = re.compile(rf"(?:[^\n]{{0,160}}?\n?{_NEXT_SPEAKER}|[^\n?？]{{0,80}}[?？]\n)\s{{0,9}}(?P<line>[^\n]{{1,80}})")
_LONG_WORD = re.compile(r"[!-~]{6,}")


def labelled_values(text: str, labels: list[Label]) -> Iterator[Range]:
    """The secrets that labels announce. A label reaches to the next of its kind, which keeps the time linear."""
    read_up_to = 0
    for label, stop in zip(labels, _scope_ends(text, labels), strict=True):
        if label.end < read_up_to:
            continue
        for start, end in _later_in_its_sentence(text, label, stop):
            yield start, end
            read_up_to = end - INSPECTED_CHARS
        yield from _just_before(text, label)
        yield from _in_the_reply(text, label)
    openers = [label for label in labels if _opens_a_list(text, label)]
    for label, stop in zip(openers, _scope_ends(text, openers), strict=True):
        yield from _on_later_lines(text, label, min(stop, label.end + LIST_CHARS))


def _scope_ends(text: str, labels: list[Label]) -> list[int]:
    next_of_kind: dict[Kind, int] = {}
    ends = []
    for label in reversed(labels):
        ends.append(next_of_kind.get(label.kind, len(text)))
        next_of_kind[label.kind] = label.end
    return ends[::-1]


@lru_cache(maxsize=1024)
def _binding(gap: str, *, follows_a_secret: bool = False) -> Binding | None:
    """How strongly the text between a label and a value binds them. None if it names the value as something else."""
    gap = _QUALIFIER.sub("", lowered(gap).strip(_MARKUP)).strip(_MARKUP)
    if _NAMES_ANOTHER_THING.search(gap[-24:]):
        return None
    is_linked = _ENDS_IN_A_LINK.search(gap[-10:]) is not None
    opens_a_bracket = gap.endswith(("(", "（"))
    if follows_a_secret or _NEW_CLAUSE.search(gap):
        is_linked = is_linked and _CHANGE.search(gap) is not None
    elif opens_a_bracket and gap.startswith(_ASSIGNING):
        return Binding.BESIDE
    elif not opens_a_bracket and not any(map(str.isalnum, _LINK_WORDS.sub("", gap))):
        return _binding_by_sign(gap)
    return Binding.LINKED if is_linked else Binding.NEAR


def _binding_by_sign(gap: str) -> Binding:
    if gap.endswith(_ASSIGNING) or gap == ">":
        return Binding.ASSIGNED
    return Binding.STATED if gap[-1:].isalpha() or gap.endswith(_DASHES) else Binding.BESIDE


def _later_in_its_sentence(text: str, label: Label, stop: int) -> Iterator[Range]:
    """The secrets that follow the label in its sentence. A run of spaces, as in a padded table, counts as one."""
    position = label.end + text.startswith(QUOTES, label.end)
    room = _NEAR_CHARS
    gap = ""
    last_length = 0
    while room > 0 and position < stop:
        step = _TOKEN.match(text, position)
        if not step or step["stop"] is not None:
            return
        end = step.end()
        passed = " " if step["space"] else step[0]
        if step["value"]:
            binding = _binding(gap, follows_a_secret=last_length > 0)
            if last_length and not gap.strip(" ,，、`") and len(bare_value(text, position).text) == last_length:
                binding = Binding.LINKED  # the next in a row of codes
            secret = _candidate(text, position, label, binding)
            if secret:
                yield secret
                position = secret[1] + text.startswith(QUOTES, secret[1])
                gap = ""
                last_length = secret[1] - secret[0]
                room -= 1
                continue
            end = _end_of_word(text, position)
            passed = text[position:end]
        gap += passed
        room -= len(passed)
        position = end


def _candidate(text: str, start: int, label: Label, binding: Binding | None) -> Range | None:
    if label.kind == "webhook":  # words such as "URL" and "at" do not turn it into something else
        return secret_at(text, start, label.kind, Binding.NEAR)
    if binding is None:
        return None
    user = binding >= Binding.STATED and _USER.match(text, start)
    if user and _names_a_user_too(text, label) and (" " in user[0] or not _is_ordinary_at(text, user.start(1))):
        return secret_at(text, user.end(), "password", Binding.STATED)
    if binding != Binding.ASSIGNED and _NAME.match(text, start):
        return None
    return secret_at(text, start, label.kind, binding)


def _is_ordinary_at(text: str, start: int) -> bool:
    return values.is_ordinary(bare_value(text, start).text)


def _names_a_user_too(text: str, label: Label) -> bool:
    before = lowered(text[max(label.start - 12, 0) : label.start])
    return label.kind == "login" or _USER_BEFORE.search(before) is not None


def _end_of_word(text: str, start: int) -> int:
    """The end of the word to skip: all of a path, placeholder or quoted command, but only the name of `name=value`."""
    name = _NAME.match(text, start)
    if name:
        return name.end()
    if text[start] == "`":
        return max(text.find("`", start + 1, start + _NEAR_CHARS) + 1, start + 1)
    if text[start] in "[.&":
        return start + 1
    return max(bare_value(text, start).end, start + 1)


def _just_before(text: str, label: Label) -> Iterator[Range]:
    """The secret before its label, as in "X is the new password"."""
    link = _LINK_BEFORE.search(text[max(label.start - 40, 0) : label.start])
    if not link or label.kind not in ("password", "key", "webhook"):
        return
    end = label.start - len(link[0])
    word = re.split(r"[^!#-&*-_a-~]", text[max(end - INSPECTED_CHARS, 0) : end])[-1]
    secret = word and secret_at(text, end - len(word), label.kind, Binding.NEAR)
    if secret:
        yield secret


def _in_the_reply(text: str, label: Label) -> Iterator[Range]:
    """The secrets in the reply to "What is the password?", on the next line or in the next turn."""
    reply = _REPLY.match(text, label.end)
    if not reply or label.kind not in ("password", "pin", "key"):
        return
    start, end = reply.span("line")
    found = [_in_an_item(text, start, label.kind, Binding.LINKED)]
    found += [secret_at(text, word.start(), label.kind, Binding.NEAR) for word in _LONG_WORD.finditer(text, start, end)]
    yield from filter(None, found)


def _opens_a_list(text: str, label: Label) -> bool:
    """True if nothing but a sign, a remark in brackets or markup follows the label on its line."""
    rest, line_end, _ = text[label.end : label.end + _NEAR_CHARS].partition("\n")
    if not line_end or label.kind == "login" or rest.endswith((".", "。", "|")) != rest.endswith(": |"):
        return False
    binding = _binding(rest.replace("如下", ""))
    return binding is not None and binding >= Binding.BESIDE and "•" not in rest


def _on_later_lines(text: str, label: Label, stop: int) -> Iterator[Range]:
    """A value alone on the next line, and those of the list or section that the label opens."""
    own_line = text[max(label.start - _LONGEST_OPENING_LINE, 0) : label.start].rpartition("\n")[2]
    is_heading = _HEADING.match(own_line) is not None
    position = text.index("\n", label.end) + 1
    is_assigned = any(sign in text[label.end : position] for sign in ":：=")
    if "," in own_line and not is_assigned:
        return  # a sentence, or a row of CSV
    is_first = True
    is_fenced = False
    for line in text[position:stop].split("\n"):
        start = position
        position += len(line) + 1
        bullet = _BULLET.match(line)
        if line.lstrip().startswith(("```", "~~~")):
            is_fenced = not is_fenced
        elif bullet and line.strip():
            is_within = is_heading or is_fenced or (is_assigned and bullet.end() > 0)
            if _HEADING.match(line) or not (is_first or is_within):
                return
            is_its_value = is_first and is_assigned and not bullet["mark"]
            secret = _in_an_item(
                text, start + bullet.end(), label.kind, Binding.ASSIGNED if is_its_value else Binding.LINKED
            )
            if secret:
                yield secret
            is_first = False


def _in_an_item(text: str, start: int, kind: Kind, binding: Binding) -> Range | None:
    """A value that is all of the item, or follows its name."""
    alone = not _NAME.match(text, start) and secret_at(text, start, kind, binding)
    if alone and _ENDS_ITS_LINE.match(text, alone[1], alone[1] + 20):
        return alone
    name = _ITEMS_NAME.match(text, start)
    if not name or _NAMES_ANOTHER_THING.search(lowered(name[0])[-24:]):
        return None
    return secret_at(text, name.end(), kind, Binding.LINKED)
