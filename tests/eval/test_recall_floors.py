"""Recall on a quick sample of each public suite must not drop. The suites lie beside the repository, not in it."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from tests.helpers import QMD, REPOSITORY

SHARED = REPOSITORY.parent / "shared"
pytestmark = [
    pytest.mark.models,
    pytest.mark.recall,
    pytest.mark.skipif(not (SHARED / "suites").is_dir(), reason="../shared/suites is absent, so recall is not checked"),
]


def copy_sample(workspace, target, files):
    """A workspace's first notes and the questions that they answer, since embedding a whole suite takes minutes."""
    notes = sorted(file.relative_to(workspace).as_posix() for file in workspace.rglob("*.md"))[:files]
    for note in notes:
        (target / note).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(workspace / note, target / note)
    lines = (workspace / "questions.jsonl").read_text(encoding="utf-8").splitlines()
    answered = [line for line in lines if all(item["path"] in notes for item in json.loads(line)["evidence"])]
    (target / "questions.jsonl").write_text("\n".join(answered), encoding="utf-8")


@pytest.mark.parametrize(
    ("workspaces", "files", "reranked_every", "floors"),
    [
        ("locomo/43", 29, 10, {"keyword": (0.83, 0.885), "hybrid": (0.84, 0.87), "full": (0.77, 0.79)}),
        ("lifebench-zh/fenghaoran", 70, 3, {"keyword": (0.70, 0.82), "hybrid": (0.72, 0.78), "full": (0.62, 0.68)}),
        ("xquad-cross/*", 10, 16, {"hybrid": (0.945, 0.99), "full": (0.85, 0.92)}),
    ],
)
def test_recall_has_not_dropped(box, workspaces, files, reranked_every, floors):
    """Floors are evidence@900 and recall@5. They allow for a question or two, since int8 exports vary with the CPU."""
    for workspace in (SHARED / "suites").glob(f"{workspaces}/"):
        copy_sample(workspace, box.root / workspace.name, files)
    for preset, (evidence, recalled_files) in floors.items():
        every = reranked_every if preset == "full" else 1
        overall = box.json("eval", ".", "--every", every, "-p", preset)["settings"][0]["overall"]
        assert overall["evidence"] >= evidence, preset
        assert overall["recall@5"] >= recalled_files, preset


def test_the_harness_agrees_with_the_outside_scorer(box):
    copy_sample(SHARED / "suites/locomo/26", box.root / "26", 9)
    command = [sys.executable, SHARED / "tools/score.py", QMD, box.root, "--every", "9"]
    printed = subprocess.run(command, env=box.env, capture_output=True, text=True, check=True).stdout
    outside = {name: float(value) for name, value in re.findall(r"(\S+)=([\d.]+)", printed)}
    full, keyword = (each["overall"] for each in box.json("eval", ".", "--every", 9, "-p", "full,keyword")["settings"])
    inside = full["evidence"], full["recall@5"], keyword["recall@5"]
    assert inside == pytest.approx(
        [outside[name] for name in ("evidence@900", "query:file@5", "search:file@5")], abs=0.001
    )
