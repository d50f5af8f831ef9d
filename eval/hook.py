"""Measures the installed `qmd hook prompt`: `python -m eval.hook SUITE PROMPTS`. docs/evaluation.md has the figures."""

import json
import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from pathlib import Path

from eval.installed import copy_workspace, run_qmd
from eval.suites import Case, conversations_in, load_suite, read_prompts
from indexer.support.strings import letters_and_digits
from indexer.text.token_cost import count_tokens

Ask = Callable[[str, date], str]
"""Takes a prompt and the day on which it is typed, and returns what the hook prints."""


def marks(ask: Ask, cases: Sequence[Case], ordinary_prompts: Sequence[str]) -> dict[str, list[float]]:
    """Returns each measure's values, one for each prompt that it applies to."""
    found = defaultdict(list)
    for case in cases:
        printed = ask(case.question, case.now)
        if printed:
            found["tokens"].append(float(count_tokens(printed)))
        if case.evidence:
            found["evidence"].append(float(any(each.wording in letters_and_digits(printed) for each in case.evidence)))
        else:
            found["silent, unanswerable"].append(float(not printed))
    for prompt in ordinary_prompts:
        found["silent, ordinary"].append(float(not ask(prompt, cases[0].now)))
    return found


def _ask(workspace: Path, figures: dict[str, list[float]], prompt: str, day: date) -> str:
    payload = json.dumps({"cwd": str(workspace), "hook_event_name": "UserPromptSubmit", "prompt": prompt})
    started = time.perf_counter()
    printed = run_qmd(workspace, "hook", "prompt", stdin=payload, QMD_NOW=str(day))
    figures["seconds, speaking" if printed else "seconds, silent"].append(time.perf_counter() - started)
    return printed


def _add_conversations(workspace: Path) -> None:
    """Moves the conversations out of the workspace, and adds them as transcripts that were held in it."""
    files = conversations_in(workspace)
    for file in files:
        file.write_text(file.read_text("utf-8").replace("\n", f"\nfolder: {json.dumps(str(workspace))}\n", 1), "utf-8")
    if files:
        folder = shutil.move(files[0].parent, workspace.parent)
        run_qmd(workspace, "collection", "add", str(folder), "--transcripts", "--mask", "*.md")


def main(suite: Path, prompts: Path) -> None:
    figures: dict[str, list[float]] = defaultdict(list)
    for folder, cases in load_suite(suite, date.today()):
        with tempfile.TemporaryDirectory() as scratch:
            workspace = Path(scratch) / "workspace"
            copy_workspace(folder, workspace)
            _add_conversations(workspace)
            for command in (["update"], ["embed"], ["hook", "start"]):
                run_qmd(workspace, *command)
            for name, values in marks(partial(_ask, workspace, figures), cases, read_prompts(prompts)).items():
                figures[name] += values
    for name, values in sorted(figures.items()):
        print(f"{name:22} mean {statistics.mean(values):8.3f}   most {max(values):8.3f}   of {len(values)}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("Usage: python -m eval.hook SUITE PROMPTS")
    main(Path(sys.argv[1]), Path(sys.argv[2]))
