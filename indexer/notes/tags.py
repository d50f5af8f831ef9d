"""Tags, as front matter, a `Tags:` line or `#hashtags` give them."""

import re

from indexer.text.analysis import fold

_MOST_TAGS = 64
_LONGEST_LIST = 2000
_HASHTAG = re.compile(r"(?<![^\s(（，。])#([^\W\d_][\w/-]{0,63})")
_FIELD = re.compile(r"[-*\s]*(?:tags?|标签|標籤)[*\s]*[:：][*\s]*(.+)", re.IGNORECASE)


def normalise_tag(tag: str) -> str:
    return "-".join(fold(tag).casefold().strip("#`\"'[] \t").split())


def split_tags(text: str) -> list[str]:
    parts = re.split(r"[,，、;；]|\s+(?=#)", text[:_LONGEST_LIST])
    tags = [tag for tag in map(normalise_tag, parts) if tag]
    return tags[:_MOST_TAGS]


def inline_tags(text: str) -> list[str]:
    if "#" not in text:
        return []
    return [normalise_tag(tag) for tag in _HASHTAG.findall(text)[:_MOST_TAGS]]


def field_tags(line: str) -> list[str]:
    match = _FIELD.match(line[:_LONGEST_LIST])
    return split_tags(match[1]) if match else []
