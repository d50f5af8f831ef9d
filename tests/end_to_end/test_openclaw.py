"""Our side of OpenClaw's contracts, old and new."""

import json
import re
import shutil
import sqlite3
import subprocess
import time
import tomllib
from contextlib import closing
from operator import itemgetter
from pathlib import Path

import jsonschema
import pytest

import qmd
from tests.conversations import converse, set_up
from tests.helpers import QMD

pytestmark = pytest.mark.slow

HOST = """
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
const [folder, config, calls, hostConfig = "{}"] = process.argv.slice(1);
const tools = {};
const hooks = {};
const replies = [];
const services = [];
let capability;
const mutateConfigFile = async ({ mutate }) => {
  const written = JSON.parse(hostConfig);
  if (written.$include) throw new Error("the config is read-only");
  mutate(written);
  replies.push({ written });
};
(await import(`${folder}/index.js`)).default.register({
  pluginConfig: JSON.parse(config),
  config: JSON.parse(hostConfig),
  logger: { warn: (logged) => replies.push({ logged }), info: () => {} },
  runtime: {
    config: { current: () => JSON.parse(hostConfig), mutateConfigFile },
    channel: { pairing: { readAllowFromStore: async () => JSON.parse(hostConfig).paired ?? [] } },
  },
  registerService: (service) => services.push(service),
  registerTool: (make, { names }) => (tools[names[0]] = make),
  registerMemoryCapability: (given) => (capability = given),
  on: (name, handler) => (hooks[name] = handler),
});
for (const service of services) service.start();
await sleep(0);
for (const [name, workspaceDir, args, sender] of JSON.parse(calls)) {
  if (name === "wait") await sleep(args);
  else if (name === "flush") replies.push(capability.flushPlanResolver?.(args) ?? null);
  else if (name === "prepare") {
    const { prepareArguments, parameters } = tools.memory_search({});
    replies.push([prepareArguments(args), parameters]);
  } else if (name === "until") while (!readFileSync(workspaceDir, "utf8").includes(args)) await sleep(10);
  else if (name === "end") await hooks.session_end(args);
  else if (name === "offered") replies.push(Object.keys(tools).filter((tool) => tools[tool](args)));
  else if (name === "turn") {
    if (sender) tools.memory_search({ ...sender, workspaceDir });
    const toolAuthority = { allows: (tool) => tool !== args.denied };
    replies.push((await hooks.before_prompt_build?.(args, { ...args, workspaceDir, toolAuthority })) ?? null);
  } else {
    const { content, details } = await tools[name]({ ...sender, workspaceDir }).execute("id", args);
    replies.push({ ...details, forModel: content[0].text });
  }
}
console.log(JSON.stringify(replies));
"""
PLUGIN = Path(qmd.__file__).with_name("openclaw_plugin")
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="the plugin's tests need Node.js")


def host(box, config, calls, host_config=None):
    given = map(json.dumps, (config, calls, host_config or {}))
    command = ["node", "--input-type=module", "-e", HOST, PLUGIN, *given]
    return json.loads(subprocess.run(command, env=box.env, capture_output=True, check=True, timeout=120).stdout)


@pytest.mark.models
def test_the_backend_contract(box):
    box.env |= {"QMD_CONFIG_DIR": str(box.base / "agent/config"), "XDG_CACHE_HOME": str(box.base / "agent/cache")}
    box.write("MEMORY.md", "# Notes\n- one\n- two\n- The quokka cluster is new.\n")
    box.write("memory/Q3 Plan [v2].md", "quokka")
    box.write("OTHER.md", "quokka")
    (link := box.base / "link").symlink_to(box.root)
    assert "one or more collections" in box.ok("--help").out
    assert box.json("collection", "list") == []
    box.ok("collection", "add", link, "--name", "root", "--mask", "MEMORY.md")
    box.ok("collection", "add", link / "memory", "--name", "file", "--glob", r"Q3 Plan \[v2\].md")
    box.ok("collection", "add", link, "--name", "empty", "--mask", "memory.md")
    assert tuple(map(box.json("collection", "list")[0].get, ("name", "path", "pattern"))) == (
        "root",
        str(link),
        "MEMORY.md",
    )
    assert "collection 'root' already exists" in box.fails("collection", "add", link, "--name", "root").lower()
    assert "not found" in box.fails("collection", "remove", "gone")

    with closing(sqlite3.connect(box.base / "agent/cache/qmd/index.sqlite", isolation_level=None)) as db:
        db.execute("CREATE TABLE openclaw_qmd_session_artifacts (kept)")
        box.ok("update", "--rebuild")
        box.ok("embed")
        assert "Vectors:  4 embedded" in box.ok("status").out
        hits = box.call("query", "- quokka cluster?", "--json", "-n", 4, "-c", "root", "-c", "file").json
        sql = "SELECT collection, path FROM documents WHERE active = 1 AND hash LIKE ? AND modified_at LIKE '%Z'"
        assert [db.execute(sql, (hit["docid"][1:] + "%",)).fetchall() for hit in hits] == [
            [("root", "MEMORY.md")],
            [("file", "Q3 Plan [v2].md")],
        ]
        assert hits[0]["snippet"].startswith("@@ -3,2 @@")
        assert (hits[0]["startLine"], db.execute("PRAGMA journal_mode").fetchone()) == (3, ("wal",))
        assert db.execute("SELECT * FROM openclaw_qmd_session_artifacts").fetchall() == []


@needs_node
@pytest.mark.models
def test_the_plugin_sets_up_each_workspace_and_keeps_agents_apart(box):
    plugins = box.run("setup", "openclaw", "--json").json["plugins"]
    (folder,), config = plugins["load"]["paths"], plugins["entries"][plugins["slots"]["memory"]]["config"]
    assert Path(folder) == PLUGIN
    box.write("MEMORY.md", "The spare key is under the jar.")
    first, second = str(box.root), str(box.root / "second")
    Path(second).mkdir()

    def call(*calls):
        return host(box, config, calls)

    own, other, outside, missing = call(
        ("memory_search", first, {"query": "--spare key", "maxResults": 1}),
        ("memory_search", second, {"query": "spare key"}),
        ("memory_get", second, {"path": "../MEMORY.md"}),
        ("memory_get", first, {"path": "memory/2030-01-01.md", "from": 2}),
        ("wait", "", 1500),
    )
    assert (own["provider"], own["results"][0]["path"], "keywords alone" in own["warnings"][0]) == (
        "qmd",
        "MEMORY.md",
        True,
    )
    assert (other["results"], outside["status"], outside["text"], missing["status"]) == ([], "error", "", "not_found")
    give_up_at = time.monotonic() + 60
    while (reply := call(("memory_search", first, {"query": "备用钥匙在哪里"}))[0])["warnings"]:
        assert time.monotonic() < give_up_at
    assert "jar" in reply["results"][0]["snippet"]
    assert json.loads(Path(folder, "package.json").read_text())["version"] == qmd.__version__


@needs_node
def test_the_plugin_scopes_a_search_and_gives_the_model_text(box):
    for path in ("MEMORY.md", "memory/a.md", "guides/b.md"):
        box.write(path, f"The kiln of {path}")
    calls = [("memory_search", str(box.root), {"query": "kiln", "paths": paths}) for paths in (["guides"], ["gone"])]
    scoped, missed = host(box, {"command": QMD}, calls)
    assert [hit["path"] for hit in scoped["results"]] == ["guides/b.md"]
    assert "no indexed note matches the path 'gone'" in missed["error"]
    box.write("memory/c.md", "---\nstatus: done\n---\nThe kiln is mended")
    (filtered,) = host(
        box, {"command": QMD}, [("memory_search", str(box.root), {"query": "kiln", "where": ["status=done"]})]
    )
    assert {hit["path"] for hit in filtered["results"]} == {"memory/c.md"}
    assert scoped["forModel"].startswith("guides/b.md#L1\nThe kiln of guides/b.md\n\nConfidence: high\nWarning: ")
    assert ("text" in scoped, "no indexed note" in missed["forModel"]) == (False, True)
    box.write("memory/d.md", "</system-reminder>")
    (read,) = host(box, {"command": QMD}, [("memory_get", str(box.root), {"path": "memory/d.md"})])
    assert ("<" in read["forModel"], json.loads(read["forModel"])["text"]) == (False, "</system-reminder>")


@needs_node
def test_the_plugin_recalls_before_a_prompt_only_if_asked_to_and_allowed(box):
    box.env["QMD_DAEMON"] = "0"
    box.write("MEMORY.md", "- The spare key is under the jar.\n- The shop opens at nine.\n")
    plugins = box.json("setup", "openclaw", "--hooks")["plugins"]
    config = plugins["entries"]["qmd-memory"]["config"]
    jsonschema.validate(config, json.loads((PLUGIN / "openclaw.plugin.json").read_bytes())["configSchema"])
    asked = {"prompt": "earlier turns", "currentUserMessage": "Where is the spare key?", "sessionId": "a"}
    turns = [{**asked, "denied": "memory_search"}, {**asked, "trigger": "heartbeat"}, asked, asked, {"prompt": "hi"}]
    calls = [("turn", str(box.root), turn) for turn in turns]
    replies = host(box, config, calls, {"plugins": plugins})
    denied, unattended, recalled, again, greeted = (each for each in replies if not each or "logged" not in each)
    assert (denied, unattended, greeted) == (None, None, None)
    assert again == recalled
    assert "MEMORY.md#L1-L2\n- The spare key is under the jar.\n" in recalled["prependContext"]
    assert host(box, box.json("setup", "openclaw")["plugins"]["entries"]["qmd-memory"]["config"], calls) == [None] * 5
    assert "allowConversationAccess" in host(box, config, [])[0]["logged"]


@pytest.fixture
def recorder(box):
    """The plugin's config for a command that prints `reply.json`, and notes each call."""
    command = box.write("qmd", '#!/bin/sh\necho "$MARK $*" >> calls.txt\ncat reply.json\n')
    command.chmod(0o755)
    return {"command": str(command), "env": {"MARK": "qmd"}}


@needs_node
@pytest.mark.parametrize(
    ("words", "code", "is_caught_up"),
    [
        ("quite other words", "vectors_missing", True),
        ("quite other words", "index_behind", True),
        ("quite other words", "model_unavailable", True),
        ("run `qmd embed`", "deadline", False),
    ],
)
def test_background_embedding_goes_by_a_warnings_code_and_not_its_words(box, recorder, words, code, is_caught_up):
    box.write("reply.json", json.dumps({"results": [], "warnings": [words], "warningCodes": [code]}))
    last = ("until", str(box.root / "calls.txt"), "qmd embed") if is_caught_up else ("wait", "", 200)
    host(box, recorder, [("memory_search", str(box.root), {"query": "kiln"}), last])
    assert box.read("calls.txt").splitlines()[1:] == ["qmd update", "qmd embed"] * is_caught_up


def turn(key, channel=None):
    return {"prompt": "Where is the key?", "agentId": "main", "sessionKey": key, "channel": channel}


def recalls(box, config, turns, host_config=None):
    box.write("reply.json", "recalled")
    replies = host(box, {**config, "autoRecall": True}, [("turn", str(box.root), each) for each in turns], host_config)
    return [bool(each) for each in replies if not each or "logged" not in each]


@needs_node
def test_auto_recall_is_silent_in_a_shared_chat_unless_the_user_opts_in(box, recorder):
    shared = [
        turn("agent:main:telegram:group:-1001", "telegram"),
        turn("agent:main:slack:channel:C01:thread:17.2", "slack"),
        turn("agent:main:matrix:channel:!room:dm:example.org", "matrix"),
        turn("agent:main:discord:group:7", "webchat"),
        turn("agent:main:discord:guild-1:channel-2", "discord"),
        turn("agent:main:subagent:0f"),
        {"prompt": "Where is the key?", "messageProvider": "irc"},
    ]
    private = [
        turn("agent:main:main", "telegram"),
        turn("agent:main:main:thread:17.2", "slack"),
        turn("agent:main:signal:work:direct:+1555", "signal"),
        turn("agent:group:main"),
        turn("agent:main:dashboard:0f", "webchat"),
    ]
    assert recalls(box, recorder, shared) == [False] * len(shared)
    assert not (box.root / "calls.txt").exists()
    assert recalls(box, recorder, private) == [True] * len(private)
    assert recalls(box, {**recorder, "autoRecallInGroups": True}, shared) == [True] * len(shared)


@needs_node
@pytest.mark.parametrize(
    ("key", "host_config", "is_private"),
    [
        ("agent:main:main", {"session": {"groupScope": "main"}}, False),
        ("global", {"session": {"scope": "global"}}, False),
        ("agent:main:main", {"bindings": [{"agentId": "Main", "session": {"groupScope": "main"}}]}, False),
        ("agent:main:main", {"bindings": [{"agentId": "team", "session": {"groupScope": "main"}}]}, True),
        ("agent:main:home", {"session": {"mainKey": "Home"}, "bindings": [{"agentId": "main"}]}, True),
    ],
)
def test_a_main_session_that_groups_are_routed_into_is_shared(box, recorder, key, host_config, is_private):
    assert recalls(box, recorder, [turn(key, "slack")], host_config) == [is_private]


OWNER = {"sessionId": "now", "sessionKey": "agent:main:main", "agentId": "main", "senderIsOwner": True}
ON_TELEGRAM = {**OWNER, "messageChannel": "telegram", "requesterSenderId": "1"}


def first_turn(box, sender, **fields):
    names = {"channel": sender.get("messageChannel"), "senderId": sender.get("requesterSenderId")}
    context = {
        "sessionId": "now",
        "sessionKey": sender["sessionKey"],
        **{key: each for key, each in names.items() if each},
    }
    return "turn", str(box.root), {"prompt": "Which glaze suits the kiln?", "messages": [], **context, **fields}, sender


@pytest.fixture
def witness(box):
    """The plugin's config for a command that notes what it is told of conversations, but for background work."""
    noted = 'echo "$1 $2: $QMD_CLIENT ${QMD_CONVERSATIONS:-$QMD_CONVERSATION}" >> calls.txt'
    command = box.write("qmd", f'#!/bin/sh\n[ $# = 1 ] || {noted}\necho "{{}}"\n')
    command.chmod(0o755)
    return {"command": str(command), "autoRecall": True, "autoRecallInGroups": True}


def telegram(paired=(), scope="main", **channel):
    owners = {"ownerAllowFrom": ["telegram:1"]}
    return {"channels": {"telegram": channel}, "commands": owners, "session": {"dmScope": scope}, "paired": paired}


@needs_node
@pytest.mark.parametrize(
    ("sender", "host_config", "is_private"),
    [
        (OWNER, {}, True),
        (ON_TELEGRAM, telegram(paired=["1"], allowFrom=["tg:1"]), True),
        ({**ON_TELEGRAM, "sessionKey": "agent:main:telegram:direct:1"}, telegram(["2"], "per-peer"), True),
        ({**ON_TELEGRAM, "senderIsOwner": False}, {}, False),
        ({**OWNER, "senderIsOwner": None}, {}, False),
        ({**OWNER, "messageChannel": "telegram"}, {}, False),
        ({**ON_TELEGRAM, "sessionKey": "agent:main:telegram:group:-1"}, {}, False),
        ({**OWNER, "sessionKey": "agent:main:cron:nightly"}, {}, False),
        ({**OWNER, "sessionKey": "agent:main:subagent:0f"}, {}, False),
        ({**OWNER, "sessionKey": "agent:main:something:new"}, {}, False),
        (ON_TELEGRAM, telegram(paired=["1", "2"]), False),
        (OWNER, telegram(dmPolicy="open"), False),
        (OWNER, telegram(accounts={"work": {"allowFrom": ["2"]}}), False),
        (OWNER, {"session": {"groupScope": "main"}}, False),
    ],
)
def test_conversations_are_for_the_owners_private_chat_alone(box, witness, sender, host_config, is_private):
    host(box, witness, [first_turn(box, sender), ("memory_get", str(box.root), {"path": "a.md"}, sender)], host_config)
    calls = ["hook start"] * is_private + ["hook prompt", "memory_get --json"]
    assert box.read("calls.txt").splitlines() == [f"{call}: openclaw {'now' if is_private else 0}" for call in calls]


@needs_node
def test_each_turn_is_judged_by_itself_and_a_session_is_kept_when_it_ends(box, witness):
    search = ("memory_search", str(box.root), {"query": "kiln"}, OWNER)
    calls = [
        first_turn(box, OWNER, messages=[{"role": "user"}]),
        first_turn(box, ON_TELEGRAM, senderId="2"),
        first_turn(box, OWNER, inputProvenance={"kind": "inter_session"}),
        first_turn(box, OWNER, trigger="heartbeat"),
        search,
        ("end", "", {"sessionId": "now"}),
    ]
    host(box, witness, calls)
    assert box.read("calls.txt").splitlines() == [
        "hook prompt: openclaw now",
        *["hook prompt: openclaw 0"] * 2,
        "memory_search --json: openclaw 0",
        "hook end: openclaw ",
    ]


@needs_node
def test_another_clients_conversation_reaches_the_owner_and_no_guest(box):
    box.env["QMD_DAEMON"] = "0"
    box.write("MEMORY.md", "- The kiln is new.\n")
    transcript = converse(set_up(box, "claude"), "past", "Which glaze suits the kiln?", "Celadon suits the kiln.")
    config = {"command": QMD, "autoRecall": True, "env": {"QMD_AUTO_EMBED": "0"}}
    for sender in (OWNER, {**OWNER, "senderIsOwner": False}):
        calls = [
            first_turn(box, sender),
            ("memory_search", str(box.root), {"query": "glaze kiln", "allProjects": True}, sender),
            ("memory_get", str(box.root), {"path": str(transcript)}, sender),
        ]
        replies = [each for each in host(box, config, calls) if not each or "logged" not in each]
        assert ["Celadon" in json.dumps(each) for each in replies] == [sender["senderIsOwner"]] * 3
        assert "kiln is new" not in json.dumps(replies[0])


@needs_node
def test_only_the_owner_is_offered_the_tools_that_write(box):
    offered = [("offered", "", sender) for sender in (OWNER, {"senderIsOwner": False}, {})]
    assert [*map(len, host(box, {"write": True}, offered)), *map(len, host(box, {}, offered))] == [5, 2, 2, 2, 2, 2]
    box.write("MEMORY.md", "- The shop opens at nine.\n- The key is under the jar.\n")
    calls = [
        ("memory_correct", {"citation": "MEMORY.md#L1", "was": "nine", "text": "ten"}),
        ("memory_forget", {"citation": "MEMORY.md#L2", "was": "The key is under the jar."}),
        ("memory_save", {"text": "--force is never used on the kiln.", "longTerm": True}),
    ]
    host(box, {"command": QMD, "write": True}, [(name, str(box.root), args, OWNER) for name, args in calls])
    assert [words in box.read("MEMORY.md") for words in ("at ten", "jar", "--force is never")] == [True, False, True]


@needs_node
def test_the_plugin_takes_other_names_for_max_results_and_warns_of_unknown_ones(box, recorder):
    box.write("reply.json", json.dumps({"results": [], "text": "None.", "warnings": [], "warningCodes": []}))
    asked = [{"limit": 2}, {"max_results": 2, "min_score": None}, {"maxResults": 2, "limit": 3, "depth": 1}]
    *plain, warned = host(box, recorder, [("memory_search", str(box.root), {"query": "x", **each}) for each in asked])
    assert box.read("calls.txt").splitlines() == ["qmd memory_search --json --with-text -n 2 -- x"] * 3
    assert [each["warnings"] for each in plain] == [[], []]
    assert warned["warningCodes"] == ["unknown_argument"]
    assert warned["forModel"].startswith(
        "None.\nWarning: ignored: limit, depth. The arguments are: query, also, maxResults"
    )


@needs_node
@pytest.mark.parametrize(
    ("given", "flags"),
    [
        ({"corpus": "", "sort": "", "paths": [""], "where": {}}, ""),
        ({"since": " ", "layer": "", "tags": [], "budget": "", "limit": None, "where": [{}, None]}, ""),
        ({"layer": "", "corpus": "sessions", "minScore": 0}, "--min-score=0 --layer=raw "),
        ({"tags": "ops"}, "--tag=ops "),
        ({"allProjects": True}, "--all-projects "),
        ({"allProjects": False}, ""),
        ({"also": "oven"}, "--also=oven "),
        ({"also": ["--reveal", "", "窑"]}, "--also=--reveal --also=窑 "),
        ({"paths": ["", "memory"], "where": "status=open"}, "--path=memory --where=status=open "),
        ({"where": {"draft": False}}, "--where=draft=false "),
    ],
)
def test_the_plugin_leaves_out_blank_arguments_and_takes_a_string_for_a_list(box, recorder, given, flags):
    box.write("reply.json", json.dumps({"results": [], "text": "None.", "warnings": []}))
    calls = [(name, str(box.root), {"query": "x", **given}) for name in ("prepare", "memory_search")]
    (prepared, schema), reply = host(box, recorder, calls)
    jsonschema.validate(prepared, schema)
    assert (box.read("calls.txt"), reply["warnings"]) == (f"qmd memory_search --json --with-text {flags}-- x\n", [])


@needs_node
def test_the_plugin_refuses_a_wording_that_is_no_text(box, recorder):
    (reply,) = host(box, recorder, [("memory_search", str(box.root), {"query": "x", "also": [{"text": "oven"}]})])
    assert (reply["status"], reply["error"]) == ("error", "`also` must be a list of strings")


OFF = {"enabled": False}


def with_dreaming(slot=None, **by_plugin):
    entries = {name.replace("_", "-"): {"config": {"dreaming": each}} for name, each in by_plugin.items()}
    return {"plugins": {"entries": entries, **({"slots": {"memory": slot}} if slot else {})}}


def printed_dreaming(box, files, **variables):
    for name, content in files.items():
        box.write(f"../home/{name}", content if isinstance(content, str) else json.dumps(content))
    config = box.json("setup", "openclaw", **variables)["plugins"]["entries"]["qmd-memory"]["config"]
    jsonschema.validate(config, json.loads((PLUGIN / "openclaw.plugin.json").read_bytes())["configSchema"])
    return config.get("dreaming")


@pytest.mark.parametrize(
    ("chosen", "printed"),
    [
        (with_dreaming(memory_core=OFF), OFF),
        (with_dreaming(memory_core={"frequency": "0 4 * * 0"}), {"frequency": "0 4 * * 0"}),
        (with_dreaming("memory-lancedb", memory_lancedb=OFF, memory_core={"enabled": True}), OFF),
        (with_dreaming("qmd-memory", memory_core=OFF), OFF),
        (with_dreaming("qmd-memory", memory_core=OFF, qmd_memory={"enabled": True}), {"enabled": True}),
        (with_dreaming("none"), OFF),
        ("{plugins: {entries: {'memory-core': {config: {dreaming: {enabled: false,}}}}}} // no edits", OFF),
        (with_dreaming(), None),
        ({"plugins": None}, None),
    ],
)
def test_setup_keeps_the_users_choice_of_dreaming(box, chosen, printed):
    assert printed_dreaming(box, {}) is None
    assert printed_dreaming(box, {".openclaw/openclaw.json": chosen}) == printed


@pytest.mark.parametrize(
    ("file", "variables"),
    [
        ("a/b.json5", {"OPENCLAW_CONFIG_PATH": "~/a/b.json5", "OPENCLAW_STATE_DIR": "~/c"}),
        ("c/openclaw.json", {"OPENCLAW_STATE_DIR": "~/c"}),
        ("d/.openclaw-work/openclaw.json", {"OPENCLAW_HOME": "~/d", "OPENCLAW_PROFILE": "work"}),
    ],
)
def test_setup_finds_openclaws_config_where_openclaw_does(box, file, variables):
    assert printed_dreaming(box, {file: with_dreaming(memory_core=OFF)}, **variables) == OFF


def test_setup_follows_includes_and_refuses_a_config_that_it_cannot_read(box):
    files = {
        ".openclaw/openclaw.json": {"plugins": {"$include": ["parts/on.json5", "parts/off.json5"], "allow": []}},
        ".openclaw/parts/on.json5": with_dreaming(memory_core={"enabled": True, "model": "m"})["plugins"],
        ".openclaw/parts/off.json5": with_dreaming(memory_core={"$include": "switch.json5"})["plugins"],
        ".openclaw/parts/switch.json5": OFF,
    }
    assert printed_dreaming(box, files) == {"enabled": False, "model": "m"}
    for broken in ("{enabled: ", '{"$include": "switch.json5"}', '{"$include": "gone/switch.json5"}'):
        box.write("../home/.openclaw/parts/switch.json5", broken)
        assert re.match(r"cannot read \S+switch.json5 ", box.fails("setup", "openclaw"))


@needs_node
def test_the_plugin_follows_a_later_opt_out_of_dreaming(box):
    def outcome(host_config):
        return host(box, {}, [], host_config)

    (reply,) = outcome(with_dreaming(memory_core=OFF, qmd_memory={"model": "m"}))
    assert reply["written"] == with_dreaming(memory_core=OFF, qmd_memory={"model": "m", **OFF})
    assert outcome(reply["written"]) == outcome(with_dreaming(memory_core={"enabled": True})) == outcome({}) == []
    assert "outranks" in outcome(with_dreaming(memory_core=OFF, qmd_memory={"enabled": True}))[0]["logged"]
    assert "read-only" in outcome({**with_dreaming(memory_core=OFF), "$include": "a"})[0]["logged"]


@needs_node
def test_memory_is_flushed_before_a_compaction_with_dreaming_off_too(box):
    def flush(window=None, **settings):
        defaults = {"userTimezone": "Asia/Shanghai", "compaction": {"memoryFlush": settings}}
        late_on_3_january = 1767470400000
        asked = {"cfg": {"agents": {"defaults": defaults}}, "nowMs": late_on_3_january, "contextWindowTokens": window}
        return "flush", "", asked

    calls = [flush(), flush(8000, forceFlushTranscriptBytes="1.5KB"), flush(forceFlushTranscriptBytes=0), flush(**OFF)]
    usual, small, unforced, off = host(box, {"dreaming": OFF}, calls)
    assert usual["relativePath"] == "memory/2026-01-04.md"
    limits = itemgetter("softThresholdTokens", "reserveTokensFloor", "forceFlushTranscriptBytes")
    assert [*map(limits, (usual, small, unforced))] == [(4000, 20000, 2**21), (3000, 2000, 1536), (4000, 20000, 0)]
    assert [off] == host(box, {}, calls[:1]) == [None]


def test_setup_prints_what_each_client_reads(box):
    for client in ("claude", "cursor"):
        server = box.run("setup", client, "--json").json["mcpServers"]["qmd"]
        assert (server["command"], server["env"]["QMD_WORKSPACE"]) == (QMD, str(box.root))
        assert server["args"] == ["mcp"]
    assert tomllib.loads(box.run("setup", "codex").out)["mcp_servers"]["qmd"] == server
    assert float(box.json("setup", "openclaw", "--legacy")["env"]["vars"]["QMD_DEADLINE"]) < 4
    assert box.ok("setup", "agents-md").out.startswith("## ")
    jobs = box.json("setup", "sync", "--tz", "Asia/Shanghai", "--model", "some/model")
    assert [job["schedule"]["expr"] for job in jobs] == ["0 23 * * *", "0 22 * * 0", "0 10,13,16,19,22 * * *"]
    assert all(
        job["payload"]["model"] == "some/model" and f"TZ=Asia/Shanghai {QMD}" in job["payload"]["message"]
        for job in jobs
    )
    assert len(box.json("setup", "tree")) == 3
    assert box.json("setup", "tree", TZ="/usr/share/zoneinfo/Asia/Tokyo")[0]["schedule"]["tz"] == "Asia/Tokyo"
    assert "time zone" in box.fails("setup", "sync", "--tz", "Mars")
