"""Measures `qmd memory review` on workspaces with `stale` labels: `python -m eval.review suites/notes`."""

import argparse
import json
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from eval.installed import copy_workspace, run_qmd
from eval.suites import Label, Workspace, load_suite
from indexer.support.strings import letters_and_digits

_LONG_TERM = "MEMORY.md"

Json = dict[str, Any]


class Score(NamedTuple):
    outdated: int
    """The lines of `MEMORY.md` that have a `stale` label."""
    paired: int
    """The outdated lines that are listed with their newest value."""
    listed: int
    """The facts that are listed, outdated or not."""


def _shows(side: Json | None, label: Label, text: str) -> bool:
    """The text of a review cuts long lines short, and a value that the agent cannot read there does not count."""
    if side is None or side["path"] != label.path or not 0 <= label.line - side["line"] <= side["text"].count("\n"):
        return False
    quotes = (line for line in text.split("\n") if f"{side['citation']} " in line)
    return any(label.wording in letters_and_digits(quote) for quote in quotes)


def score(workspace: Workspace, reply: Json) -> Score:
    """`reply` is that of `qmd memory review --json`."""
    updates = [(old, case.evidence[0]) for case in workspace.cases for old in case.stale if old.path == _LONG_TERM]
    paired = {
        old.line
        for old, new in updates
        for finding in reply["findings"]
        if _shows(finding["fact"], old, reply["text"]) and _shows(finding["other"], new, reply["text"])
    }
    listed = {finding["fact"]["citation"] for finding in reply["findings"]}
    return Score(len({old.line for old, _ in updates}), len(paired), len(listed))


def _review(workspace: Workspace, copy: Path) -> Json:
    """The copy keeps its index, so a second run embeds nothing."""
    copy_workspace(workspace.folder, copy)
    today = max(case.now for case in workspace.cases)
    own_index = {"QMD_CONFIG_DIR": str(copy), "INDEX_PATH": str(copy / ".qmd/index.sqlite")}
    run = partial(run_qmd, copy, QMD_NOW=f"{today}T12:00", **own_index)
    run("update")
    run("embed")
    reply: Json = json.loads(run("memory", "review", "--json"))
    return reply


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--copies", type=Path, default=Path("build/review"), help="where the workspaces are indexed")
    arguments = parser.parse_args()
    for workspace in load_suite(arguments.suite, date.today()):
        name = workspace.folder.name
        found = score(workspace, _review(workspace, arguments.copies.resolve() / name))
        print(f"{name}: {found.paired} of {found.outdated} outdated facts paired, among {found.listed} facts listed")


if __name__ == "__main__":
    main()
