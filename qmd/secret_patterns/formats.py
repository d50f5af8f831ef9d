"""Secrets that need no label: their own form, or the syntax around them, says what they are."""

import re
from collections.abc import Iterator

from indexer.support.ranges import Range
from qmd.secret_patterns import values

_VENDOR_PREFIXES = (
    r"sk[-_]|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|gl(?:pat|rt|dt|sa|c)[-_]|xox[a-z][.-]|xapp-|AIza|ya29\."
    r"|GOCSPX-|1//0|LTAI|AKID|AKLT|(?:hf|npm|gsk|r8|ntn|secret|sbp|dop_v1|nfp|pcsk|jina|lin_api|figd|lsv2_[ps][tk])_"
    r"|(?:tvly|pplx|xai|nvapi|csk|xkeysib|bce-v3/ALTAK|tskey|AGE-SECRET-KEY)-|shp(?:at|ss|ca)_|dckr_pat_|sntry[su]_"
    r"|pypi-Ag|SG\.|hvs\.|ATATT|PMAK-|sq0(?:atp|csp)-|ops_eyJ"
)
_LONG_RUN = r"[!-~]{15}"
_LONG_WORD = rf"(?<![\w-])(?={_LONG_RUN})"
_VENDOR_KEY = rf"(?a){_LONG_WORD}(?:{_VENDOR_PREFIXES})([\w-]{{12,}}+(?:[./=+][\w-]{{8,}}+)*+=*)"
_FIXED_FORMAT_KEY = (
    rf"(?a){_LONG_WORD}"
    r"(?:(?:AKIA|ASIA)[A-Z0-9]{16}\b|(?:fc-|key-|dapi|SK)[\da-f]{32}\b|SCT\d{3,9}T\w{20,}"
    r"|BSA(?=[\w-]{0,27}[a-z])(?=[\w-]{0,27}\d)[\w-]{28,32}(?![\w-])|[\da-f]{32}\.[A-Za-z\d]{16}\b|[\da-f]{32}-us\d\d?\b"
    r"|[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}|(?:bot)?\d{8,10}:AA[\w-]{30,})"
)
_JWT = r"(?a)eyJ(?<![A-Za-z0-9]eyJ)(?<![_-]eyJ)[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]++|\.(?=\.))*+"
_WITHIN_A_KEY = r"(?:(?!-----).)"
_PRIVATE_KEY = (
    rf"(?s)-----BEGIN [A-Z\d ]{{0,30}}PRIVATE KEY[A-Z ]{{0,10}}-----\s*+"
    rf"((?:{_WITHIN_A_KEY}{{0,200}}?[A-Za-z0-9+/=]{{24,}}+)*+(?:{_WITHIN_A_KEY}{{1,200}}+(?=-----END))?)"
)
_LINE_OF_A_KEY = r"(?m)^[ \t>]{0,20}+((?=[^\n]{0,76}[G-Z])(?=[^\n]{0,76}[g-z])[A-Za-z0-9+/]{64,76}+={0,2}) *+$"
_ARGUMENT = r"""(?:'([^'\n]++)'|"([^"\n]++)"|([!#-&(-_a-~]++))"""
_SAME_COMMAND = r"[^\n|;&]{0,200}?"
_SYNTAX = {
    "://": r"""://(?:[\w.%+-]{0,100}+:(?!\d++[/?#])((?:(?!://)[!#-&(-_a-~]){1,200})|([\w-]{20,200}+))@(?=\w)""",
    "@tcp(": r"\w:([!#-&(-_a-~]{1,100}?)@tcp\(",
    "Basic ": r"Basic (?![A-Za-z][a-z]+\b)((?:[A-Za-z\d+/]{4}){3,}+(?:[A-Za-z\d+/]{2,3}=?=?)?)(?![\w-])",
    "Bearer ": r"Bearer ([\w.~+/=-]{16,}+)",
    "hook": (
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks|/bot/v2/hook"
        r"|office\.com/webhookb2|hooks\.zapier\.com/hooks/catch)/([\w/@-]{12,}+)"
        r"|/(?:web)?hooks?/((?=[\w-]{0,30}[A-Za-z\d]{12})(?=[\w-]{0,30}\d)[\w-]{20,}+)"
    ),
    "api.day.app/": r"api\.day\.app/(\w{16,}+)",
    "curl ": rf"""curl (?:{_SAME_COMMAND}\s)?(?:-u|--user)[ =]?['"]?[^\s:]{{0,100}}+:([!#-&(-_a-~]++)""",
    "mysql": rf"mysql\w{{0,10}} (?:{_SAME_COMMAND} )?-p{_ARGUMENT}",
    " -p": rf"(?:sshpass|docker login|mongo\w{{0,10}}) (?:{_SAME_COMMAND} )??-p ?{_ARGUMENT}",
    "redis-cli ": rf"redis-cli (?:{_SAME_COMMAND} )?-a {_ARGUMENT}",
    "sudo -S": r"""echo ['"]?([^\s'"|]{1,100}+)['"]? ?\| ?sudo -S""",
}
"""Each pattern stands under a substring that it needs, so that few are ever compiled or run."""
_COOKIES = r"""[Cc]ookies?[*"']{0,2} ?[:： ][*"'` ]{0,5}((?:[\w.-]++=[^\s;'"`]*+;? ?)++)"""
_COOKIE_VALUE = r"=([^\s;]{8,})"


def unlabelled_secrets(text: str) -> Iterator[Range]:
    if re.search(_LONG_RUN, text):  # prose mostly has none, which spares compiling and running their patterns
        yield from _long_keys(text)
    yield from _by_syntax(text)
    if "ookie" in text:
        yield from _cookie_values(text)


def _cookie_values(text: str) -> Iterator[Range]:
    for cookies in re.finditer(_COOKIES, text):
        for value in re.compile(_COOKIE_VALUE).finditer(text, *cookies.span(1)):
            if _is_key(value[1]):
                yield value.span(1)


def _long_keys(text: str) -> Iterator[Range]:
    """The keys and tokens that hold a `_LONG_RUN`."""
    for key in re.finditer(_VENDOR_KEY, text):
        if _is_key(key[1]):
            yield key.span()
    yield from (match.span() for match in re.finditer(_FIXED_FORMAT_KEY, text))
    yield from (match.span() for match in re.finditer(_JWT, text))
    yield from (match.span(1) for match in re.finditer(_LINE_OF_A_KEY, text))
    for key in re.finditer(_PRIVATE_KEY, text):
        if re.search("[A-Za-z0-9+/]{16}", key[1]):
            yield key.start(1), key.start(1) + len(key[1].rstrip())


def _is_key(rest: str) -> bool:
    """True for a key's body or a cookie's value, and False for words, as in sk-learn-tutorial-2024."""
    has_a_long_part = re.search(r"[A-Za-z0-9]{16}|[0-9]{10}", rest) is not None
    looks_generated = has_a_long_part or values.is_random(rest) or values.may_be_id(rest[-36:])
    return looks_generated and not values.is_ordinary(rest)


def _by_syntax(text: str) -> Iterator[Range]:
    for needed, pattern in _SYNTAX.items():
        if needed not in text:
            continue
        for match in re.finditer(pattern, text, re.ASCII):
            group = match.lastindex or 0
            if not values.is_ordinary(match[group]):
                yield match.span(group)
