"""The configuration that each client needs, and the jobs that keep a memory fresh."""

import json
import os
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from tzlocal import get_localzone_name

from indexer.errors import QmdError
from qmd.config.layouts import LAYOUTS
from qmd.config.location import find_workspace
from qmd.index.opened import Index
from qmd.texts import text

PLUGIN_ID = "qmd-memory"
_MCP_CLIENTS = ("claude", "codex", "cursor")
_INHERITED = ("QMD_MODEL_DIR", "QMD_CONFIG_DIR", "INDEX_PATH")
_MCP_DEADLINE = "20"  # these clients allow a tool a minute or more
_JOBS = {name: layout.jobs for name, layout in LAYOUTS.items() if layout.jobs}


def command_path() -> str:
    """This `qmd`, not whichever a client's PATH holds first."""
    if os.path.basename(sys.argv[0]) in ("qmd", "qmd.exe"):
        return os.path.abspath(sys.argv[0])
    found = shutil.which("qmd", path=sysconfig.get_path("scripts"))
    if found:
        return found
    raise QmdError("cannot tell where the qmd command is installed; run `qmd setup` through that command")


def instructions(index: Index, target: str, *, legacy: bool, zone: str | None, model: str | None) -> tuple[str, Any]:
    """Where it goes, and what: text, or a value to print as JSON."""
    if target == "agents-md":
        return "add these rules to your AGENTS.md", text("agents-rules.md").rstrip()
    if target in _JOBS:
        return (
            "Give each job to OpenClaw's cron tool (`cron.add`). Another scheduler needs only `expr` and `message`.",
            _jobs(index, target, zone, model),
        )
    if target == "openclaw":
        return _openclaw(legacy)
    if target not in _MCP_CLIENTS:
        *others, last = "openclaw", *_MCP_CLIENTS, "agents-md", *_JOBS
        raise QmdError(f"unknown target '{target}'; choose {', '.join(others)} or {last}")
    server = _mcp_server(index)
    if target == "codex":
        variables = ", ".join(
            f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in server["env"].items()
        )
        fields = [f"{name} = {json.dumps(server[name], ensure_ascii=False)}" for name in ("command", "args")]
        return "# Add this to ~/.codex/config.toml", "\n".join(
            ["[mcp_servers.qmd]", *fields, f"env = {{ {variables} }}"]
        )
    places = {
        "claude": ".mcp.json in your project (Claude Code), or claude_desktop_config.json (Claude Desktop)",
        "cursor": "~/.cursor/mcp.json, or .cursor/mcp.json in your project",
    }
    return f'Merge this into {places[target]}. Add "--write" to the arguments to let the agent save memory.', {
        "mcpServers": {"qmd": server}
    }


def _mcp_server(index: Index) -> dict[str, Any]:
    environment = index.environment
    variables = {"QMD_DEADLINE": _MCP_DEADLINE}
    for name in _INHERITED:
        if environment.get(name):
            variables[name] = str(environment.path(environment.get(name)))
    workspace = _served_workspace(index)
    if workspace:
        variables["QMD_WORKSPACE"] = str(workspace)
    chosen_index = ["--index", index.name] if index.name else []
    return {"command": command_path(), "args": [*chosen_index, "mcp", "--format", "text"], "env": variables}


def _served_workspace(index: Index) -> Path | None:
    if index.location.project:
        return index.location.project
    here = find_workspace(index.environment)
    if here and (not index.collections or index.covers(here)):
        return here
    return None


def _openclaw(legacy: bool) -> tuple[str, Any]:
    where = "Run `qmd pull` once, merge this into ~/.openclaw/openclaw.json, and restart the gateway."
    if legacy:
        backend = {"backend": "qmd", "qmd": {"command": command_path(), "searchMode": "query"}}
        return f"{where} The deadline fits its limit of 4 s.", {
            "memory": backend,
            "env": {"vars": {"QMD_DEADLINE": "3", "QMD_MASK_ALL": "1"}},
        }
    plugins = {
        "load": {"paths": [str(Path(__file__).parents[1] / "openclaw_plugin")]},
        "slots": {"memory": PLUGIN_ID},
        "entries": {PLUGIN_ID: {"enabled": True, "config": {"command": command_path(), "deadlineSeconds": 10}}},
    }
    return (
        f"{where}\nThis is for OpenClaw 2026.8.1 and later; for earlier releases, use `qmd setup openclaw --legacy`.",
        {"plugins": plugins},
    )


def _local_zone_name(index: Index) -> str:
    named = index.environment.get("TZ").lstrip(":")
    return named.rpartition("zoneinfo/")[2] or get_localzone_name() or ""


def _jobs(index: Index, target: str, zone: str | None, model: str | None) -> list[dict[str, Any]]:
    zone = zone or _local_zone_name(index)
    try:
        ZoneInfo(zone)
    except (KeyError, ValueError, OSError):
        raise QmdError(f"'{zone}' is not the name of a time zone; pass one, as in --tz Asia/Shanghai") from None
    command = f"TZ={zone} {shlex.quote(command_path())}"
    jobs = []
    for job in _JOBS[target]:
        payload = {"kind": "agentTurn", "message": text(job.prompt).strip().replace("{qmd}", command)}
        if model:
            payload["model"] = model
        schedule = {"kind": "cron", "expr": job.schedule, "tz": zone}
        jobs.append({"name": job.name, "schedule": schedule, "payload": payload, "sessionTarget": "isolated"})
    return jobs
