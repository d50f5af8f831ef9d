"""Measures `qmd memory review` on workspaces with labels: `python -m eval.review suites/notes`."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from eval.suites import Label, Workspace, load_suite

JUDGEMENTS = "review.jsonl"
_LONG_TERM = "MEMORY.md"

Json = dict[str, Any]


class Score(NamedTuple):
    outdated: int
    """The lines of `MEMORY.md` that have a `stale` label."""
    paired: int
    """Those of them that are listed with the line that overtook them."""
    listed: int
    worthwhile: int
    unjudged: list[Json]
    """Findings that no label or judgement covers. They count as not worth acting on."""


def _holds(side: Json | None, label: Label) -> bool:
    if side is None or side["path"] != label.path:
        return False
    return bool(0 <= label.line - side["line"] <= side["text"].count("\n"))


def _citations(finding: Json) -> tuple[str, str | None]:
    other = finding["other"]
    return finding["fact"]["citation"], other and other["citation"]


def _judgements(workspace: Workspace) -> dict[tuple[str, str | None], bool]:
    file = workspace.folder / JUDGEMENTS
    if not file.exists():
        return {}
    rows = map(json.loads, file.read_text(encoding="utf-8").splitlines())
    return {(row["fact"], row["other"]): row["worthwhile"] for row in rows}


def score(workspace: Workspace, findings: list[Json]) -> Score:
    """`findings` are those of `qmd memory review --json`."""
    updates = {label: case.evidence[0] for case in workspace.cases for label in case.stale if label.path == _LONG_TERM}
    judgements = _judgements(workspace)
    paired = 0
    worthwhile = 0
    unjudged = []
    for finding in findings:
        if any(_holds(finding["fact"], old) and _holds(finding["other"], new) for old, new in updates.items()):
            paired += 1
            worthwhile += 1
        elif _citations(finding) in judgements:
            worthwhile += judgements[_citations(finding)]
        else:
            unjudged.append(finding)
    return Score(len(updates), paired, len(findings), worthwhile, unjudged)


def _review(workspace: Workspace, copy: Path) -> list[Json]:
    """The copy keeps its index, so a second run embeds nothing."""
    shutil.copytree(workspace.folder, copy, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".qmd"))
    today = max(case.now for case in workspace.cases)
    variables = {**os.environ, "QMD_NOW": f"{today}T12:00", "QMD_WORKSPACE": str(copy), "QMD_CONFIG_DIR": str(copy)}
    variables["INDEX_PATH"] = str(copy / ".qmd/index.sqlite")

    def run(*words: str) -> bytes:
        return subprocess.check_output([sys.executable, "-m", "qmd", *words], cwd=copy, env=variables)

    run("update")
    run("embed")
    findings: list[Json] = json.loads(run("memory", "review", "--json"))["findings"]
    return findings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--copies", type=Path, default=Path("build/review"), help="where the workspaces are indexed")
    arguments = parser.parse_args()
    for workspace in load_suite(arguments.suite, date.today()):
        name = workspace.folder.name
        found = score(workspace, _review(workspace, arguments.copies.resolve() / name))
        print(
            f"{name}: {found.paired} of {found.outdated} outdated facts paired;"
            f" {found.worthwhile} of {found.listed} findings worth acting on"
        )
        for finding in found.unjudged:
            print(f"  not judged in {JUDGEMENTS}: {json.dumps(finding, ensure_ascii=False)}")


if __name__ == "__main__":
    main()
