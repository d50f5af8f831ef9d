"""Gemini CLI without its terminal interface, against a stand-in for the Gemini API."""

import json

from tests.real_clients.harness import Call, Driver, Say, Shell, events, npm_install

PACKAGE = "@google/gemini-cli@0.72.0"
_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "model": {"name": "gemini-2.5-flash"},
    "tools": {"useRipgrep": False, "allowed": ["run_shell_command"]},
}


class Gemini(Driver):
    name = "gemini"

    def prepare(self):
        self.program = npm_install(self.name, PACKAGE) / "gemini"
        self.folder = self.home.folder / ".gemini"
        self.folder.mkdir()
        (self.folder / "settings.json").write_text(json.dumps(_SETTINGS, indent=2))
        (self.folder / "GEMINI.md").write_text("Answer briefly.\n")
        (self.folder / "trustedFolders.json").write_text(json.dumps({str(self.home.project): "TRUST_FOLDER"}))
        self.variables = {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": "made-up"}
        self.options = []

    def settings(self):
        files = [self.folder / "settings.json", self.folder / "GEMINI.md", *self.folder.glob("policies/*")]
        return {file.name: file.read_text() for file in files}

    def run(self, prompt, folder):
        self.home.run([self.program, "--prompt", prompt, *self.options], cwd=folder, **self.variables)

    def is_a_turn(self, path, body):
        return "streamGenerateContent" in path and bool(body.get("tools"))

    def tools_in(self, body):
        return [function["name"] for tool in body["tools"] for function in tool.get("functionDeclarations", ())]

    def answer(self, path, body, step):
        if "countTokens" in path:
            return "application/json", json.dumps({"totalTokens": 1})
        if isinstance(step, Say):
            part = {"text": step.text}
        else:
            is_shell = isinstance(step, Shell)
            call = Call("run_shell_command", {"command": step.command}) if is_shell else step
            part = {"functionCall": {"name": call.tool if is_shell else f"mcp_qmd_{call.tool}", "args": call.arguments}}
        reply = {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 5000, "candidatesTokenCount": 1, "totalTokenCount": 5001},
        }
        return events((None, reply)) if "streamGenerateContent" in path else ("application/json", json.dumps(reply))


DRIVER = Gemini
