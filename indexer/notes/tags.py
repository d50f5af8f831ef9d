"""Tags, as front matter, a `Tags:` line, a `tags::` property or `#hashtags` give them."""

import re
from collections.abc import Iterable

from indexer.notes.comments import CODE_SPAN
from indexer.text.analysis import fold

_MOST_TAGS = 64
_LONGEST_LIST = 2000
# Any character but punctuation and space, so that emoji and the vowel signs of Indic scripts count.
_IN_A_TAG = r"[^\s!-,.:-@\[-^`{-\xbf\u2010-\u206f\u3001-\u3004\u3008-\u301f！-／：-＠［-｀｛-･]"
_HASHTAG = rf"(?<![^\s(（，。、：；*|])(?<!\]\()#(\[\[[^\[\]\n]{{1,64}}\]\]|{_IN_A_TAG}{{1,64}})"
_CODE_OR_HTML = rf"(?s){CODE_SPAN}|<[a-zA-Z][^<>\n]*>"
TAGS_LABEL = "(?:tags?|标签|標籤)"
_FIELD = rf"(?i)[-*\s]*+{TAGS_LABEL}[*\s]*+(?:::?|：)[*\s]*(.+)"
_PROPERTY = r"(?im)^[-* \t]*+tags::(.+)"
_SEPARATOR = r"[,，、;；]|\s(?=#|\[\[)|\]\]"


def normalise_tag(tag: str) -> str:
    return "-".join(fold(tag).casefold().strip("#`\"'[]/ \t").split())


def split_tags(text: str) -> list[str]:
    parts = re.split(_SEPARATOR, text[:_LONGEST_LIST])
    tags = [tag for tag in map(normalise_tag, parts) if tag]
    return tags[:_MOST_TAGS]


def inline_tags(text: str) -> list[str]:
    """The tags of a paragraph, list item or heading."""
    if "#" not in text and "::" not in text:
        return []
    prose = re.sub(_CODE_OR_HTML, "`", text)
    hashtags = [tag for tag in re.findall(_HASHTAG, prose) if not re.fullmatch(r"[\d/-]+", tag)]
    tags = [tag for tag in map(normalise_tag, hashtags[:_MOST_TAGS]) if tag]
    for listed in re.findall(_PROPERTY, prose):
        tags += split_tags(listed)
    return tags[:_MOST_TAGS]


def field_tags(head: Iterable[str]) -> list[str]:
    """The tags that the first lines of a note give to all of it."""
    tags = []
    for line in head:
        if line.lstrip().startswith(("```", "~~~")):
            break
        field = re.match(_FIELD, line[:_LONGEST_LIST]) if line else None
        if not field:
            continue
        is_code = line.startswith(("    ", "\t"))
        is_of_an_item = line.startswith(" ") and "::" in line
        if not is_code and not is_of_an_item:
            tags += split_tags(field[1])
    return tags


def with_parents(tags: Iterable[str]) -> tuple[str, ...]:
    """Each tag once, and for `project/kiln` also `project`, since a filter on a tag finds those nested in it."""
    found = {}
    for tag in tags:
        while tag:
            found[tag] = True
            tag = tag.rpartition("/")[0]
    return tuple(found)
