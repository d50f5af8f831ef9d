"""One HTTP request to a model server, under the caller's proxy and certificates. It follows no redirect."""

import ipaddress
import ssl
import time
from collections.abc import Mapping
from contextlib import closing
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import httpx2

from indexer.models.spec import usable_proxy

_CONNECT_SECONDS = 10.0
_LARGEST_REPLY_BYTES = 64 * 1024**2


class Reply(NamedTuple):
    status: int
    retry_after: str
    body: bytes


def post(url: str, body: Any, key: str, environ: Mapping[str, str], until: float) -> Reply:
    """Raises `OSError` if no reply comes, and `ValueError` for what a retry would not cure."""
    seconds = max(until - time.monotonic(), 0.001)
    timeout = httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
    headers = {"User-Agent": "qmd"}
    if key:
        headers["Authorization"] = f"Bearer {key}"
    try:
        request = httpx2.Request("POST", url, json=body, headers=headers, extensions={"timeout": timeout.as_dict()})
        proxy = proxy_for(request.url, environ)
        transport = _transport(proxy, environ.get("SSL_CERT_FILE"), environ.get("SSL_CERT_DIR"))
        with closing(transport.handle_request(request)) as response:
            return Reply(response.status_code, response.headers.get("Retry-After", ""), _read(response, until))
    except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
        raise ConnectionRefusedError(str(error)) from None
    except httpx2.HTTPError as error:
        raise ConnectionError(str(error) or type(error).__name__) from None
    except httpx2.InvalidURL as error:
        raise ValueError(str(error)) from None


def _read(response: httpx2.Response, until: float) -> bytes:
    body = bytearray()
    for piece in response.iter_bytes():
        body += piece
        if len(body) > _LARGEST_REPLY_BYTES:
            raise ValueError(f"its reply is over the limit of {_LARGEST_REPLY_BYTES // 1024**2} MB")
        if time.monotonic() > until:
            raise TimeoutError
    return bytes(body)


@lru_cache(maxsize=8)
def _transport(proxy: str | None, authorities_file: str | None, authorities_folder: str | None) -> httpx2.HTTPTransport:
    """Cached for its open connections. Unlike a client, a transport keeps no cookies from one caller for the next."""
    verify: ssl.SSLContext | bool = True
    if authorities_file or authorities_folder:
        try:
            verify = ssl.create_default_context(cafile=authorities_file, capath=authorities_folder)
        except OSError as error:
            raise ValueError(f"the certificates in SSL_CERT_FILE or SSL_CERT_DIR do not load: {error}") from None
    try:
        return httpx2.HTTPTransport(verify=verify, trust_env=False, proxy=proxy)
    except (ValueError, httpx2.InvalidURL):  # whose message could show the proxy's password
        raise ValueError("the proxy variable holds no http, https or socks5 address") from None


def proxy_for(url: httpx2.URL, environ: Mapping[str, str]) -> str | None:
    def setting(name: str) -> str:
        return environ.get(f"{name}_proxy") or environ.get(f"{name.upper()}_PROXY", "")

    proxy = setting(url.scheme) or setting("all")
    if not proxy or is_this_machine(url.host) or proxy_bypass_environment(url.netloc.decode(), {"no": setting("no")}):
        return None
    if "://" not in proxy:
        return f"http://{proxy}"
    return usable_proxy(proxy)


def is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
