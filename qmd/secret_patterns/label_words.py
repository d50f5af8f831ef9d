"""The words that announce a secret, and what kind of value each leads one to expect."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

Kind = Literal["password", "pin", "key", "hint", "service", "login", "webhook"]
"""A `hint`, such as "API" or a bare "key", mostly stands beside other things.

A `service` is one whose keys have no prefix. A `login` is a user's name and password.
A `webhook` is an address whose path lets anyone post.
"""

LIST_CHARS = 4000
"""How far a label reaches into the list or section that it opens."""

_WORDS: dict[Kind, str] = {
    "password": (
        "password|passwd|passphrase|pass phrase|passcode|pwd|pw|psk|requirepass|identified by|seed phrase|mnemonic"
        "|recovery phrase|recovery code|backup code|wifi key|wi-fi key"
        "|密码|密碼|口令|授权码|授權碼|恢复码|备用码|助记词|助記詞"
        "|パスワード|비밀번호|passwort|contraseña|mot de passe|пароль"
    ),
    "pin": "pin code|pin number|pin码|pin|cvv|cvc|door code|gate code|lock code|alarm code|access code|门禁码|安全码",
    "key": (
        "secret key|secret_key|secretkey|secret|token|api key|api_key|api-key|apikey|access key|access_key|accesskey"
        "|private key|private_key|privatekey|app key|app_key|appkey|license key|license_key|licence key|recovery key"
        "|密钥|密鑰|秘钥|金鑰|私钥|私鑰|令牌|激活码"
    ),
    "hint": (
        "key|api|authorization|auth|bearer|cookie|sessionid|sessid|sessdata|_session|signature|sig|sk|ak|pat"
        "|凭证|凭据|憑證"
    ),
    "service": (
        "algolia|amap|azure|brave|cloudflare|cohere|datadog|deepgram|elevenlabs|heroku|mailgun|mistral|openai"
        "|openweather|openweathermap|pushover|pushplus|qweather|serper|tushare|twilio|高德|高德地图|百度地图|和风天气"
    ),
    "login": "credential|creds|login|account|账密|账号|帐号|帳號|登录",
    "webhook": (
        "webhook|hook|webhook url|webhook_url|webhookurl|hook url|hook_url|callback url|callback_url"
        "|webhook地址|webhook 地址|机器人地址|推送地址|回调地址"
    ),
}
_KINDS: dict[str, Kind] = {word: kind for kind, words in _WORDS.items() for word in words.split("|")}
_KINDS["pass"] = "password"


def _any_of(words: Iterable[str]) -> re.Pattern[str]:
    """A pattern for the longest of these words. Grouping them by first letter makes it three times as fast."""
    endings = defaultdict(list)
    for word in sorted(words, key=len, reverse=True):
        endings[word[0]].append(word[1:])
    return re.compile("|".join(f"{first}(?:{'|'.join(rest)})" for first, rest in sorted(endings.items())))


_WORD = _any_of(_KINDS)
_ENDING = re.compile(r"s?\d{0,2}+(?:_[a-z\d]{1,20}+){0,3}+(?![a-z\d@}])")
_LONGEST_AMBIGUOUS_LABEL = 4
"""Other words end in short labels, as "spin" and "monkey" do. A longer one may follow a name, as in PGPASSWORD."""
# Many notes hold no label, so these are compiled on first use.
_NOT_SECRET = (
    r"(?:public|publishable|primary|foreign|sort|partition|cache|dedupe?|idempotency|object|host|gpg|site|page|next|max)"
    r"[ _-]?$|(?<![a-z])1$"
)
_COMPOUND = r"[-/._][a-z]"
_SIGN = r"[\"'*` ]*[:=：]"
_ORDINARY_PASS = r"(?:first|second|third|last|final|test|tests|boarding|day|one|\d)[ -]$|(?:by|com)$"
OTHER_THINGS = (
    r"(?<![a-z])(?:id|uuid|name|username|user|login|host|port|ssid|url|uri|link|path|file|dir|type|version|model|commit"
    r"|sha\d*|md5|hash|digest|checksum|fingerprint|address|branch|ticket|issue|order|request|trace|error|policy|manager"
    r"|length|hint|field|limit|budget|count|usage|used|cost|ttl|timeout|expiry|expires|attempts|iterations|rounds)s?"
    r"|用户名?|账号|主机|端口|名称|地址|邮件|链接|路径|文件|类型|版本|模型|提交|哈希|指纹|编号|单号|错误码?|策略|管理器|长度|提示|次数"
    r"|上限|预算|用量|消耗|有效期|电话|热线"
)
"""Words that say that the next value is something else, although a label stands before it."""
_ABOUT_A_SECRET = f"(?:{OTHER_THINGS})$"


class Label(NamedTuple):
    start: int
    end: int
    kind: Kind


def lowered(text: str) -> str:
    """The text in lower case, with its length kept. Only İ would become two characters."""
    return text.replace("İ", "I").lower()


def find_labels(text: str) -> Iterator[Label]:
    lowercase = lowered(text)
    for word in _WORD.finditer(lowercase):
        start, end = word.span()
        if word[0].isascii():
            end = _end_of_name(text, lowercase, start, end)
        if end and not re.search(_NOT_SECRET, lowercase[max(start - 12, 0) : start]):
            yield Label(start, end, _KINDS[word[0]])


def _end_of_name(text: str, lowercase: str, start: int, end: int) -> int:
    """The end of a name such as DB_PASSWORD_PROD, or 0 if the word is no label there, as in token_limit."""
    ending = _ENDING.match(lowercase, end)
    if not ending or (ending[0] and re.search(_ABOUT_A_SECRET, ending[0])):
        return 0
    word = lowercase[start:end]
    if _KINDS[word] in ("hint", "service") and re.match(_COMPOUND, lowercase[ending.end() : ending.end() + 2]):
        return 0
    previous = text[max(start - 1, 0) : start]
    is_joined = previous.isascii() and previous.isalpha() and not (previous.islower() and text[start].isupper())
    is_a_variable = text[start:end].isupper() and text.startswith("=", end)
    if is_joined and len(word) <= _LONGEST_AMBIGUOUS_LABEL and word != "api" and not is_a_variable:
        return 0
    if word == "pass" and previous not in ("_", "-"):
        is_ordinary = re.search(_ORDINARY_PASS, lowercase[max(start - 12, 0) : start])
        if is_ordinary or not re.match(_SIGN, lowercase[end : end + 12]):
            return 0
    return ending.end()
