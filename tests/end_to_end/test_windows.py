"""Stand-ins for Windows, which no test has run on: its shell, its console, and its lack of a resident process."""

import json
import re
import shutil
import subprocess
import sys
import threading
import time

import pytest

from indexer.store.paths import IndexPaths
from indexer.support.locks import file_lock
from qmd.clients import base
from qmd.setup import launch
from tests.end_to_end.processes import wait_until
from tests.helpers import QMD
from tests.model_servers.mock import Answer, MockServer, configure

FACT = "- The spare key (备用钥匙) is under the café's jar."
POWERSHELL = shutil.which("pwsh")
WITHOUT_UNIX_SOCKETS = "from qmd.launcher import main, wire; wire.is_supported = False; main()"


def run_with(box, code, *argv, input="", **variables):
    command = [sys.executable, "-P", "-c", code, *argv]
    options = {"cwd": box.root, "env": box.env | variables, "capture_output": True, "timeout": 60}
    return subprocess.run(command, input=input, encoding="utf-8", **options)


@pytest.fixture
def installed_in(box, monkeypatch):
    def install(name):
        command = box.base / name / "qmd"
        command.parent.mkdir()
        command.symlink_to(QMD)
        box.env |= {"XDG_CACHE_HOME": str(command.parent), "QMD_DAEMON": "0"}
        monkeypatch.setattr(launch, "command_path", lambda: str(command))
        return command

    monkeypatch.setattr(base, "IS_WINDOWS", True)
    return install


def prompt_hook(box, client):
    (hook,) = box.json("setup", client, "--hooks")["hooks"]["UserPromptSubmit"][0]["hooks"]
    return hook


def test_hooks_and_jobs_are_written_for_powershell(box, installed_in):
    installed_in("O'Neil’s $HOME")
    folder = f"{box.base}/O''Neil’’s $HOME"
    claude, codex = prompt_hook(box, "claude"), prompt_hook(box, "codex")
    assert claude == {**codex, "command": codex["command"].replace("'codex'", "'claude'"), "shell": "powershell"}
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


def for_a_job(answer):
    """A rule for its full batches. The small ones with which a search catches up are slow."""
    return lambda asked: answer() if len(asked.body.get("input", "")) > 30 else time.sleep(0.1)


@pytest.fixture
def server(box):
    """It has embedded one note. The others are too many for a search to catch up on."""
    mock = MockServer()
    configure(box, mock.url)
    box.index({"MEMORY.md": "The kiln"}, embed=True)
    box.index({"memory/pots.md": "".join(f"- Pot number {number}\n" for number in range(300))})
    box.env["QMD_AUTO_EMBED"] = "1"
    yield mock
    mock.stop()


def has_a_job(box):
    with file_lock(IndexPaths(box.catalog).job_lock, wait=False) as is_free:
        return not is_free


@pytest.mark.slow
@pytest.mark.parametrize("command", ["vsearch", "query", "memory_search"])
def test_a_search_returns_while_a_detached_job_makes_the_vectors(box, server, command):
    released = threading.Event()
    server.rule = for_a_job(lambda: not released.wait(90))
    try:
        for _ in range(2):
            assert "being made in the background" in run_with(box, WITHOUT_UNIX_SOCKETS, command, "oven").stderr
        assert box.json("status")["needsEmbedding"]
    finally:
        released.set()
    wait_until(lambda: not box.json("status")["needsEmbedding"] and not has_a_job(box))
    assert run_with(box, WITHOUT_UNIX_SOCKETS, command, "oven").stderr == ""


@pytest.mark.slow
def test_a_detached_job_reports_its_failure_and_can_be_turned_off(box, server):
    def warning(**variables):
        return run_with(box, WITHOUT_UNIX_SOCKETS, "vsearch", "oven", **variables).stderr

    server.rule = for_a_job(lambda: Answer(401))
    for switch in ("QMD_DAEMON", "QMD_AUTO_EMBED"):
        assert "run `qmd embed`" in warning(**{switch: "0"})
    assert "being made in the background" in warning()
    wait_until(lambda: re.search("in the background failed: .*401", warning()))
    wait_until(lambda: not has_a_job(box))


WITH_A_CONSOLE = """
import os, sys
from qmd.launcher import main, wire

code_page = sys.argv.pop(1)
write = os.write


def write_in_the_code_page(descriptor, data):
    write(descriptor, bytes(data).decode(code_page, "replace").encode())
    return len(data)


# A Windows console reads bytes in its code page. Only the stream that `open` makes for it takes UTF-8.
os.write = write_in_the_code_page
for stream in (sys.stdin, sys.stdout, sys.stderr):
    stream.reconfigure(encoding=code_page)
wire.is_supported = False
main()
"""


@pytest.mark.slow
@pytest.mark.parametrize("code_page", ["cp437", "cp936", "cp1252"])
def test_text_is_whole_in_a_console_that_is_not_utf8(box, code_page):
    def shown(*argv, **options):
        return run_with(box, WITH_A_CONSOLE, code_page, *argv, **options)

    box.index({"MEMORY.md": f"{FACT}\n"})
    assert FACT in shown("search", "备用钥匙").stdout
    assert "没有.md" in shown("get", "没有.md").stderr
    payload = json.dumps({"prompt": "备用钥匙 spare key?"}, ensure_ascii=False)
    assert FACT in shown("hook", "prompt", "--deadline", "30", input=payload).stdout
