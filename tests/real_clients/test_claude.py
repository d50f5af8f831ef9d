"""What only Claude Code needs tried."""

import json
import shutil
from pathlib import Path

import pytest

from qmd.clients.claude import CLIENT, PLUGIN
from qmd.config.environment import Environment
from tests.helpers import QMD, REPOSITORY
from tests.real_clients.harness import Call, Say, Shell
from tests.real_clients.test_every_client import ASKED, DECIDED, QUESTION, REASON, set_up

RULE = "qmd remembers this project's past conversations"


@pytest.fixture
def claude(prepared):
    return prepared("claude")


def tool_results(request):
    blocks = (block for each in request["messages"] if isinstance(each["content"], list) for block in each["content"])
    return [json.dumps(block["content"]) for block in blocks if block["type"] == "tool_result"]


def test_the_rules_arrive_and_searches_leave_out_the_conversation_under_way(home, claude):
    set_up(home, claude)
    assert RULE in json.dumps(claude.converse(ASKED, Say(DECIDED))[0])
    query = "job queue Postgres"
    steps = [Shell("sleep 1"), Call("memory_search", {"query": query}), Shell(f"{QMD} memory_search '{query}'")]
    *_, last = claude.converse("The job queue in Postgres is called zzmarmot.", *steps, Say("Noted."))
    _, *found = tool_results(last)
    assert [(REASON in each, "zzmarmot" in each) for each in found] == [(True, False)] * 2
    assert "zzmarmot" in home.qmd("memory_search", query)


def test_the_memory_folder_is_the_one_that_the_client_names(home, claude):
    def git(*argv):
        home.run([shutil.which("git"), "-c", "user.name=test", "-c", "user.email=test@example.com", *argv])

    def named(folder):
        folder.mkdir(parents=True, exist_ok=True)
        request = json.dumps(claude.converse("Hello.", folder=folder)[0], ensure_ascii=False)
        ours = CLIENT.memory_folder(Environment(folder, {**home.env, "QMD_CLIENT": "claude"}), folder)
        assert f"`{ours}/`" in request if ours else "/memory/`" not in request
        return ours

    git("commit", "--allow-empty", "-m", "Begin")
    git("clone", "--bare", ".", "../bare.git")
    git("-C", "../bare.git", "worktree", "add", "../of-bare")
    git("worktree", "add", "../beside")
    for place in ("of-bare", "beside", "tea 🍵", f"{'long' * 30}/{'🍵x' * 40}"):
        assert named(home.folder / place)

    (home.project / ".claude").mkdir()
    (home.project / ".claude/settings.json").write_text('{"autoMemoryDirectory": "~/shared"}')
    assert named(home.project) == home.folder / "shared" != named(home.project / "src")
    local = home.project / ".claude/settings.local.json"
    local.write_text('{"autoMemoryDirectory": "~/local"}')
    assert named(home.project) == named(home.folder / "beside") == home.folder / "local"
    local.write_text('{"autoMemoryDirectory": "~/"}')
    assert named(home.project).name == "memory"
    local.write_text('{"autoMemoryEnabled": false}')
    assert named(home.project) is None


def install_the_plugin(claude):
    claude.command("plugin", "validate", REPOSITORY)
    claude.command("plugin", "marketplace", "add", REPOSITORY)
    claude.command("plugin", "install", PLUGIN)


def test_the_plugin_says_when_qmd_is_missing(claude):
    install_the_plugin(claude)
    claude.options = ["--output-format", "stream-json", "--verbose"]
    assert RULE not in json.dumps(claude.converse("Hello.", Say("Hello."))[0])
    assert "the qmd command is not on the PATH" in claude.output


def test_the_plugin_remembers_without_a_setup(home, claude):
    install_the_plugin(claude)
    claude.variables["PATH"] += f":{Path(QMD).parent}"
    (first,) = claude.converse(ASKED, Say(DECIDED))
    assert json.dumps(first).count(RULE) == 1
    assert any(tool.endswith("memory_save") for tool in claude.tools_in(first))
    claude.options = ["--allowedTools", "mcp__plugin_qmd-memory_qmd__memory_search"]
    opening, last = claude.converse(QUESTION, Call("memory_search", {"query": QUESTION}), Say("As we said."))
    assert REASON in json.dumps(opening)
    assert [(REASON in each, "Why did we" in each) for each in tool_results(last)] == [(True, False)]
    assert "nothing to change" in home.qmd("setup", "claude", "--apply")

    claude.command("plugin", "disable", PLUGIN)
    assert not CLIENT.has_the_plugin(Environment(home.project, home.env))
