"""What is OpenCode's own. Undoing, forking, compacting and answering go through its server, as from its terminal."""

import json
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.helpers import QMD, bytes_under
from tests.real_clients.harness import Call, Say, Shell

NOTE = "Invoices are numbered by the tally service."


class Server:
    def __init__(self, client, url):
        self.client, self.url = client, url

    def call(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        request = Request(self.url + path, data, {"content-type": "application/json"})
        with build_opener(ProxyHandler({})).open(request, timeout=120) as response:
            return json.load(response)

    def new_session(self):
        return f"/session/{self.call('/session', {})['id']}"

    def say(self, session, words, *steps):
        """Returns the id of the user's message."""
        self.client.model.steps[:] = steps
        return self.call(f"{session}/message", {"parts": [{"type": "text", "text": words}]})["info"]["parentID"]

    def reply(self, kind, body):
        give_up_at = time.monotonic() + 60
        while not (waiting := self.call(f"/{kind}")) and time.monotonic() < give_up_at:
            time.sleep(0.1)
        self.call(f"/{kind}/{waiting[0]['id']}/reply", body)

    def context(self):
        return json.dumps(self.client.model.requests[-1]["messages"])


@pytest.fixture
def server(home, prepared):
    client = prepared("opencode")
    (home.project / "memory").mkdir()
    (home.project / "MEMORY.md").write_text(f"- {NOTE}\n")
    (home.folder / ".claude").mkdir()
    (home.folder / ".claude/CLAUDE.md").write_text("Spell in the British way.\n")
    own = {
        "command": {"plan": {"template": "Follow the checklist for $ARGUMENTS"}},
        "permission": {"bash": {"rm *": "ask"}},
    }
    (home.project / "opencode.json").write_text(json.dumps(own))
    home.qmd("setup", "opencode", "--apply")
    command = [client.program, "serve", "--hostname", "127.0.0.1", "--port", "0"]
    env = {**home.env, **client.variables}
    with subprocess.Popen(command, cwd=home.project, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(client, next(found[0] for line in process.stdout if (found := re.search(r"http://\S+", line))))
        finally:
            process.kill()


def kept(home):
    home.qmd("update")
    assert not any(each.get("unknownLines") for each in json.loads(home.qmd("status", "--json"))["collections"])
    return "".join(file.read_text() for file in (home.folder / ".local/share/qmd/conversations").rglob("*.md"))


def test_what_was_recalled_is_in_the_context_once(home, server):
    session = server.new_session()
    first = server.say(session, "Paint the shed green.", Say("Green it is."))
    assert server.context().count(NOTE) == 1
    assert "British way" in server.context()
    assert "call `memory_search`" in server.context()
    assert "shed green" in kept(home)

    server.call(f"{session}/revert", {"messageID": first})
    assert "shed green" not in kept(home)
    server.say(session, "Paint the shed blue.", Say("Blue it is."))
    server.say(session, "Thanks.", Say("Welcome."))
    assert server.context().count(NOTE) == 1

    server.call(f"{session}/summarize", {"providerID": "stand-in", "modelID": "model"})
    server.say(session, "Go on.", Say("Going."))
    assert NOTE in server.context()
    copies = kept(home)
    assert [words in copies for words in ("shed blue", "shed green", NOTE, "Untitled")] == [True, False, False, False]


def test_only_the_users_own_words_are_kept_and_only_once(home, server):
    session = server.new_session()
    task = Call("task", {"description": "Look", "prompt": "Count the pallets.", "subagent_type": "general"})
    options = [{"label": label, "description": label} for label in ("Oak", "Pine")]
    question = Call("question", {"questions": [{"question": "Which wood?", "header": "Wood", "options": options}]})
    with ThreadPoolExecutor() as pool:
        steps = (task, Say("Eleven pallets."), question, Shell("rm -r planks"), Say("Built."))
        turn = pool.submit(server.say, session, "Build a shelf.", *steps)
        server.reply("question", {"answers": [["Reclaimed larch"]]})
        server.reply("permission", {"reply": "reject", "message": "Those are for the fence."})
        turn.result()
    server.call(f"{session}/command", {"command": "plan", "arguments": "the spring sale"})
    server.say(f"/session/{server.call(f'{session}/fork', {})['id']}", "Make it taller.", Say("Taller."))

    copies = kept(home)
    said = ("Build a shelf.", "Reclaimed larch", "for the fence", "the spring sale", "Make it taller.")
    assert [copies.count(words) for words in said] == [1] * len(said)
    assert [words for words in ("pallets", "checklist", "planks") if words in copies] == []


def test_a_search_leaves_out_the_conversation_under_way(home, server):
    searches = (Call("memory_search", {"query": "gate code"}), Shell(f"{QMD} memory_search 'gate code'"))

    def results():
        return [each["content"] for each in server.client.model.requests[-1]["messages"] if each["role"] == "tool"]

    server.say(server.new_session(), "The gate code is painted on the heron statue.", *searches, Say("Noted."))
    assert ["heron" in each for each in results()] == [False, False]
    server.say(server.new_session(), "Hello.", *searches, Say("Found."))
    assert ["heron" in each for each in results()] == [True, True]


def test_leaving_has_the_conversation_kept(home, prepared):
    client = prepared("opencode")
    home.qmd("setup", "opencode", "--apply")
    client.converse("Paint the shed green.", Say("Green it is."))
    give_up_at = time.monotonic() + 30
    while b"Green it is." not in bytes_under(home.folder / ".local/share/qmd/conversations"):
        assert time.monotonic() < give_up_at
        time.sleep(0.2)
