"""`setup` without `--apply`: a client's configuration to merge by hand, and the jobs that keep a memory fresh."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import tomlkit
from tzlocal import get_localzone_name

from indexer.errors import QmdError
from qmd.clients import CLIENTS, openclaw
from qmd.clients.base import Client, Edit, Item, OwnFile, Setting
from qmd.config.layouts import LAYOUTS
from qmd.config.location import find_workspace
from qmd.index.opened import Index
from qmd.setup.launch import command_path, launch_of, model_variables
from qmd.texts import text

_JOBS = {name: layout.jobs for name, layout in LAYOUTS.items() if layout.jobs}
TARGETS = (*CLIENTS, "agents-md", *_JOBS)


def instructions(
    index: Index, target: str, *, legacy: bool, zone: str | None, model: str | None, hooks: bool = False
) -> tuple[str, Any]:
    """Where to put the target's configuration, and that configuration: text, or a value to print as JSON."""
    if target not in TARGETS:
        raise QmdError(f"unknown target '{target}'; choose {', '.join(TARGETS[:-1])} or {TARGETS[-1]}")
    if hooks and (legacy or target not in CLIENTS):
        raise QmdError(f"--hooks is for {', '.join(CLIENTS)}, and not with --legacy")
    if target == "agents-md":
        return "add these rules to your AGENTS.md", text("agents-rules.md").rstrip()
    if target in _JOBS:
        return (
            "Give each job to OpenClaw's cron tool (`cron.add`). Another scheduler needs only `expr` and `message`.",
            _jobs(index, target, zone, model),
        )
    if legacy and target == openclaw.CLIENT.name:
        return _legacy_openclaw(index)
    return _hooks(index, CLIENTS[target]) if hooks else _tools(index, CLIENTS[target])


def _tools(index: Index, client: Client) -> tuple[str, Any]:
    """The configuration of a server for the workspace that the caller stands in."""
    workspace = _served_workspace(index)
    launch = launch_of(index, **({"QMD_WORKSPACE": str(workspace)} if workspace else {}))
    edits = client.tools(index.environment, launch)
    return _as_one(index, client, edits, [client.merging])


def _hooks(index: Index, client: Client) -> tuple[str, Any]:
    """The configuration of the hooks. They name no workspace, so that they serve every project."""
    edits = client.hooks(index.environment, launch_of(index, QMD_CLIENT=client.name))
    return _as_one(index, client, edits, ["Run `qmd pull` once.", client.advice, *_what_hooks_find(index, client)])


def _as_one(index: Index, client: Client, edits: list[Edit], notes: list[str]) -> tuple[str, Any]:
    """The edits of the first file as one piece of configuration, with the notes on merging it."""
    first = edits[0]
    verb = "Save this as" if isinstance(first, OwnFile) else "Merge this into"
    where = (
        f"{verb} {index.environment.abbreviated(first.file)}, or have it all done by `qmd setup {client.name} --apply`."
    )
    lines = [where, *filter(None, notes)]
    if isinstance(first, OwnFile):
        return "\n".join(lines), first.text
    settings = _merged(edit for edit in edits if edit.file == first.file)
    if first.file.suffix == ".toml":
        return "\n".join(f"# {line}" for line in lines), tomlkit.dumps(settings).rstrip()
    return "\n".join(lines), settings


def _merged(edits: Iterable[Edit]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for edit in edits:
        assert isinstance(edit, Setting | Item)
        parent = settings
        for key in edit.keys[:-1]:
            parent = parent.setdefault(key, {})
        name = edit.keys[-1]
        parent[name] = [*parent.get(name, []), edit.value] if isinstance(edit, Item) else edit.value
    return settings


def _what_hooks_find(index: Index, client: Client) -> list[str]:
    memories = []
    if index.has_a_memory():
        memories.append(str(_served_workspace(index) or f"the collections of {index.location.config}"))
    for name, each in index.found.collections.items():
        if name.startswith(f"{client.name}-memory@"):
            memories.append(f"{client.title}'s own memory, {each.collection.root}")
    if not memories:
        return ["This folder has no notes yet; `qmd init --layout daily` starts them."]
    lines = [f"In this project the hooks recall from {', and from '.join(memories)}"]
    here = find_workspace(index.environment)
    if here and index.declared.of_notes and not index.covers(here):
        lines.append(f"The memory in {here} is in no collection; run `qmd init` there, or the hooks will miss it.")
    return lines


def _served_workspace(index: Index) -> Path | None:
    if index.location.project:
        return index.location.project
    here = find_workspace(index.environment)
    if here and (not index.declared.of_notes or index.covers(here)):
        return here
    return None


def _legacy_openclaw(index: Index) -> tuple[str, Any]:
    """The older back end's settings. Their variables reach all of OpenClaw, so they name only the models."""
    environment = index.environment
    variables = {"QMD_DEADLINE": "3", **model_variables(index)}
    if environment.get("QMD_MODEL_DIR") or environment.get("XDG_CACHE_HOME"):
        variables["QMD_MODEL_DIR"] = str(environment.model_folder)
    backend = {"backend": "qmd", "qmd": {"command": command_path(), "searchMode": "query"}}
    file = openclaw.CLIENT.config_file(environment)
    steps = f"Run `qmd pull` once, merge this into {file}, and restart the gateway. The deadline fits its limit of 4 s."
    return steps, {"memory": backend, "env": {"vars": variables}}


def _local_zone_name(index: Index) -> str:
    named = index.environment.get("TZ").lstrip(":")
    return named.rpartition("zoneinfo/")[2] or get_localzone_name() or ""


def _jobs(index: Index, target: str, zone: str | None, model: str | None) -> list[dict[str, Any]]:
    zone = zone or _local_zone_name(index)
    try:
        ZoneInfo(zone)
    except (KeyError, ValueError, OSError):
        raise QmdError(f"'{zone}' is not the name of a time zone; pass one, as in --tz Asia/Shanghai") from None
    command = launch_of(index, TZ=zone).in_a_shell()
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
