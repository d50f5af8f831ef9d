"""The resident process imports on its callers' threads, so one may come while another is halfway through a package."""

import subprocess
import sys

import pytest

WHILE_THE_VERBS_LOAD = """
import os, sys, threading, time
from pathlib import Path
from indexer.monitor import Monitor
from qmd.cli import typer_bridge
from qmd.cli.commands import memory_search
from qmd.config.environment import Environment
from qmd.index.opened import Index
from qmd.mcp_server import searches

halfway = threading.Event()

def stall(event, arguments):
    if event == "import" and arguments[0] == "qmd.memory.verbs.archiving":
        halfway.set()
        time.sleep(1)

sys.addaudithook(stall)
threading.Thread(target=__import__, args=("qmd.memory",)).start()
assert halfway.wait(60)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("searches.verb(Index(Environment(Path.cwd(), os.environ), None, Monitor()), 'list', {}, True)", "kiln.md"),
        ("list(typer_bridge.commands_in('memory').commands['memory'].commands)", "'sparks'"),
    ],
    ids=["tool", "command"],
)
def test_a_second_caller_finds_every_verb(box, call, expected):
    box.index({"memory/kiln.md": "- Fired the kiln.\n"})
    script = f"{WHILE_THE_VERBS_LOAD}\nprint({call})"
    done = subprocess.run([sys.executable, "-c", script], cwd=box.root, env=box.env, capture_output=True, text=True)
    assert expected in done.stdout, done.stderr
