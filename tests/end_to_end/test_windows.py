"""Stand-ins for Windows, which no test has run on: its shell, its console, and its lack of a resident process."""

import json
import re
import shutil
import subprocess

import pytest

from qmd.operations import client_setup
from tests.helpers import QMD

FACT = "- The spare key (备用钥匙) is under the café's jar."
POWERSHELL = shutil.which("pwsh")


@pytest.fixture
def installed_in(box, monkeypatch):
    def install(name):
        command = box.base / name / "qmd"
        command.parent.mkdir()
        command.symlink_to(QMD)
        box.env |= {"XDG_CACHE_HOME": str(command.parent), "QMD_DAEMON": "0"}
        monkeypatch.setattr(client_setup, "command_path", lambda: str(command))
        return command

    monkeypatch.setattr(client_setup, "_IS_WINDOWS", True)
    return install


def prompt_hook(box, client):
    (hook,) = box.json("setup", client, "--hooks")["hooks"]["UserPromptSubmit"][0]["hooks"]
    return hook


def test_hooks_and_jobs_are_written_for_powershell(box, installed_in):
    installed_in("O'Neil’s $HOME")
    folder = f"{box.base}/O''Neil’’s $HOME"
    claude, codex = prompt_hook(box, "claude"), prompt_hook(box, "codex")
    assert claude == {**codex, "shell": "powershell"}
    assert "shell" not in codex  # it refuses a field that it does not know
    assert codex["command"].startswith(f"$env:XDG_CACHE_HOME='{folder}'; ")
    assert codex["command"].endswith(f"; & '{folder}/qmd' hook prompt")
    assert f"; & '{folder}/qmd' memory day`" in box.json("setup", "sync")[0]["payload"]["message"]


@pytest.mark.slow
@pytest.mark.skipif(not POWERSHELL, reason="needs PowerShell")
@pytest.mark.parametrize("folder", ["Program Files (x86)", "O'Neil’s $HOME `n", "张三 & co; %TEMP%"])
def test_powershell_runs_the_printed_hook_and_job(box, installed_in, folder):
    def run(command, text=""):
        argv = [POWERSHELL, "-NoProfile", "-Command", command]
        return subprocess.check_output(argv, input=text, cwd=box.root, env=without_cache, encoding="utf-8")

    without_cache = dict(box.env)
    cache = installed_in(folder).parent
    box.index({"MEMORY.md": f"{FACT}\n"})
    payload = json.dumps({"prompt": "备用钥匙 spare key?", "cwd": str(box.root)}, ensure_ascii=False)
    assert FACT in run(f"{prompt_hook(box, 'codex')['command']} --deadline 30", payload)
    job = re.search("`(\\$env:.*?) memory day`", box.json("setup", "sync")[0]["payload"]["message"])[1]
    assert json.loads(run(f"{job} setup claude --json"))["mcpServers"]["qmd"]["env"]["XDG_CACHE_HOME"] == str(cache)
