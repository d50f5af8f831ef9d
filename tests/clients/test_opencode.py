"""OpenCode: its database, what `setup` writes, and the plugin."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import count

import pytest

from qmd.clients import CLIENTS
from qmd.clients.base import Launch
from qmd.config import json_text
from qmd.config.environment import Environment
from qmd.conversations.copies import Copy
from qmd.setup.install import remove
from tests.conversations import copies, set_up

OPENCODE = CLIENTS["opencode"]
BEGAN = 1_797_787_800_000
MINUTE = 60_000
TABLES = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE session (id PRIMARY KEY, parent_id, directory, revert, time_created, time_updated);
    CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
    CREATE TABLE part (id PRIMARY KEY, message_id, data);
"""


class Database:
    def __init__(self, box, name="opencode.db"):
        self.file = box.base / "home/.local/share/opencode" / name
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.folder = str(box.root)
        self.numbers = count(1)
        with closing(sqlite3.connect(self.file)) as connection:
            connection.executescript(TABLES)
        self.session("ses_a")

    def run(self, statement, *values):
        with closing(sqlite3.connect(self.file)) as connection, connection:
            connection.execute(statement, values)

    def session(self, name, parent=None, began=BEGAN):
        self.run("INSERT INTO session VALUES (?, ?, ?, NULL, ?, ?)", name, parent, self.folder, began, began)

    def add(self, role, *parts, session="ses_a", **fields):
        number = next(self.numbers)
        name, at = f"msg_{number:03}", BEGAN + number * MINUTE
        data = json.dumps({"role": role, "time": {"created": at}, **fields})
        self.run("INSERT INTO message VALUES (?, ?, ?, ?, ?)", name, session, at, at, data)
        for place, part in enumerate(parts):
            self.run("INSERT INTO part VALUES (?, ?, ?)", f"prt_{number:03}{place:02}", name, json.dumps(part))
        return name


@pytest.fixture
def database(box):
    return Database(box)


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def tool(name, given, **state):
    return {"type": "tool", "tool": name, "callID": "call_1", "state": {"input": given, "output": "noise", **state}}


def listed(box, **variables):
    return list(OPENCODE.transcripts(Environment(box.root, {**box.env, **variables})))


def read(box, name="ses_a"):
    copy = Copy(OPENCODE, next(each for each in listed(box) if each.name == name))
    copy.read(lambda: False)
    return [(each.speaker.lower(), each.text) for each in copy.messages], dict(copy.unknown)


def kept(box):
    box.ok("update")
    return "".join(file.read_text() for file in copies(box))


def test_words_and_commands_that_worked_are_kept(box, database):
    attached = [{"type": "file", "url": "file:///a.txt"}, text("The file's lines", synthetic=True)]
    database.add("user", text("Run the tests."), *attached, text("A notice", ignored=True), summary={"diffs": []})
    database.add(
        "assistant",
        {"type": "step-start"},
        {"type": "reasoning", "text": "Hmm."},
        tool("bash", {"command": "make tset"}, metadata={"exit": 2}),
        tool("bash", {"command": "make slow"}, metadata={"exit": None}),
        tool("bash", {"command": "make test"}, metadata={"exit": 0}),
        tool("task", {"command": "review"}, metadata={"exit": 0}),
        text("They pass."),
        {"type": "step-finish"},
        {"type": "patch", "files": []},
    )
    database.add("user", {"type": "compaction", "auto": True})
    database.add("assistant", text("So far we ran the tests."), summary=True)
    said = [("user", "Run the tests."), ("command", "```sh\nmake test\n```"), ("assistant", "They pass.")]
    assert read(box) == (said, {})


def test_arguments_answers_and_reasons_for_refusing_are_the_users_words(box, database):
    database.add("user", text("Follow the checklist for the sale", metadata={"qmd": {"typed": "the sale"}}))
    questions = {"questions": [{"question": "Which wood?"}, {"question": "How tall?"}]}
    refusal = "The user rejected permission to use this specific tool call"
    database.add(
        "assistant",
        tool("question", questions, metadata={"answers": [["Oak", "Pine"], []]}),
        tool("bash", {"command": "rm a"}, error=f"{refusal}."),
        tool("bash", {"command": "rm b"}, error=f"{refusal} with the following feedback: Keep it: we need it."),
    )
    said = [("user", "the sale"), ("assistant", "Which wood?"), ("user", "Oak, Pine"), ("user", "Keep it: we need it.")]
    assert read(box) == (said, {})


def test_a_subagent_and_the_copied_start_of_a_fork_are_left_out(box, database):
    database.session("ses_child", parent="ses_a")
    database.session("ses_fork", began=BEGAN + MINUTE + 1)
    database.add("user", text("Copied."), session="ses_fork")
    database.add("user", text("New."), session="ses_fork")
    assert sorted(each.name for each in listed(box)) == ["ses_a", "ses_fork"]
    assert read(box, "ses_fork") == ([("user", "New.")], {})


@pytest.mark.parametrize(("revert", "left"), [({}, ["One."]), ({"partID": "prt_00201"}, ["One.", "Two."])])
def test_what_is_undone_is_left_out_until_it_is_redone(box, database, revert, left):
    database.add("user", text("One."))
    undone = database.add("user", text("Two."), text("Three."))
    database.add("assistant", text("Four."))
    set_up(box, "opencode")
    database.run("UPDATE session SET revert = ?", json.dumps({"messageID": undone, **revert}))
    copy = kept(box)
    assert [words for words in ("One.", "Two.", "Three.", "Four.") if words in copy] == left
    database.run("UPDATE session SET revert = NULL")
    assert "Four." in kept(box)


def test_a_first_turn_that_was_undone_and_replaced_leaves_no_copy(box, database):
    database.add("user", text("Paint it green."))
    assert "green" in kept(set_up(box, "opencode"))
    database.run("DELETE FROM message")
    database.add("user", text("Paint it blue."))
    assert ["blue" in kept(box), "green" in kept(box)] == [True, False]


def test_malformed_records_are_counted_or_passed_over(box, database):
    odd = [None, [], {"type": []}, text(7), text("", metadata={"qmd": {"typed": {}}}), {"type": "tool", "state": 1}]
    database.add("user", *odd, tool("question", {"questions": [{}]}, metadata={"answers": [3]}), {"type": "poll"})
    database.add(["robot"], text("Beep."))
    database.add("user", text("Still read."), time="never")
    database.run("UPDATE session SET revert = x'ff'")
    assert read(box) == ([("user", "Still read.")], {"other": 4, "part/poll": 1})


def test_the_database_is_only_read_whether_or_not_opencode_is_running(box, database):
    database.add("user", text("Before."))
    before = {file: file.read_bytes() for file in database.file.parent.iterdir()}
    assert read(box)[0] == [("user", "Before.")]
    assert {file: file.read_bytes() for file in database.file.parent.iterdir()} == before
    with closing(sqlite3.connect(database.file)) as running:
        running.execute("SELECT * FROM session").fetchall()
        database.add("user", text("Only in the log."))
        assert read(box)[0][-1] == ("user", "Only in the log.")


@pytest.mark.parametrize("content", [b"", b"no database" * 100])
def test_a_database_that_cannot_be_read_is_a_warning(box, database, content):
    database.file.write_bytes(content)
    assert "cannot list the conversations of OpenCode" in set_up(box, "opencode").ok("update").err


def test_other_databases_are_found_and_the_newest_copy_of_a_session_counts(box, database):
    other = Database(box, "opencode-local.db")
    other.add("user", text("Newer."))
    assert [each.place for each in listed(box)] == [f"{other.file}#ses_a"]
    assert [each.place for each in listed(box, OPENCODE_DB="opencode.db")] == [f"{database.file}#ses_a"]


def test_the_shell_of_a_conversation_does_not_find_that_conversation(box, database):
    database.add("user", text("The gate code is on the heron statue."))
    set_up(box, "opencode").ok("update")
    assert "heron" in box.ok("memory_search", "gate code").out
    assert "heron" not in box.ok("memory_search", "gate code", QMD_OPENCODE_SESSION="ses_a").out


@pytest.mark.parametrize(
    ("files", "with_server", "with_rules"),
    [
        ({}, "opencode.json", "opencode.json"),
        ({"opencode.jsonc": "// Mine.\n{}\n"}, "opencode.jsonc", "opencode.jsonc"),
        (
            {"opencode.jsonc": '{/* "instructions": [] */}', "opencode.json": '{"a": "//", "instructions": ["a.md"]}'},
            "opencode.jsonc",
            "opencode.json",
        ),
    ],
)
def test_setup_hides_none_of_the_users_settings_and_can_be_undone(box, files, with_server, with_rules):
    home = box.base / "home/.config/opencode"
    home.mkdir(parents=True)
    for name, content in files.items():
        (home / name).write_text(content)
    set_up(box, "opencode")
    server = json_text.parsed((home / with_server).read_text())["mcp"]["qmd"]
    assert (server["type"], server["command"][1:]) == ("local", ["mcp", "--write"])
    assert server["environment"]["QMD_CLIENT"] == "opencode"
    assert str(home / "qmd.md") in json_text.parsed((home / with_rules).read_text())["instructions"]
    assert {file.name for file in home.rglob("*.*")} == {*files, with_server, "qmd.md", "qmd.js"}
    remove(Environment(box.root, box.env), OPENCODE, apply=True)
    assert {file.name: file.read_text() for file in home.iterdir()} == files


def test_setup_prints_the_server_and_the_plugin(box):
    assert json.loads(box.ok("setup", "opencode").out.partition("\n\n")[2])["mcp"]["qmd"]["command"][-1] == "mcp"
    assert '"QMD_CLIENT": "opencode"' in box.ok("setup", "opencode", "--hooks").out


ECHO = "import json, sys; fields = json.load(sys.stdin); print(fields.get('source') or fields['prompt'])"
TWO_TURNS = """
    import { Qmd } from "./qmd.mjs";
    const { session, history } = JSON.parse(process.argv[1]);
    const client = { session: { get: async ({ path }) => ({ data: path.id === "ses_a" ? session : {} }),
                                messages: async () => ({ data: history.map((part) => ({ parts: [part] })) }) } };
    const hooks = await Qmd({ client, directory: "." });
    for (const text of ["one $(x)", "two"]) {
      const parts = [{ id: "prt_1", type: "text", text }, { id: "prt_2", type: "text", text: "file", synthetic: true }];
      await hooks["chat.message"]({ sessionID: "ses_a" }, { message: { id: "msg_1" }, parts });
      console.log(JSON.stringify(parts.slice(2).filter((part) => part.synthetic).map((part) => part.text)));
    }
"""
RECALLED = text("", metadata={"qmd": {"recalled": True}})


def added_by_the_plugin(box, program=ECHO, *, command=sys.executable, seconds=60, session=None, history=()):
    if not shutil.which("node"):
        pytest.skip("needs Node.js")
    (plugin,) = OPENCODE.hooks(Environment(box.root, box.env), Launch(command, ("-c", program), {}))
    box.write("qmd.mjs", plugin.text.replace("SECONDS[event]", str(seconds)))
    argv = ["node", "--input-type=module", "-e", TWO_TURNS, json.dumps({"session": session, "history": history})]
    output = subprocess.run(argv, cwd=box.root, capture_output=True, check=True, timeout=30).stdout
    return list(map(json.loads, output.splitlines()))


@pytest.mark.parametrize(
    ("history", "source"), [([], "startup"), ([RECALLED], "resume"), ([RECALLED, {"type": "compaction"}], "compact")]
)
def test_the_plugin_starts_a_session_once_and_recalls_for_each_prompt(box, history, source):
    assert added_by_the_plugin(box, history=history) == [[f"{source}\n\none $(x)"], ["two"]]


@pytest.mark.parametrize(
    "case",
    [
        {"program": "print('half'); raise SystemExit(1)"},
        {"program": "import time; time.sleep(60)", "seconds": 0.1},
        {"command": "./missing"},
        {"session": {"parentID": "ses_parent"}},
    ],
)
def test_the_plugin_adds_nothing_if_qmd_fails_or_for_a_subagent(box, case):
    assert added_by_the_plugin(box, **case) == [[], []]
