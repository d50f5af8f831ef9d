"""A new client takes one file. This adds the example of docs/architecture.md to a copy of the package."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.helpers import REPOSITORY
from tests.transcript_lines import MOMENT, append, as_jsonl

ACME = '''"""Acme Agent."""

from qmd.clients import base


class Acme(base.Client):
    name = "acme"
    title = "Acme Agent"

    def home(self, environment):
        return environment.home / ".acme"

    def tools(self, environment, launch):
        return [base.Setting(self.home(environment) / "settings.json", ("mcpServers", "qmd"), launch.server())]

    def hooks(self, environment, launch):
        events = {"start": "SessionStart", "prompt": "UserPrompt", "end": "SessionEnd"}
        return base.hook_groups(self.home(environment) / "settings.json", launch, events)

    def transcripts(self, environment):
        return base.transcripts_in(self.home(environment) / "chats", depth=0)

    def read(self, record, line, conversation):
        base.starts_in(conversation, record.get("cwd"))
        if speaker := base.SPEAKERS.get(str(record.get("role"))):
            yield from base.said(line, speaker, record.get("text"), record.get("time"))


CLIENT = Acme()
'''
DECIDED = "The job queue moves to Postgres."


@pytest.mark.slow
def test_one_file_gives_setup_hooks_and_recall(box):
    package = shutil.copytree(REPOSITORY / "qmd", box.base / "source/qmd")
    (package / "clients/acme.py").write_text(ACME)
    variables = {**box.env, "PYTHONPATH": str(package.parent), "QMD_DAEMON": "0", "PATH": ""}

    def qmd(*argv, **more):
        command = [sys.executable, "-P", "-m", "qmd", *argv]
        done = subprocess.run(
            command, cwd=box.root, env=variables | more, input="", capture_output=True, encoding="utf-8", check=False
        )
        return done.stdout + done.stderr

    said = {"user": "Which store should the job queue use?", "assistant": DECIDED}
    records = ({"cwd": str(box.root), "role": role, "text": text, "time": MOMENT} for role, text in said.items())
    append(box.base / "home/.acme/chats/talk.jsonl", as_jsonl(*records))
    settings = box.base / "home/.acme/settings.json"

    assert "acme" in qmd("setup", "--help")
    assert "Acme Agent:\n  created ~/.acme/settings.json" in qmd("setup", "--apply")
    assert "QMD_CLIENT=acme" in json.loads(settings.read_text())["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    assert f"Ended: {DECIDED}" in qmd("hook", "start", '{"session_id": "now"}', QMD_CLIENT="acme")
    assert "~/.acme/chats/talk.jsonl#L2" in qmd("memory_search", "Postgres")
    qmd("setup", "--remove", "--apply")
    assert not settings.exists()
