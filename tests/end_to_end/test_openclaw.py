"""Our side of OpenClaw's contracts, old and new."""

import json
import shutil
import sqlite3
import subprocess
import time
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

import qmd
from tests.helpers import QMD

HOST = """
const [folder, config, calls] = process.argv.slice(1);
const tools = {};
(await import(`${folder}/index.js`)).default.register({
  pluginConfig: JSON.parse(config),
  registerTool: (make, { names }) => (tools[names[0]] = make),
  registerMemoryCapability: () => {},
});
const replies = [];
for (const [name, workspaceDir, args] of JSON.parse(calls)) {
  if (name === "wait") await new Promise((done) => setTimeout(done, args));
  else {
    const { content, details } = await tools[name]({ workspaceDir }).execute("id", args);
    replies.push({ ...details, forModel: content[0].text });
  }
}
console.log(JSON.stringify(replies));
"""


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


@pytest.mark.skipif(not shutil.which("node"), reason="the plugin's tests need Node.js")
@pytest.mark.models
def test_the_plugin_sets_up_each_workspace_and_keeps_agents_apart(box):
    plugins = box.run("setup", "openclaw", "--json").json["plugins"]
    (folder,), config = plugins["load"]["paths"], plugins["entries"][plugins["slots"]["memory"]]["config"]
    box.write("MEMORY.md", "The spare key is under the jar.")
    first, second = str(box.root), str(box.root / "second")
    Path(second).mkdir()

    def call(*calls):
        command = ["node", "--input-type=module", "-e", HOST, folder, json.dumps(config), json.dumps(calls)]
        return json.loads(subprocess.run(command, env=box.env, capture_output=True, check=True).stdout)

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


@pytest.mark.skipif(not shutil.which("node"), reason="the plugin's tests need Node.js")
@pytest.mark.slow
def test_the_plugin_scopes_a_search_and_gives_the_model_text(box):
    for path in ("MEMORY.md", "memory/a.md", "guides/b.md"):
        box.write(path, f"The kiln of {path}")
    calls = [("memory_search", str(box.root), {"query": "kiln", "paths": paths}) for paths in (["guides"], ["gone"])]
    folder = Path(qmd.__file__).with_name("openclaw_plugin")
    command = ["node", "--input-type=module", "-e", HOST, folder, json.dumps({"command": QMD}), json.dumps(calls)]
    scoped, missed = json.loads(subprocess.run(command, env=box.env, capture_output=True, check=True).stdout)
    assert [hit["path"] for hit in scoped["results"]] == ["guides/b.md"]
    assert "no indexed note matches the path 'gone'" in missed["error"]
    assert scoped["forModel"].startswith("guides/b.md#L1\nThe kiln of guides/b.md\n\nConfidence: high\nWarning: ")
    assert ("text" in scoped, "no indexed note" in missed["forModel"]) == (False, True)


def test_setup_prints_what_each_client_reads(box):
    for client in ("claude", "cursor"):
        server = box.run("setup", client, "--json").json["mcpServers"]["qmd"]
        assert (server["command"], server["env"]["QMD_WORKSPACE"]) == (QMD, str(box.root))
        assert server["args"] == ["mcp", "--format", "text"]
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
