"""Claude Code in print mode, against a stand-in for the Messages API."""

import json
import os
from itertools import count

from tests.real_clients.harness import Call, Driver, Say, Shell, events, npm_install

PACKAGE = "@anthropic-ai/claude-code@2.1.358"
_OFF = (
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
    "DISABLE_AUTOUPDATER",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_TELEMETRY",
)
_NUMBERS = count(1)


class Claude(Driver):
    name = "claude"

    def prepare(self):
        self.program = npm_install(self.name, PACKAGE) / "claude"
        self.folder = self.home.folder / ".claude"
        self.folder.mkdir()
        (self.folder / "settings.json").write_text(json.dumps({"permissions": {"allow": ["Bash"]}}, indent=2))
        self.variables = {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "made-up",
            "MCP_CONNECT_TIMEOUT_MS": "25000",  # a busy machine can take longer than the usual wait to start qmd
            "PATH": os.pathsep.join([str(self.program.parent), self.home.env["PATH"]]),
            **dict.fromkeys(_OFF, "1"),
        }
        self.options = []

    def settings(self):
        """The client keeps its own state beside the servers, and changes it at every start."""
        state = self.home.folder / ".claude.json"
        servers = json.loads(state.read_text()).get("mcpServers", {}) if state.exists() else {}
        return (self.folder / "settings.json").read_text(), servers, sorted(self.folder.glob("rules/*"))

    def command(self, *argv, folder=None):
        return self.home.run([self.program, *argv], cwd=folder, **self.variables)

    def run(self, prompt, folder):
        self.output = self.command("--print", prompt, "--permission-mode", "default", *self.options, folder=folder)

    def is_a_turn(self, path, body):
        return "count_tokens" not in path and bool(body.get("tools"))

    def tools_in(self, body):
        return [tool["name"] for tool in body["tools"]]

    def answer(self, path, body, step):
        if "count_tokens" in path:
            return "application/json", json.dumps({"input_tokens": 1})
        number = next(_NUMBERS)
        if isinstance(step, Say):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}
        else:
            call = Call("Bash", {"command": step.command}) if isinstance(step, Shell) else step
            name = next(tool for tool in self.tools_in(body) if tool.rpartition("__")[2] == call.tool)
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": body.get("model")}
        stream = {
            "message_start": {"message": {**message, "content": [], "usage": usage}},
            "content_block_start": {"index": 0, "content_block": block},
            "content_block_delta": {"index": 0, "delta": delta},
            "content_block_stop": {"index": 0},
            "message_delta": {
                "delta": {"stop_reason": "end_turn" if isinstance(step, Say) else "tool_use"},
                "usage": usage,
            },
            "message_stop": {},
        }
        return events(*((kind, {"type": kind, **data}) for kind, data in stream.items()))


DRIVER = Claude
