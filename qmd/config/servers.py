"""Checking a model server's part of the config. No error repeats a value, as that could be a key."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from indexer.errors import QmdError
from indexer.models.spec import Server

_KEYS = ("url", "model", "apiKeyEnv", "queryPrefix", "documentPrefix", "allowHttp")
_WHERE_A_KEY_GOES = "put the key in a variable, and name that in apiKeyEnv"


def check_server(fields: Mapping[str, str], label: str, *, allows_http: bool) -> Server:
    for key in fields:
        if re.fullmatch(r"(api[-_]?)?(key|token)", key, re.IGNORECASE):
            raise QmdError(f"{label}.{key} would store a secret in the config; {_WHERE_A_KEY_GOES}")
        if key not in _KEYS:
            raise QmdError(f"{label} has the unknown key '{key}'; choose from {', '.join(_KEYS)}")
    url, model, variable, query_prefix, document_prefix, _ = (fields.get(key, "") for key in _KEYS)
    if not url:
        raise QmdError(f"{label} needs a url, such as http://localhost:8080/v1")
    _check_url(url, f"{label}.url")
    if not model.strip():
        raise QmdError(f"{label} needs a model: the name by which the server knows it")
    if variable and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable):
        raise QmdError(f"{label}.apiKeyEnv must be a variable's name in capitals, such as EMBED_KEY, and not the key")
    return Server(url.rstrip("/"), model, variable, query_prefix, document_prefix, allows_http)


def _check_url(url: str, label: str) -> None:
    if "@" in url or "?" in url:
        raise QmdError(f"{label} may hold no user name, password or query; {_WHERE_A_KEY_GOES}")
    try:
        parts = urlsplit(url)
        has_a_host = bool(parts.hostname) and parts.port != 0
    except ValueError:
        has_a_host = False
    if not has_a_host or not url.isprintable() or not re.fullmatch(r"https?://[^\s#\\]+", url):
        raise QmdError(f"{label} must be an http:// or https:// address, such as http://localhost:8080/v1")
