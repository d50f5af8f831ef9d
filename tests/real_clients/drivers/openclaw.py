"""OpenClaw, as its own command line runs an agent: in the same process, or through a gateway on loopback."""

import json
import os
import signal
import socket
import subprocess
import uuid
from contextlib import contextmanager, suppress

from tests.real_clients.harness import INSTALLS, Call, Driver, Say, events, npm_install

_TURNED_ON = (
    "NO_AUTO_UPDATE", "DISABLE_BONJOUR", "OFFLINE", "NO_RESPAWN", "SKIP_CRON", "SKIP_GMAIL_WATCHER", "SKIP_CANVAS_HOST",
)  # fmt: skip
_VARIABLES = {
    "DO_NOT_TRACK": "1",
    "NODE_COMPILE_CACHE": str(INSTALLS / "openclaw/compiled"),
    **{f"OPENCLAW_{name}": "1" for name in _TURNED_ON},
}


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


class OpenClaw(Driver):
    name = "openclaw"

    def prepare(self):
        self.program = npm_install(self.name, "openclaw@2026.9.6") / "openclaw"
        self.file = self.home.folder / ".openclaw/openclaw.json"
        self.file.parent.mkdir()
        model = {"id": "model", "name": "Stand-in", "contextWindow": 200_000, "maxTokens": 4000}
        provider = {"baseUrl": f"{self.model.url}/v1", "apiKey": "made-up", "api": "openai-completions"}
        agent = {"workspace": str(self.home.project), "model": "stand-in/model", "skipBootstrap": True}
        settings = {
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "discovery": {"mdns": {"mode": "off"}},
            "browser": {"enabled": False},
            "logging": {"file": str(self.home.folder / "openclaw.log")},
            "memory": {"search": {"provider": "none"}},
            "models": {
                "catalogRefresh": {"enabled": False},
                "providers": {"stand-in": {**provider, "models": [model]}},
            },
            "agents": {"defaults": {**agent, "heartbeat": {"every": "0m"}}},
            "tools": {"profile": "coding"},
            "plugins": {"allow": ["memory-core"]},
            "gateway": {
                "mode": "local",
                "bind": "loopback",
                "port": free_port(),
                "controlUi": {"enabled": False},
                "auth": {"mode": "token", "token": "made-up-for-a-test"},
            },
        }
        self.file.write_text(json.dumps(settings, indent=2))

    def settings(self):
        return self.file.read_text()

    def run(self, prompt, folder):
        self.openclaw("agent", "--local", "--session-id", uuid.uuid4(), "--message", prompt)

    def openclaw(self, *argv):
        return self.home.run([self.program, *argv], **_VARIABLES)

    @contextmanager
    def gateway(self):
        with (self.home.folder / "gateway.log").open("a") as log:
            process = subprocess.Popen(
                [self.program, "gateway", "run"], cwd=self.home.folder, env=self.home.env | _VARIABLES,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True,
            )  # fmt: skip
        try:
            yield
        finally:
            for ending in (signal.SIGTERM, signal.SIGKILL):
                with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, ending)
                    process.wait(10)

    def is_a_turn(self, path, body):
        return bool(body.get("tools"))

    def answer(self, path, body, step):
        if isinstance(step, Say):
            delta, reason = {"content": step.text}, "stop"
        else:
            name, arguments = step if isinstance(step, Call) else ("exec", {"command": step.command})
            function = {"name": name, "arguments": json.dumps(arguments)}
            call = {"index": 0, "id": f"call{uuid.uuid4().hex[:12]}", "type": "function", "function": function}
            delta, reason = {"tool_calls": [call]}, "tool_calls"
        choices = [{"delta": {"role": "assistant", **delta}}, {"delta": {}, "finish_reason": reason}]
        kind, text = events(*((None, {"id": "reply", "choices": [{"index": 0, **each}]}) for each in choices))
        return kind, text + "data: [DONE]\n\n"

    def tools_in(self, body):
        return [tool["function"]["name"] for tool in body["tools"]]


DRIVER = OpenClaw
