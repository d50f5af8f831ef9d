"""What a release offered must stay, unless the changelog removes it. `make surface` brings the lists up to date."""

import os
import re
from importlib import import_module
from pathlib import Path

import pytest

from tests.helpers import REPOSITORY
from tests.model_servers.mock import MockServer

HERE = Path(__file__).parent
IS_RECORDING = bool(os.environ.get("QMD_TEST_RECORD_SURFACE"))


def removed_names(changelog):
    """Those in backticks in the first column of its "Removed" tables."""
    tables = "".join(re.findall(r"(?ms)^### Removed$(.*?)(?=^#|\Z)", changelog))
    return set(re.findall(r"`([^`]+)`", " ".join(re.findall(r"(?m)^\|([^|]*)\|", tables))))


def is_removed(line, names, current):
    """Whether the line is about one of the names, and nothing is left of that name in that place."""
    for name in names:
        found = re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", line)
        if found and not any(re.match(rf"{re.escape(line[: found.end()])}(?![\w-])", each) for each in current):
            return True
    return False


def test_only_a_name_that_the_changelog_removes_may_go():
    names = removed_names("### Changed\n| `--csv` | a |\n### Removed\n| `--md`, `qmd ls` | use `--xml` |\n")
    current = {"qmd search", "qmd get --md: str"}
    lines = ["qmd search --md: switch", "qmd ls argument 1: str", "qmd get --md: switch", "qmd search --md-all: switch"]
    lines += ["qmd search --csv: switch", "qmd search --xml: switch"]
    assert [line for line in lines if is_removed(line, names, current)] == lines[:2]


@pytest.mark.parametrize(
    "part", ["commands", pytest.param("replies", marks=pytest.mark.slow), "servers", "plugin", "python_api"]
)
def test_the_surface_is_the_stored_one(box, part):
    file = HERE / f"surface/{part}.txt"
    current = {" ".join(line.split()) for line in import_module(f"tests.released.{part}").describe(box)}
    stored = set(file.read_text(encoding="utf-8").splitlines())
    names = removed_names((REPOSITORY / "CHANGELOG.md").read_text(encoding="utf-8"))
    stored -= {line for line in stored - current if is_removed(line, names, current)}
    if IS_RECORDING:
        stored |= current
        file.write_text("".join(f"{line}\n" for line in sorted(stored)), encoding="utf-8")
    gone = sorted(stored - current)
    assert not gone, "\n".join(["These have gone or changed, and CHANGELOG.md does not remove them:", *gone])
    new = sorted(current - stored)
    assert not new, "\n".join(["These are new. `make surface` promises them:", *new])


def test_every_released_config_key_is_accepted(box):
    box.write("a.md", "kiln")
    box.configure((HERE / "index.yml").read_text(encoding="utf-8"))
    assert box.ok("update").err == ""
    assert box.files("kiln") == ["a.md"]


def test_every_released_key_of_a_model_server_is_accepted(box):
    server = MockServer()
    box.configure((HERE / "model_servers.yml").read_text(encoding="utf-8").replace("{url}", server.url))
    checked = box.call("pull", SOME_KEY="key")
    server.stop()
    assert (checked.status, checked.err) == (0, "")
