"""Walks the public surface in a workspace full of secrets. A new command fails until it is walked. Verbs are found."""

import inspect
import json
import re
import shlex

import pytest
from mcp import MCPError

import qmd
from tests.mcp_clients import serving, talk
from tests.released import commands, replies
from tests.transcript_lines import append, as_jsonl, claude

CORE = "4vT9xq"
"""Each note has a secret of its own, and all of them hold this."""
NOTES = {
    **{path: text for path, text in replies.NOTES.items() if path != "long.md"},
    "long.md": "# Long kiln\n\n- Wedged the clay\n",
    "memory/2026-12-23.md": "# Today\n\n## 09:00 Kiln\n\n- Blocked on the kiln\n  - [ ] Call about the kiln\n",
    "memory/2026-12-20.md": "---\nstatus: SECRET\n---\n- The kiln fires at 980 degrees now\n",
    "memory/broken.md": "---\nkey: [SECRET\n---\nkiln\n",
    "state/ACTIVE.md": "## Current Instruction\n**User said:** fire the kiln\n",
    "state/HOLD.md": "- [2026-12-01 09:00 | session] kiln item\n",
    "state/DECISIONS.md": "- Use the kiln\n",
    "40-EVOLUTION-LOG/pending/old.md": "# Kiln proposal\n\nKeep it warm\n",
}
MORE_COMMANDS = """
search kiln --csv
search kiln --md
search kiln --xml --passages
search kiln --files
search kiln --where status=none
vector-search kiln
deep-search kiln
memory_search "what is still open?"
memory_search "what did I do yesterday?"
memory_search kiln --layer raw
memory_search kiln --budget 30
memory_get MEMORY.md#Nowhere
memory_get memory/2026-12-23.md#Nowhere
memory_get talk.jsonl#L1
memory correct MEMORY.md#L1 new --was nowhere
memory forget MEMORY.md#L2 --was kiln
memory reflect short
get MEMORY.md:1:2
get talk.jsonl
multi-get **/*.md -l 3
multi-get *.md --xml
ls workspace
eval . -p keyword --html ../eval.html
hook start {}
hook end {}
conversations exclude
conversations include
hook prompt '{"prompt": "At how many degrees does the kiln fire?"}'
collection add ../home --name spare
collection update-cmd spare "echo password: Kp4vT9xq2Lm7"
collection show spare
context add / "password: Kp4vT9xq2Lm7"
context list
status
trust
update
embed
collection exclude spare
collection include spare
collection rename spare extra
collection remove extra
context rm /
context remove /
memory vault import --yes
memory vault list --yes
memory vault remove nas --yes
skill show
skill install
cleanup
doctor
pull
init
"""
NOT_WALKED = {"mcp", "daemon", "setup", "memory vault set", "memory vault get"}
"""The servers have tests of their own, `daemon` and `setup` read no note, and the vault's job is to show a secret."""
ARGUMENTS = {
    "citation": "MEMORY.md#L1",
    "was": "900",
    "cycle": "deep",
    "branch": "tech",
    "pattern": "**/*.md",
    "source": "long.md",
    "target": "TODO.md",
    "html": "../report.html",
    **dict.fromkeys(["file", "path", "reference"], "MEMORY.md"),
}
"""Any other that is required is "kiln"."""

pytestmark = pytest.mark.models


def with_secret(text, secret):
    """Each line repeats it, and only the last has a label."""
    lines = re.sub(r"(?m)^(?!---|\|---|key:|status:|date:)(.+?)( \|)?$", rf"\1 {secret}\2", text)
    return f"{lines.replace('SECRET', secret)}\n## Accounts\n\nNAS password: {secret}\n"


@pytest.fixture
def planted(box):
    replies.fill(box)
    box.write("30-VAULT.md", f"- nas: Kp{CORE}0Lm7\n")
    box.index({path: with_secret(text, f"Kp{CORE}{place}Lm7") for place, (path, text) in enumerate(NOTES.items())})
    turns = [claude("user", f"I fired the kiln with Zz{CORE}88"), claude("user", f"The password is Zz{CORE}88")]
    box.ok("collection", "add", append(box.base / "past/talk.jsonl", as_jsonl(*turns)).parent, "--transcripts")
    box.ok("embed")
    assert CORE in box.ok("search", "kiln", "--reveal").out
    return box


def leaks(shown):
    """`shown` maps what was asked to its reply."""
    assert sum("•" in reply for reply in shown.values()) > len(shown) / 5
    lines = ((asked, line) for asked, reply in shown.items() for line in re.split(r"\n|\\n", reply))
    return {asked: line for asked, line in lines if CORE.lower() in line.lower()}


def test_commands(planted):
    lines = [*map(shlex.join, replies.calls()), *MORE_COMMANDS.strip().split("\n")]
    walked = [line for line in lines if line.split()[0] not in NOT_WALKED]
    public = {line.split(" needs")[0].removeprefix("qmd ") for line in commands.describe(planted) if " needs:" in line}
    assert {name for name in public if not any(f"{line} ".startswith(f"{name} ") for line in walked)} == NOT_WALKED
    shown = {}
    for line in walked:
        for flags in ([], ["--json"]):
            shown[" ".join([line, *flags])] = "".join(planted.call(*shlex.split(line), *flags)[1:])
    shown |= {name: (planted.base / name).read_text(encoding="utf-8") for name in ("report.html", "eval.html")}
    assert leaks(shown) == {}


@pytest.mark.parametrize("reply_format", ["text", "json"])
def test_tools_and_routes(planted, reply_format):
    shown = {}

    async def conversation(client):
        shown["instructions"] = client.instructions
        for tool in (await client.list_tools()).tools:
            required = tool.input_schema.get("required") or ["query"]
            arguments = {name: ARGUMENTS.get(name, "kiln") for name in required}
            shown[tool.name] = (await client.call_tool(tool.name, {**arguments, "reveal": True})).model_dump_json()
        shown["resource"] = (await client.read_resource("qmd://workspace/MEMORY.md")).model_dump_json()
        with pytest.raises(MCPError, match="not found"):
            await client.read_resource("qmd://workspace/30-VAULT.md")

    planted.ok("context", "add", "/", f"password: Kp{CORE}2Lm7")
    with serving(planted, "--write", "--format", reply_format) as (port, request):
        talk(planted, conversation, url=f"http://127.0.0.1:{port}/mcp")
        for route in ("/query", "/search"):
            body = {"searches": [{"type": "lex", "query": "kiln"}], "reveal": True}
            shown[route] = json.dumps(json.loads(request("POST", route, body)[1]), ensure_ascii=False)
    assert leaks(shown) == {}


def test_python(planted):
    methods = [each for name, each in vars(qmd.Memory).items() if not name.startswith("_")]
    verbs = filter(inspect.isfunction, (getattr(qmd.memory, name) for name in qmd.memory.__all__))
    shown = {}
    for function in [*methods, *verbs]:
        parameters = list(inspect.signature(function).parameters.values())[1:]
        arguments = {each.name: ARGUMENTS.get(each.name, "kiln") for each in parameters if each.default is each.empty}
        try:
            reply = function(planted.memory, **arguments)
            shown[function.__name__] = repr([reply, getattr(reply, "warnings", "")])
        except qmd.QmdError as error:
            shown[function.__name__] = str(error)
    assert leaks(shown) == {}
