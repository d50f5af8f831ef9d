"""Running a server's searches in the resident process: `delegate` is the server's side, and `answer` the other."""

import json
import time
import traceback
from pathlib import Path

from indexer.errors import QmdError
from indexer.monitor import EXPIRED, Monitor
from qmd.config.environment import Environment
from qmd.index.crashes import CrashError, cause_of
from qmd.index.opened import Index
from qmd.mcp_server.replies import Json
from qmd.mcp_server.searches import FORM, SearchCall
from qmd.resident import client

_ERRORS = {"refused": QmdError, "failed": OSError, "crashed": CrashError}


def delegate(environment: Environment, index_name: str | None, monitor: Monitor, call: SearchCall) -> Json:
    """Where the resident process is turned off, cannot start or misses the deadline, the search runs here."""
    started = time.monotonic()
    request = {
        "form": FORM,
        "directory": str(environment.directory),
        "variables": dict(environment.variables),
        "index": index_name,
        "started": started,
        "call": call,
    }
    outcome = client.search(json.dumps(request, ensure_ascii=False), started, environment.deadline, monitor.notify)
    if outcome.status is None:
        if outcome.notice:
            monitor.notify(outcome.notice)
        return call.run(Index(environment, index_name, monitor, started=EXPIRED if outcome.too_late else started))
    kind, value = json.loads(outcome.output)
    if kind in _ERRORS:
        raise _ERRORS[kind](value)
    result: Json = value
    return result


def answer(text: str, monitor: Monitor) -> bytes | None:
    """Run a search, and encode its result or error for `delegate`. None means that the server is of another version."""
    request = json.loads(text)
    if request["form"] != FORM:
        return None
    environment = Environment(Path(request["directory"]), request["variables"])
    try:
        index = Index(environment, request["index"], monitor, started=request["started"])
        return _encoded("result", SearchCall(*request["call"]).run(index))
    except QmdError as error:
        return _encoded("refused", str(error))
    except OSError as error:
        return _encoded("failed", str(error))
    except Exception as error:
        monitor.notify(f"in the resident process:\n{traceback.format_exc()}")
        return _encoded("crashed", cause_of(error))


def _encoded(kind: str, value: object) -> bytes:
    return json.dumps([kind, value]).encode()
