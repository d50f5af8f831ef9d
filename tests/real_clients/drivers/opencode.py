"""`opencode run`, against a stand-in for the Chat Completions API."""

import json
from itertools import count

from tests.real_clients.harness import Call, Driver, Say, Shell, events, npm_install

PACKAGE = "opencode-ai@1.19.5"
_OFF = ("AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH")
_NUMBERS = count(1)


class OpenCode(Driver):
    name = "opencode"

    def prepare(self):
        self.program = npm_install(self.name, PACKAGE) / "opencode"
        self.folder = self.home.folder / ".config/opencode"
        # Without these two, it fetches its plugin library from npm at every start.
        (self.folder / "node_modules").mkdir(parents=True)
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        (self.folder / "package-lock.json").write_text(json.dumps(lock))
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": self.model.url, "apiKey": "made-up"},
            "models": {"model": {}},
        }
        settings = {
            "$schema": "https://opencode.ai/config.json",
            "provider": {"stand-in": provider},
            "enabled_providers": ["stand-in"],
            "model": "stand-in/model",
            "share": "disabled",
        }
        (self.folder / "opencode.jsonc").write_text(f"// Mine.\n{json.dumps(settings, indent=2)}\n")
        self.variables = {f"OPENCODE_DISABLE_{name}": "1" for name in _OFF} | {"npm_config_offline": "true"}

    def settings(self):
        files = (file for file in self.folder.rglob("*") if file.is_file() and file.name != ".gitignore")
        return {file: file.read_text() for file in files}

    def command(self, *argv, folder=None):
        return self.home.run([self.program, *argv], cwd=folder, **self.variables)

    def run(self, prompt, folder):
        """It puts quotes around an argument that has a space."""
        self.command("run", *prompt.split(" "), folder=folder)

    def is_a_turn(self, path, body):
        return bool(body.get("tools"))

    def tools_in(self, body):
        return [tool["function"]["name"] for tool in body["tools"]]

    def answer(self, path, body, step):
        number = next(_NUMBERS)
        if isinstance(step, Say):
            delta, reason = {"content": step.text}, "stop"
        else:
            call = Call("bash", {"command": step.command, "description": "Run"}) if isinstance(step, Shell) else step
            name = next(tool for tool in self.tools_in(body) if tool.removeprefix("qmd_") == call.tool)
            function = {"name": name, "arguments": json.dumps(call.arguments)}
            delta = {"tool_calls": [{"index": 0, "id": f"call_{number}", "type": "function", "function": function}]}
            reason = "tool_calls"
        choices = [{"delta": {"role": "assistant", **delta}}, {"delta": {}, "finish_reason": reason}]
        return events(*((None, {"id": f"chat_{number}", "choices": [{"index": 0, **each}]}) for each in choices))


DRIVER = OpenCode
