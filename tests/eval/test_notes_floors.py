"""Replies, reviews and the prompt hook on the suites that are in the repository, must not get worse."""

import json
import shutil
from datetime import date
from functools import cache
from statistics import mean

import pytest

from eval import hook, review
from eval.suites import load_suite, read_prompts
from indexer.models.local.onnx_runner import _Network
from tests.helpers import REPOSITORY

pytestmark = [pytest.mark.models, pytest.mark.recall]

# They allow for a few questions, since int8 exports vary with the CPU.
AT_LEAST = {"complete": 0.85, "latest": 0.75, "current": 0.36, "first": 0.45, "sure": 0.35, "warned": 0.2}
AT_MOST = {"doubted": 0.15, "misled": 0.2, "printed": 780, "over": 0}


@pytest.fixture
def each_text_run_once(monkeypatch):
    """The hook and the replies ask the same questions. The real models answer, one text a call, and so always alike."""
    monkeypatch.setattr(_Network, "run", cache(_Network.run))


def test_conversations_answer_as_well_as_they_did(box):
    overall = box.json("eval", REPOSITORY / "suites/conversations", "-p", "hybrid", "--replies-only")["settings"][0][
        "overall"
    ]
    assert (overall["questions"], overall["over"]) == (144, 0)
    assert overall["complete"] >= 0.8, overall


@pytest.mark.usefixtures("each_text_run_once")
def test_replies_reviews_and_the_hook_have_not_got_worse(box):
    """One test, so that the suite is embedded once: `eval` takes the vectors of the workspaces' own indexes."""
    suite = shutil.copytree(REPOSITORY / "suites/notes", box.base / "suite", ignore=shutil.ignore_patterns(".qmd"))
    scores = []
    hook_marks = []
    ordinary = read_prompts(REPOSITORY / "suites/ordinary-prompts.jsonl")

    def ask(prompt, day):
        return box.ok("hook", "prompt", json.dumps({"prompt": prompt}), QMD_NOW=str(day)).out

    for workspace in load_suite(suite, date.today()):
        box.root = workspace.folder
        box.index({}, embed=True)
        scores.append(review.score(workspace, box.json("memory", "review")))
        hook_marks.append(hook.marks(ask, workspace.cases, ordinary[len(hook_marks) :: 2]))
    english, chinese = hook_marks
    assert mean(english["evidence"] + chinese["evidence"]) >= 0.68
    assert mean(english["silent, ordinary"] + chinese["silent, ordinary"]) >= 0.9
    assert max(english["tokens"] + chinese["tokens"]) <= 300
    assert [score.outdated for score in scores] == [16, 13]
    assert all(score.paired >= 0.55 * score.outdated for score in scores), scores

    overall = box.json("eval", suite, "-p", "full", "--replies-only")["settings"][0]["overall"]
    assert overall["questions"] == 200
    too_low = {name: overall[name] for name, floor in AT_LEAST.items() if overall[name] < floor}
    too_high = {name: overall[name] for name, ceiling in AT_MOST.items() if overall[name] > ceiling}
    assert not too_low | too_high, {name: overall[name] for name in AT_LEAST | AT_MOST}

    box.root = suite / "en"
    news = "The owner raised the limit: from now on only things over £250 wait a night before being ordered."
    box.ok("memory", "save", news)
    findings = box.json("memory", "review")["findings"]
    overtaken = next(each["fact"]["text"] for each in findings if "£250" in each["other"]["text"])
    assert overtaken.startswith("- Anything over £150"), "a fact that a line restates outranks one that is only like it"
