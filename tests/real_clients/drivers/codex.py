"""Codex, through `codex exec`, and through the app server that its own interfaces use."""

import json
import subprocess
import threading
from contextlib import contextmanager
from itertools import count

from tests.real_clients.harness import Call, Driver, Shell, events, npm_install

SETTINGS = """\
# The user's own.
model = "stand-in"
model_provider = "stand-in"
check_for_update_on_startup = false
web_search = "disabled"

[model_providers.stand-in]
name = "stand-in"
base_url = "{url}/v1"
wire_api = "responses"

[analytics]
enabled = false

[feedback]
enabled = false

[otel]
metrics_exporter = "none"

[features]
apps = false
plugins = false
"""


class AppServer:
    def __init__(self, process):
        self._process = process
        self._ids = count()

    def send(self, **message):
        print(json.dumps(message), file=self._process.stdin, flush=True)

    def wait_for(self, is_it):
        return next(filter(is_it, map(json.loads, self._process.stdout)))

    def ask(self, method, **params):
        number = next(self._ids)
        self.send(id=number, method=method, params=params)
        reply = self.wait_for(lambda message: message.get("id") == number and "method" not in message)
        assert "result" in reply, reply
        return reply["result"]

    def turn(self, thread, prompt):
        turn = self.ask("turn/start", threadId=thread, input=[{"type": "text", "text": prompt}])["turn"]["id"]
        self.wait_for(lambda message: message.get("method") == "turn/completed")
        return turn


class Codex(Driver):
    name = "codex"

    def prepare(self):
        self.program = npm_install("codex", "@openai/codex@0.177.3") / "codex"
        self.folder = self.home.folder / ".codex"
        self.folder.mkdir()
        (self.folder / "config.toml").write_text(SETTINGS.format(url=self.model.url))
        (self.folder / "AGENTS.md").write_text("Be brief.\n")
        self._ids = count()

    def settings(self):
        """Without Codex's own record of which hooks the user has trusted."""
        files = (self.folder / name for name in ("config.toml", "hooks.json", "AGENTS.md"))
        return {file.name: file.read_text().partition("[hooks.state")[0].strip() for file in files if file.exists()}

    @contextmanager
    def app_server(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        with subprocess.Popen(
            [self.program, "app-server"], cwd=self.home.project, env=self.home.env, **pipes
        ) as process:
            watchdog = threading.Timer(120, process.terminate)
            watchdog.start()
            try:
                server = AppServer(process)
                server.ask(
                    "initialize", clientInfo={"name": "test", "version": "1"}, capabilities={"experimentalApi": True}
                )
                server.send(method="initialized")
                yield server
            finally:
                process.stdin.close()
                process.wait()
                watchdog.cancel()

    def after_setup(self):
        """What the review under /hooks does when the user trusts each."""
        with self.app_server() as server:
            (listed,) = server.ask("hooks/list", cwds=[str(self.home.project)])["data"]
            assert not listed["warnings"] + listed["errors"], listed
            trusted = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in listed["hooks"]}
            server.ask("config/value/write", keyPath="hooks.state", value=trusted, mergeStrategy="upsert")

    def run(self, prompt, folder):
        self.home.run([self.program, "exec", "--skip-git-repo-check", prompt], cwd=folder)

    def is_a_turn(self, path, body):
        return path.endswith("/responses")

    def answer(self, path, body, step):
        number = next(self._ids)
        call = {"type": "function_call", "call_id": f"call-{number}"}
        if isinstance(step, Shell):
            item = {**call, "name": "exec_command", "arguments": json.dumps({"cmd": step.command})}
        elif isinstance(step, Call):
            item = {**call, "namespace": "mcp__qmd", "name": step.tool, "arguments": json.dumps(step.arguments)}
        elif isinstance(step, dict):
            item = {**call, **step}
        else:
            content = [{"type": "output_text", "text": step.text}]
            item = {"type": "message", "role": "assistant", "id": f"msg_{number}", "content": content}
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        messages = (
            {"type": "response.created", "response": {"id": f"resp_{number}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
        )
        return events(*((message["type"], message) for message in messages))

    def tools_in(self, body):
        return [tool.get("name", "") for group in body["tools"] for tool in group.get("tools", [group])]


DRIVER = Codex
