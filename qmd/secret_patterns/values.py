"""Classifying a value by its own shape: a key, a password, or something that only stands in for one."""

import re

INSPECTED_CHARS = 200
"""Only this much of a longer value is inspected."""

# Most notes hold no value to classify, so these are compiled on first use.
_PLACEHOLDER = (
    r"\$(?:[{(].*|env:\w+|[A-Z_][A-Z\d_]*|[a-z_]+)|%\w+%|%[(s].*|<[\w -]*(?:>.*)?|\{[{\w]*(?:\}.*)?|\[[A-Za-z _-]*\]?"
    r"|[A-Z]+(?:_[A-Z][A-Z\d]*)+(?:_\d)?|[A-Za-z_]*(?:_(?:key|token|secret|password)|[a-z](?:Key|Token))"
    r"|(?i:(?:[\w-]*[_-])?(?:your|example|placeholder|redacted)[a-z_-]*|[\w-]{0,12}(?:x{4}|\*{3}|\.{3}).*|[\W_]+)"
)
_PATH_OR_URL = (
    r"[a-z][a-z\d+]*://.*|(?:~|\.\.?|[A-Z]:|\$\w+)[/\\].*|/[a-z.][a-z\d_.-]*(?:/.*)?|/Users/.*|[a-z_.-]+(?:/(?:v\d+|[a-z_.-]*))+"
    r"|[\w./@+-]*\.(?:md|txt|json|ya?ml|toml|env|ini|conf|cfg|pem|key|pub|enc|gpg|kdbx|py|[jt]sx?|sh|go|rs|html|pdf|png"
    r"|log|csv|xlsx|docx|zip|com|org|net|io|dev|ai|cn|local|internal)(?:[:/#].*)?|\.[a-z.]+"
)
_CODE = (
    r"[A-Za-z_.]+[(\[](?:[a-z_.]*[)\]]|[\"'].*)?|[a-z]+==[\d.]+"
    r"|(?:os|process|env|config|cfg|settings|self|this|args|options|secrets|var|req|request|data|user)\.[A-Za-z_.]+"
)
_DATE_OR_AMOUNT = (
    r"(?:19|20)\d\d[-/.](?:\d\d?|Q\d)(?:[-/.]\d\d?)?(?:T.*)?|\d\d?[-/]\d\d?(?:[-/]\d{2,4})?|\d\d?:\d\d[\d:]*(?:[ap]m)?"
    r"|v?\d+(?:\.\d+)+(?:[-+:/][\w.]+)?|\d{1,3}(?:,\d{3})+(?:/[\d,]+)?|0x[\da-fA-F]{40}"
    r"|(?i:[~<>$]?[\d.,]+(?:[-~/][\d.]+)?[+-]?(?:[kmg]b?|ms|[shd%x]|min|bits?|chars?|digits?|days?|hours?|tokens?)"
    r"(?:[-/][a-z\d/-]+)?|\d+-[a-z]+)"
)
_PRODUCT = (
    r"(?i)1password|(?:argon2|[bs]crypt|pbkdf2|sha|md5|aes|rsa|ed25519|base|utf|oauth|wpa|tls|[hre]s(?=256|384|512)|fido|[co]l?\d00k"
    r"|iphone|ipad|ios|macos|pixel|windows|ubuntu|office)[-_]?\d{0,4}(?:id|pro|max|[-_/][a-z\d-]+)?"
    r"|(?:gpt|claude|gemini|qwen|llama|deepseek|glm|kimi|text-embedding)[\d.]*(?:-[a-z\d.]{1,9})+"
)
_COMMIT = r"[\da-f]{7,12}|[\da-f]{40}"
_ID = r"(?i)[\da-f]{40}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
_HEX = r"(?i)[\da-f]{16,}"
_RUN = r"[A-Za-z\d]{12,}"
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+|\d+"
_STATE = (
    r"(?i)none|null|nil|true|false|yes|n/a|tbd|todo|optional|string|text|unset|reset|empty|blank|same|unknown|hidden|see"
    r"|missing|pending|default|invalid|valid|wrong|correct|incorrect|weak|strong|secure|private|forgotten|lost|done|okay"
    r"|vault|keychain|keyring|bitwarden|keepass\w*|lastpass|env|environment|manual|random|above|below"
    r"|[a-z-]{3,}(?<!e)ed|case-(?:in)?sensitive"
)
_ADJECTIVE = (
    r"(?i)[a-z-]*(?:ing|ble|[ae]nt|ive|al|ous|ful|less|[ao]ry|ly|[ew]n|ic|ique|[ie]er|ere)"
    r"|[a-z]{,5}|simple|complex|secret"
)
_CONSONANTS = r"[b-df-hj-np-tv-xz]{6}"
_SYMBOL = r"[!@#$%^&*?+]"
_LONGEST_MEAN_PIECE = 3.2
"""Random text changes between capitals, small letters and digits more often than names do."""
_LONGEST_MEAN_PIECE_OF_LETTERS = 2.6


def is_ordinary(value: str) -> bool:
    """True for a placeholder, a path or address, code, a date or amount, or the name of a product."""
    opening = value[:INSPECTED_CHARS]
    return any(re.fullmatch(shape, opening) for shape in (_PLACEHOLDER, _PATH_OR_URL, _CODE, _DATE_OR_AMOUNT, _PRODUCT))


def is_state(word: str) -> bool:
    """True for a word such as "expired" or "vault", which says how or where a password is."""
    return re.fullmatch(_STATE, word) is not None


def may_be_adjective(word: str) -> bool:
    return re.fullmatch(_ADJECTIVE, word) is not None


def may_be_id(value: str) -> bool:
    """True if the value is shaped like a full commit hash or a UUID, as some keys are too."""
    return re.fullmatch(_ID, value) is not None


def may_be_commit(value: str) -> bool:
    """Unlike abc12345, a hash mixes its letters among its digits."""
    return re.fullmatch(_COMMIT, value) is not None and len(re.findall(_PIECE, value)) > 2


def has_letter_and_digit(value: str) -> bool:
    return any(map(str.isalpha, value)) and any(map(str.isdigit, value))


def is_random(value: str) -> bool:
    """True if the value looks generated."""
    return any(map(_is_random_run, re.findall(_RUN, value)))


def _is_random_run(run: str) -> bool:
    mean_piece = len(run) / len(re.findall(_PIECE, run))
    if has_letter_and_digit(run):
        return mean_piece < _LONGEST_MEAN_PIECE or len(run) >= 32 or re.fullmatch(_HEX, run) is not None
    return len(run) >= 16 and (mean_piece < _LONGEST_MEAN_PIECE_OF_LETTERS or _is_unpronounceable(run))


def _is_unpronounceable(letters: str) -> bool:
    return letters.isalpha() and len(set(letters)) > 8 and re.search(_CONSONANTS, letters) is not None


def is_unlike_a_word(value: str) -> bool:
    """True if the value has a digit or a symbol among its letters."""
    has_symbol = re.search(_SYMBOL, value.rstrip("!?")) is not None
    return has_letter_and_digit(value) or (has_symbol and any(map(str.isalpha, value)))


def is_strong_password(value: str) -> bool:
    """True if the value mixes so many kinds of characters that it can hardly be anything else."""
    if len(value) < 8 or not has_letter_and_digit(value):
        return False
    has_both_cases = not value.islower() and not value.isupper()
    return re.search(_SYMBOL, value) is not None or (has_both_cases and sum(map(str.isdigit, value)) > 1)
