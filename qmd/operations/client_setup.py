"""The configuration that each client needs, and the jobs that keep a memory fresh."""

import json
import os
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from tzlocal import get_localzone_name

from indexer.errors import QmdError
from qmd.config.environment import Environment
from qmd.config.layouts import LAYOUTS
from qmd.config.location import find_workspace
from qmd.index.opened import Index
from qmd.operations import openclaw_config
from qmd.texts import text

PLUGIN_ID = "qmd-memory"
_MCP_CLIENTS = ("claude", "codex", "cursor")
_INDEX_PLACES = ("QMD_WORKSPACE", "QMD_CONFIG_DIR", "INDEX_PATH")
_PLACES = (*_INDEX_PLACES, "QMD_MODEL_DIR", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME")
_SETTINGS = ("QMD_AUTO_EMBED", "QMD_DAEMON", "QMD_FORCE_CPU", "QMD_TRACK_ACCESS", "QMD_TRUST_LOCAL_CONFIG", "TZ")
_MCP_DEADLINE = "20"  # these clients allow a tool a minute or more
_HOOK_TIMEOUT = 10
_IS_WINDOWS = os.name == "nt"
_HOOK_PLACES = {
    "claude": "~/.claude/settings.json, or .claude/settings.local.json for one project",
    "codex": "~/.codex/hooks.json. Codex runs the hooks once you have trusted them",
}
_JOBS = {name: layout.jobs for name, layout in LAYOUTS.items() if layout.jobs}


def command_path() -> str:
    """This `qmd`, not whichever a client's PATH holds first."""
    if os.path.basename(sys.argv[0]) in ("qmd", "qmd.exe"):
        return os.path.abspath(sys.argv[0])
    found = shutil.which("qmd", path=sysconfig.get_path("scripts"))
    if found:
        return found
    raise QmdError("cannot tell where the qmd command is installed; run `qmd setup` through that command")


def instructions(
    index: Index, target: str, *, legacy: bool, zone: str | None, model: str | None, hooks: bool = False
) -> tuple[str, Any]:
    """Where it goes, and what: text, or a value to print as JSON."""
    if hooks and (legacy or target not in (*_HOOK_PLACES, "openclaw")):
        raise QmdError("--hooks is for claude, codex, and openclaw from 2026.8.1")
    if hooks and target in _HOOK_PLACES:
        return _hooks(index, target)
    if target == "agents-md":
        return "add these rules to your AGENTS.md", text("agents-rules.md").rstrip()
    if target in _JOBS:
        return (
            "Give each job to OpenClaw's cron tool (`cron.add`). Another scheduler needs only `expr` and `message`.",
            _jobs(index, target, zone, model),
        )
    if target == "openclaw":
        return _legacy_openclaw(index) if legacy else _openclaw(index, auto_recall=hooks)
    if target not in _MCP_CLIENTS:
        *others, last = "openclaw", *_MCP_CLIENTS, "agents-md", *_JOBS
        raise QmdError(f"unknown target '{target}'; choose {', '.join(others)} or {last}")
    server = _mcp_server(index, target)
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


def _carried_variables(index: Index) -> dict[str, str]:
    """What makes a `qmd` that a client starts act as this one. Clients pass on few of the shell's variables."""
    environment = index.environment
    variables = {name: str(environment.path(environment.get(name))) for name in _PLACES if environment.get(name)}
    if _has_another_home(environment):
        variables["HOME"] = str(environment.home)
    variables |= _model_variables(index)
    return variables | {name: environment.get(name) for name in _SETTINGS if environment.get(name)}


def _has_another_home(environment: Environment) -> bool:
    try:
        import pwd

        return environment.home != Path(pwd.getpwuid(os.getuid()).pw_dir)
    except (ImportError, KeyError):  # Windows, or an account that the system does not list
        return bool(environment.get("HOME"))


def _model_variables(index: Index) -> dict[str, str]:
    """A model's folder may have been named by a relative path."""
    sources = {f"QMD_{model.spec.role.upper()}_MODEL": model.spec.source for model in index.models.both}
    return {name: source for name, source in sources.items() if index.environment.get(name)}


def _index_arguments(index: Index) -> list[str]:
    return ["--index", index.location.name] if index.name else []


def _shell_command(index: Index, **own: str) -> str:
    """On Windows, for PowerShell: Codex and OpenClaw run commands in it, and Claude Code does if a hook asks."""
    variables = _carried_variables(index) | own
    words = [command_path(), *_index_arguments(index)]
    if _IS_WINDOWS:
        assignments = [f"$env:{name}={_powershell_quote(value)};" for name, value in variables.items()]
        return " ".join([*assignments, "&", *map(_powershell_quote, words)])
    assignments = [f"{name}={shlex.quote(value)}" for name, value in variables.items()]
    return " ".join([*assignments, shlex.join(words)])


def _powershell_quote(word: str) -> str:
    """A curly quote ends a string there too."""
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"


def _hooks(index: Index, client: str) -> tuple[str, Any]:
    """They name no workspace, so that one set of them serves every project."""
    events = {}
    for event, action in (("SessionStart", "start"), ("UserPromptSubmit", "prompt")):
        hook = {"type": "command", "command": f"{_shell_command(index)} hook {action}", "timeout": _HOOK_TIMEOUT}
        if _IS_WINDOWS and client == "claude":
            hook["shell"] = "powershell"
        events[event] = [{"hooks": [hook]}]
    steps = [f"Run `qmd pull` once, and merge this into {_HOOK_PLACES[client]}.", *_what_hooks_find(index, client)]
    return "\n".join(steps), {"hooks": events}


def _what_hooks_find(index: Index, client: str) -> list[str]:
    memories = []
    if index.has_a_memory():
        memories.append(str(_served_workspace(index) or f"the collections of {index.location.config}"))
    own_memory = index.claude_codes_memory() if client == "claude" else None
    if own_memory:
        memories.append(f"Claude Code's own memory, {own_memory}")
    if not memories:
        return ["This folder has no memory yet; `qmd init --layout daily` starts one."]
    lines = [f"In this project the hooks recall from {', and then from '.join(memories)}"]
    here = find_workspace(index.environment)
    if here and index.note_collections and not index.covers(here):
        lines.append(f"The memory in {here} is in no collection; run `qmd init` there, or the hooks will miss it.")
    return lines


def _mcp_server(index: Index, client: str) -> dict[str, Any]:
    variables = {"QMD_DEADLINE": _MCP_DEADLINE, **_carried_variables(index)}
    workspace = _served_workspace(index)
    if client == "claude" and not workspace and not index.note_collections:
        workspace = index.claude_codes_memory()
    if workspace:
        variables["QMD_WORKSPACE"] = str(workspace)
    return {"command": command_path(), "args": [*_index_arguments(index), "mcp", "--format", "text"], "env": variables}


def _served_workspace(index: Index) -> Path | None:
    if index.location.project:
        return index.location.project
    here = find_workspace(index.environment)
    if here and (not index.note_collections or index.covers(here)):
        return here
    return None


def _openclaw_steps(index: Index) -> str:
    file = openclaw_config.config_file(index.environment)
    return f"Run `qmd pull` once, merge this into {file}, and restart the gateway."


def _legacy_openclaw(index: Index) -> tuple[str, Any]:
    """These variables reach all of OpenClaw, which also sets the XDG ones itself, so only the models are named."""
    environment = index.environment
    variables = {"QMD_DEADLINE": "3", **_model_variables(index)}
    if environment.get("QMD_MODEL_DIR") or environment.get("XDG_CACHE_HOME"):
        variables["QMD_MODEL_DIR"] = str(environment.model_folder)
    backend = {"backend": "qmd", "qmd": {"command": command_path(), "searchMode": "query"}}
    steps = f"{_openclaw_steps(index)} The deadline fits its limit of 4 s."
    return steps, {"memory": backend, "env": {"vars": variables}}


def _openclaw(index: Index, *, auto_recall: bool) -> tuple[str, Any]:
    config: dict[str, Any] = {"command": command_path(), "deadlineSeconds": 10}
    # The plugin gives each workspace an index of its own.
    variables = {name: value for name, value in _carried_variables(index).items() if name not in _INDEX_PLACES}
    if variables:
        config["env"] = variables
    file = openclaw_config.config_file(index.environment)
    dreaming = openclaw_config.dreaming(file) if file.exists() else None
    if dreaming is not None:
        config["dreaming"] = dreaming
    entry: dict[str, Any] = {"enabled": True, "config": config}
    if auto_recall:
        config["autoRecall"] = True
        entry["hooks"] = {"allowConversationAccess": True}
    plugins = {
        "load": {"paths": [str(Path(__file__).parents[1] / "openclaw_plugin")]},
        "slots": {"memory": PLUGIN_ID},
        "entries": {PLUGIN_ID: entry},
    }
    steps = [
        _openclaw_steps(index),
        "This is for OpenClaw 2026.8.1 and later; for earlier releases, use `qmd setup openclaw --legacy`.",
    ]
    return "\n".join(steps), {"plugins": plugins}


def _local_zone_name(index: Index) -> str:
    named = index.environment.get("TZ").lstrip(":")
    return named.rpartition("zoneinfo/")[2] or get_localzone_name() or ""


def _jobs(index: Index, target: str, zone: str | None, model: str | None) -> list[dict[str, Any]]:
    zone = zone or _local_zone_name(index)
    try:
        ZoneInfo(zone)
    except (KeyError, ValueError, OSError):
        raise QmdError(f"'{zone}' is not the name of a time zone; pass one, as in --tz Asia/Shanghai") from None
    command = _shell_command(index, TZ=zone)
    jobs = []
    for job in _JOBS[target]:
        prompt = text(job.prompt) + text("job-ending.md")
        payload = {"kind": "agentTurn", "message": prompt.strip().replace("{qmd}", command)}
        if model:
            payload["model"] = model
        schedule = {"kind": "cron", "expr": job.schedule, "tz": zone}
        # Without `delivery`, OpenClaw posts the reply of an isolated job to the user's chat.
        running = {"sessionTarget": "isolated", "delivery": {"mode": "none"}}
        jobs.append({"name": job.name, "schedule": schedule, "payload": payload, **running})
    return jobs
