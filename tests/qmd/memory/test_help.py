"""How a verb is found and offered."""

import json
import os
import pkgutil
import shutil
import subprocess
import sys

import pytest

import qmd.memory
from qmd.memory import VERBS, Group
from qmd.memory.registry import verb
from tests.helpers import REPOSITORY

NEW_VERB = '''
from typing import Annotated

from qmd.memory import plaintext
from qmd.memory.registry import Group, Reply, saved, verb
from qmd.memory.workspace import Workspace


@verb(group=Group.WRITE, writes=True, tool=True)
def idea(workspace: Workspace, text: Annotated[str, "The idea."]) -> Reply:
    """Keep an idea for later."""
    with workspace.editing("memory/ideas.md", "# Ideas") as note:
        line = note.append(f"- {plaintext.inline(text)}")
    return saved(note, line)
'''
USES_OF_IT = """
import asyncio, json, sys
from pathlib import Path
import qmd
from tests.helpers import Sandbox
from tests.released import replies
from mcp import Client, StdioServerParameters

box = Sandbox(Path(sys.argv[1]))
box.ok("memory", "idea", "by command")
qmd.memory.idea(box.memory, "by function")
box.ok(*next(argv for argv in replies.calls() if argv[:2] == ["memory", "idea"]))

async def by_tool():
    argv = ["-m", "qmd", "mcp", "--write"]
    server = StdioServerParameters(command=sys.executable, args=argv, env=box.env, cwd=box.root)
    async with Client(server) as client:
        await client.call_tool("memory_idea", {"text": "by tool"})

asyncio.run(by_tool())
print(json.dumps([box.read("memory/ideas.md"), box.ok("memory", "--help").out, qmd.memory.__all__]))
"""


def groups_in(help_text):
    _, _, _, *sections = help_text.split("\n\n")
    rows = (section.strip().split("\n") for section in sections)
    return {title.removesuffix(":"): [row.split()[0] for row in listed] for title, *listed in rows}


def test_the_help_shows_every_verb_in_its_group(box):
    shown = groups_in(box.ok("memory", "--help").out)
    listed = [name for name, each in VERBS.items() if each.group is not Group.HIDDEN]
    assert sorted(name for names in shown.values() for name in names) == sorted([*listed, "search", "get", "vault"])
    assert all(name in shown[VERBS[name].group.value] for name in listed)
    assert shown["Events and facts (brain layout)"] == ["decay", "entity", "event", "fact", "relation"]


def test_no_verb_has_the_name_of_a_module():
    """Importing the module would replace the function in `qmd.memory`."""
    assert {module.name for module in pkgutil.iter_modules(qmd.memory.__path__)}.isdisjoint(qmd.memory.__all__)


def test_a_verb_cannot_take_the_name_of_another():
    with pytest.raises(ValueError, match=r"declared in qmd\.memory\.verbs\.daily already"):
        verb("save")(print)


@pytest.mark.slow
def test_a_new_file_is_a_verb_everywhere(box):
    shutil.copytree(REPOSITORY / "qmd", box.base / "source/qmd")
    (box.base / "source/qmd/memory/verbs/ideas.py").write_text(NEW_VERB, encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "-P", "-c", USES_OF_IT, box.base / "other"],
        env={**box.env, "PYTHONPATH": os.pathsep.join(map(str, [box.base / "source", REPOSITORY]))},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    note, help_text, names = json.loads(done.stdout)
    assert note == "# Ideas\n\n- by command\n\n- by function\n\n- kiln\n\n- by tool\n"
    assert "idea" in groups_in(help_text)["Write"]
    assert "idea" in names
