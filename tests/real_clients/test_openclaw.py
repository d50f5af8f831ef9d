"""Who may hear of past conversations, tried with OpenClaw's gateway and a stand-in for Telegram on loopback."""

import json
import queue
import threading
import time
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import pytest

from tests.real_clients.harness import Call, Say
from tests.real_clients.test_every_client import ASKED, DECIDED, QUESTION, REASON, set_up

OWNER, GUEST, GROUP = 101, 202, -303
BOT = {"id": 1, "is_bot": True, "first_name": "Bot", "username": "stand_in_bot"}
SEARCH = Call("memory_search", {"query": "job queue", "allProjects": True})


def results_in(request):
    return json.dumps([message for message in request["messages"] if message["role"] == "tool"][-1])


class Telegram:
    def __init__(self, client, senders, scope):
        self._model = client.model
        self._numbers = count(1)
        self._updates = updates = queue.Queue()
        self._sent = sent = queue.Queue()

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
                method = self.path.rpartition("/")[2]
                result = {"getMe": BOT, "getUpdates": [], "getWebhookInfo": {"url": ""}}.get(method, True)
                if method == "getUpdates":
                    with suppress(queue.Empty):
                        result = [updates.get(timeout=1)]
                elif method == "sendMessage":
                    sent.put(body["text"])
                    result = {"message_id": time.time_ns() % 10**9, "date": 1, "chat": {"id": int(body["chat_id"])}}
                reply = json.dumps({"ok": True, "result": result}).encode()
                self.send_response(200)
                self.send_header("content-length", str(len(reply)))
                self.end_headers()
                with suppress(BrokenPipeError):  # the gateway has stopped
                    self.wfile.write(reply)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        settings = json.loads(client.settings())
        channel = {
            "botToken": "1:made-up",
            "apiRoot": f"http://127.0.0.1:{self.server.server_port}",
            "dmPolicy": "pairing",
            "allowFrom": list(map(str, senders)),
            "groupPolicy": "open",
            "groups": {"*": {"requireMention": False}},
            "streaming": {"mode": "off"},
        }
        settings["plugins"]["allow"].append("telegram")
        settings |= {"channels": {"telegram": channel}, "session": {"dmScope": scope}}
        settings |= {"commands": {"ownerAllowFrom": [f"telegram:{OWNER}"]}}
        client.file.write_text(json.dumps(settings, indent=2))

    def say(self, sender, words, *steps, chat=None):
        """Returns the model's requests, once the reply has come."""
        self._model.steps[:], self._model.requests = steps, []
        number = next(self._numbers)
        where = {"id": chat, "type": "group", "title": "Shop"} if chat else {"id": sender, "type": "private"}
        who = {"id": sender, "is_bot": False, "first_name": f"User {sender}"}
        message = {"message_id": number, "date": int(time.time()), "chat": where, "from": who, "text": words}
        self._updates.put({"update_id": number, "message": message})
        reply = self._sent.get(timeout=150)
        while steps and reply != steps[-1].text:
            reply = self._sent.get(timeout=60)
        return self._model.requests


@pytest.fixture
def chats(home, prepared):
    with ExitStack() as running:

        def start(senders, scope):
            client = prepared("openclaw")
            telegram = Telegram(client, senders, scope)
            running.callback(telegram.server.server_close)
            running.callback(telegram.server.shutdown)
            set_up(home, client)
            settings = json.loads(client.settings())
            settings["plugins"]["entries"]["qmd-memory"]["config"]["autoRecallInGroups"] = True
            client.file.write_text(json.dumps(settings))
            running.enter_context(client.gateway())
            return client, telegram

        yield start


def kept(home):
    home.qmd("update")
    return "".join(file.read_text() for file in (home.folder / ".local/share/qmd/conversations").rglob("*.md"))


def test_conversations_come_from_the_owners_direct_chat_and_go_nowhere_else(home, chats):
    client, telegram = chats([OWNER, GUEST], "per-channel-peer")
    (home.project / "MEMORY.md").write_text("- The job queue has four workers.\n")
    telegram.say(OWNER, ASKED, Say(DECIDED))
    telegram.say(OWNER, "/new")
    opening, searched = telegram.say(OWNER, QUESTION, SEARCH, Say("The marmot knows."))
    assert "Where we left off" in json.dumps(opening)
    assert REASON in results_in(searched)

    assert "marmot" in kept(home)
    save = Call("memory_save", {"text": "The shop opens at nine.", "longTerm": True})
    later, searched, _ = telegram.say(OWNER, "Go on.", Call("memory_search", {"query": "marmot"}), save, Say("Saved."))
    assert "Where we left off" not in json.dumps(later["messages"][-2:])
    assert "marmot knows" not in results_in(searched), "the conversation under way was searched"
    assert "opens at nine" in (home.project / "MEMORY.md").read_text()

    for sender, chat in ((GUEST, None), (OWNER, GROUP)):
        requests = telegram.say(sender, f"{QUESTION} Quokka.", SEARCH, Say(f"Quokka {sender}."), chat=chat)
        assert "four workers" in results_in(requests[-1])
        assert REASON not in json.dumps(requests)
        assert ("memory_save" in client.tools_in(requests[0])) == (sender == OWNER)
    assert (kept(home).count(DECIDED), "Quokka" in kept(home)) == (1, False)


@pytest.mark.parametrize("senders", [[OWNER], [OWNER, GUEST]], ids=["alone", "shared"])
def test_the_main_session_recalls_conversations_unless_a_guest_shares_it(home, chats, senders):
    _, telegram = chats(senders, "main")
    telegram.say(OWNER, ASKED, Say(DECIDED))
    telegram.say(OWNER, "/new")
    assert (REASON in json.dumps(telegram.say(OWNER, QUESTION, SEARCH, Say("As we said.")))) == (GUEST not in senders)
    assert DECIDED in kept(home)
