"""Requests to a model server: with its key, retried after a transient failure, and within the command's time."""

import json
import math
import random
import re
import time
from collections.abc import Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

from indexer.errors import QmdError
from indexer.models.server.http import Reply, is_this_machine, post
from indexer.models.server.session import Session
from indexer.models.spec import Server
from indexer.models.threads import in_background

_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 15.0
_CANCEL_CHECK_SECONDS = 0.1
_QUOTED_CHARS = 200
_REFUSING_STATUSES = (400, 413, 422)
_FAULT_STATUSES = (500, 502)
"""Ollama gives 500 for a text whose vector is NaN, which a gateway may pass on as 502."""
_TRANSIENT_STATUSES = (408, 429)
_TOO_LONG = r"too (large|long)|context (size|length)"
"""llama.cpp and Ollama report this as their own failure, with status 500."""


class RefusedError(QmdError):
    """The server will not take these texts, and may take others."""


class FaultError(RefusedError):
    """The server went wrong, perhaps over one of these texts. Nothing says that a shorter one would do."""


class _TransientError(QmdError):
    def __init__(self, message: str, pause: float = 0.0, *, is_over_quota: bool = False) -> None:
        super().__init__(message)
        self.pause = pause
        self.is_over_quota = is_over_quota


class Endpoint:
    def __init__(self, server: Server, paths: tuple[str, ...], environ: Mapping[str, str], session: Session) -> None:
        """The first of `paths` is added to an address that ends with none of them."""
        self.server = server
        self.session = session
        is_whole = urlsplit(server.url).path.endswith(paths)
        self.url = server.url if is_whole else f"{server.url}{paths[0]}"
        self._environ = environ

    def describe(self, problem: str) -> str:
        return f"the model server {self.url} {problem}"

    def ask(self, fields: Mapping[str, Any], *, may_blame_texts: bool = False) -> Any:
        """The reply's JSON. With `may_blame_texts` a 500 or 502 is not retried: the caller looks for the bad text."""
        self._refuse_plain_http()
        failures = self.session.failures
        if self.url in failures:
            raise QmdError(failures[self.url])
        try:
            reply = self._with_retries({"model": self.server.model, **fields}, may_blame_texts)
        except _TransientError as error:
            failures[self.url] = str(error)
            raise
        try:
            return json.loads(reply.body)
        except (ValueError, RecursionError):
            raise QmdError(self.describe("did not answer in JSON; check its url")) from None

    def _refuse_plain_http(self) -> None:
        """Checked here and not in the config, where it would also stop the commands that need no server."""
        address = urlsplit(self.url)
        if address.scheme == "http" and not self.server.allows_http and not is_this_machine(address.hostname or ""):
            remedy = "use https, or give its entry in the config `allowHttp: true` if you trust the network"
            raise QmdError(self.describe(f"is refused, as notes and the key would reach it unencrypted; {remedy}"))

    def _with_retries(self, body: Mapping[str, Any], may_blame_texts: bool) -> Reply:
        until = self.session.give_up_at()
        attempt = 1
        while True:
            try:
                return self._checked(self._send(body, until), may_blame_texts)
            except _TransientError as error:
                backoff = min(_FIRST_PAUSE * 2 ** (attempt - 1), _LONGEST_PAUSE)
                # Jitter, so that callers who failed together do not retry together.
                pause = max(error.pause, backoff * random.uniform(0.75, 1))
                is_last = attempt >= self.session.attempts(is_over_quota=error.is_over_quota)
                if is_last or time.monotonic() + pause >= until:
                    raise
                if self.session.is_patient:
                    self.session.monitor.notify(f"{error}; trying again")
            self._wait(Future(), time.monotonic() + pause)
            attempt += 1

    def _send(self, body: Mapping[str, Any], until: float) -> Reply:
        """Send on a thread, since a socket's timeout bounds neither a DNS lookup nor a reply that trickles."""
        key = self._key()
        too_late = _TransientError(self.describe("did not answer in time"))
        if time.monotonic() >= until:
            raise too_late
        sending = in_background(lambda: post(self.url, body, key, self._environ, until))
        self._wait(sending, until)
        if not sending.done() or (sending.exception() and time.monotonic() >= until):
            raise too_late
        try:
            reply = sending.result()
        except ValueError as error:
            raise QmdError(self.describe(f"cannot be used ({self._quoted(str(error))})")) from None
        except OSError as error:
            message = self.describe(f"cannot be reached ({self._quoted(str(error))})")
            # A server that has answered may be restarting. One that was never there is not waited for.
            if isinstance(error, ConnectionRefusedError) and self.url not in self.session.answered:
                raise _TransientError(message, pause=math.inf) from None
            raise _TransientError(message) from None
        self.session.answered.add(self.url)
        return reply

    def _wait(self, future: Future[Any], until: float) -> None:
        while not future.done() and time.monotonic() < until:
            self.session.monitor.check()
            wait([future], min(until - time.monotonic(), _CANCEL_CHECK_SECONDS))

    def _checked(self, reply: Reply, may_blame_texts: bool) -> Reply:
        status = reply.status
        if status < 300:
            return reply
        if status < 400:
            raise QmdError(self.describe(f"answered {status}, a redirect, which is not followed; correct its url"))
        if status in (401, 403):  # not quoted, since the body often shows a part of the key
            variable = self.server.key_variable
            remedy = f"check the key in {variable}" if variable else "if it needs a key, set apiKeyEnv"
            raise QmdError(self.describe(f"answered {status}; {remedy}"))
        reason = self._quoted(_reason_in(reply.body))
        message = self.describe(f"answered {status} ({reason or 'no reason given'})")
        if status in _REFUSING_STATUSES or (status == 500 and re.search(_TOO_LONG, reason)):
            raise RefusedError(message)
        if may_blame_texts and status in _FAULT_STATUSES and not reply.retry_after:
            raise FaultError(message)
        if status in _TRANSIENT_STATUSES or status >= 500:
            raise _TransientError(message, _seconds_in(reply.retry_after), is_over_quota=status == 429)
        raise QmdError(f"{message}; check its url and model")

    def _key(self) -> str:
        variable = self.server.key_variable
        if not variable:
            return ""
        key = self._environ.get(variable, "").strip()
        if not key:
            raise QmdError(self.describe(f"needs a key in the variable {variable}, which is not set"))
        if not re.fullmatch(r"[!-~]+", key):
            raise QmdError(f"the key in {variable} has a space or a character outside ASCII; correct it")
        return key

    def _quoted(self, words: str) -> str:
        """The words without the key or other secrets. A server or a proxy may repeat what it was sent."""
        key = self._key()
        if key:
            # In JSON, a backslash may stand before any mark.
            words = re.sub(r"\\*".join(map(re.escape, key)), "[key]", words)
        return self.session.mask(" ".join(words.split())[: 10 * _QUOTED_CHARS])[:_QUOTED_CHARS]


def _reason_in(body: bytes) -> str:
    """The message of `{"error": {"message": …}}` and its like, or else the whole body."""
    text = body.decode(errors="replace")
    with suppress(ValueError, RecursionError):
        found = json.loads(text)
        for name in ("error", "detail", "message"):
            if isinstance(found, dict):
                found = found.get(name, found)
        if isinstance(found, str):
            return found
    return text


def _seconds_in(retry_after: str) -> float:
    """`Retry-After` holds a number of seconds, or a date."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        return float(retry_after)
    try:
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0.0
