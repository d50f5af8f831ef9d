"""The client checks of `doctor`: running each hook and server as its client would, with few variables."""

import json
import subprocess
import threading
import time
from collections.abc import Iterator

from indexer.errors import QmdError
from qmd.clients import CLIENTS, base
from qmd.clients.base import HOOK_SECONDS, Launch
from qmd.config.environment import Environment
from qmd.conversations.choices import read_choices
from qmd.operations.doctor import Finding
from qmd.setup.edits import Files, edit_in
from qmd.texts import HOOK_TOO_LATE, NO_MEMORY

_PASSED_ON = ("HOME", "PATH", "LANG", "TMPDIR", "USERPROFILE", "SYSTEMROOT", "XDG_RUNTIME_DIR")
_SERVER_SECONDS = 30
_HANDSHAKE = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "qmd doctor", "version": "1"}}


def examine_clients(environment: Environment) -> Iterator[Finding]:
    try:
        choices = read_choices(environment)
    except QmdError:  # the check of the config has said so
        return
    for name in choices.readable_clients(environment):
        client = CLIENTS[name]
        record = choices.clients.get(name, {})
        edits = record.get("edits", [])  # none where the client has the plugin
        launch = Launch(**record["launch"]) if edits else Launch("qmd", (), {"QMD_CLIENT": name}, may_write=True)
        again = f"Next: `qmd setup {name}{' --read-only' * (not launch.may_write)} --apply`"
        try:
            files = Files()
            lacking = {str(edit.file) for edit in map(edit_in, edits) if not files.holds(edit)}
        except (QmdError, OSError) as error:
            yield Finding(client.title, str(error), "✗")
            continue
        if lacking:
            yield Finding(
                client.title, f"qmd's settings are gone or changed in {', '.join(sorted(lacking))}. {again}", "✗"
            )
        for event in ("start", "prompt", "end", None):
            subject = f"{event} hook" if event else "server"
            started = time.monotonic()
            try:
                detail = _hook(launch, environment, event) if event else _server(launch, environment)
            except (TimeoutError, subprocess.TimeoutExpired):
                yield Finding(f"{client.title} {subject}", "starts, but ran out of time. Is the machine busy?", "⚠")
            except (QmdError, OSError) as error:
                yield Finding(f"{client.title} {subject}", f"{error}. {again}", "✗")
            else:
                yield Finding(f"{client.title} {subject}", f"answers in {time.monotonic() - started:.1f} s{detail}")


def _variables(environment: Environment) -> dict[str, str]:
    return {name: environment.get(name) for name in _PASSED_ON if environment.get(name)}


def _hook(launch: Launch, environment: Environment, event: str) -> str:
    """Runs one hook. It exits 0 whatever happens, so its errors are read from stderr."""
    shell = ["powershell", "-NoProfile", "-Command"] if base.IS_WINDOWS else ["/bin/sh", "-c"]
    payload = {"cwd": str(environment.directory), "source": "startup", "prompt": "What did we decide last time?"}
    done = subprocess.run(
        [*shell, launch.hook(event)], input=json.dumps(payload), cwd=environment.directory, env=_variables(environment),
        capture_output=True, encoding="utf-8", errors="replace", timeout=HOOK_SECONDS, check=False,
    )  # fmt: skip
    harmless = ("note: ", "warning: ", NO_MEMORY)
    errors = [line for line in done.stderr.splitlines() if not line.startswith(harmless)]
    if any(HOOK_TOO_LATE in line for line in errors):
        raise TimeoutError
    if done.returncode or errors:
        raise QmdError(errors[-1] if errors else f"it exited with status {done.returncode}")
    return ""


def _server(launch: Launch, environment: Environment) -> str:
    server = launch.server()
    requests: list[dict[str, object]] = [
        {"id": 1, "method": "initialize", "params": _HANDSHAKE},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ]
    with subprocess.Popen(
        [server["command"], *server["args"]], cwd=environment.directory, env=_variables(environment) | server["env"],
        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8", errors="replace",
    ) as process:  # fmt: skip
        assert process.stdin and process.stdout
        watchdog = threading.Timer(_SERVER_SECONDS, process.kill)
        watchdog.start()
        try:
            print(
                *(json.dumps({"jsonrpc": "2.0", **each}) for each in requests), sep="\n", file=process.stdin, flush=True
            )
            listing = next((line for line in process.stdout if '"tools":[' in line), None)
            errors = process.communicate()[1]
        finally:
            watchdog.cancel()
    if listing is None:
        raise QmdError(errors.strip().rpartition("\n")[2] or f"it listed no tools within {_SERVER_SECONDS} s")
    return f", with {len(json.loads(listing)['result']['tools'])} tools"
