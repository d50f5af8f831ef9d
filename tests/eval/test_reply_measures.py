import json
import re
import subprocess
import sys
from datetime import date

import pytest

from eval.measures import REPLY_SHARES, text_measures
from eval.suites import Case, Label
from indexer.text.token_cost import count_tokens
from tests.helpers import QMD, REPOSITORY

SCORER = REPOSITORY.parent / "shared/tools/answers.py"
NEW = Label("new.md", 1, "- The **port** is 9090.", None)
OLD = Label("old.md", 1, "- The port is 8080.", None)
CASE = Case("port", "which port?", "all", date(2026, 12, 23), (NEW,), ())

NOTES = {
    "MEMORY.md": "# Memory\n\n## Kiln\n\n- The glaze firing peaks at 1240 degrees.\n",
    "memory/2026-11-02.md": "# 2026-11-02\n\n- The invoice printer stands in the hallway.\n",
    "memory/2026-12-01.md": "# 2026-12-01\n\n- Moved it to the attic today.\n",
    "memory/2026-12-10.md": "# 2026-12-10\n\n- Marta ordered forty kilos of stoneware clay.\n",
    "docs/guide.md": "# Guide\n\nA glaze firing peaks at whatever degrees the maker of the glaze advises.\n",
}
GLAZE = {"path": "MEMORY.md", "line": 5}
HALLWAY = {"path": "memory/2026-11-02.md", "line": 3}
ATTIC = {"path": "memory/2026-12-01.md", "line": 3}
CLAY = {"path": "memory/2026-12-10.md", "line": 3}
QUESTIONS = {
    "headed": {"question": "glaze firing peaks at how many degrees?", "evidence": [GLAZE], "context": ["Kiln"]},
    "unheaded": {"question": "glaze firing peaks at how many degrees?", "evidence": [GLAZE], "context": ["Oven"]},
    "stale": {"question": "where is the invoice printer?", "evidence": [ATTIC], "stale": [HALLWAY]},
    "fresh": {"question": "how much stoneware clay was ordered?", "evidence": [CLAY], "stale": [HALLWAY]},
    "missed": {"question": "zeppelin mooring fee", "evidence": [CLAY]},
    "unknown": {"question": "zeppelin mooring fee", "evidence": []},
    "misled": {"question": "Marta ordered stoneware clay", "evidence": []},
}


@pytest.fixture
def suite(box):
    for path, text in NOTES.items():
        box.write(path, text)
    rows = [{"id": name, "type": name, "now": "2026-12-23", **row} for name, row in QUESTIONS.items()]
    box.write("questions.jsonl", "\n".join(map(json.dumps, rows)))
    return box


def measured(case, text, budget=900):
    return text_measures(case, text, budget)


def test_a_reply_is_complete_with_every_line_and_its_context():
    assert measured(CASE, "new.md#L1\nthe port is 9090")["complete"] == 1
    assert measured(CASE._replace(evidence=(NEW, OLD)), NEW.text)["complete"] == 0
    assert measured(CASE._replace(evidence=(NEW._replace(span="9090"),)), "…9090")["complete"] == 1
    assert measured(CASE._replace(context=("Staging",)), NEW.text)["complete"] == 0
    assert measured(CASE._replace(context=("Staging",)), f"new.md#L1 Staging\n{NEW.text}")["complete"] == 1


@pytest.mark.parametrize(
    ("shown", "latest", "current"), [([NEW], 1, 1), ([NEW, OLD], 1, 1), ([OLD, NEW], 1, 0), ([OLD], 0, 0), ([], 0, 0)]
)
def test_the_newest_value_must_be_shown_and_lead(shown, latest, current):
    measures = measured(CASE._replace(stale=(OLD,)), "\n".join(label.text for label in shown))
    assert (measures["latest"], measures["current"]) == (latest, current)


def test_a_line_past_the_budget_earns_nothing():
    text = f"{'x' * 16}\n{NEW.text}"
    assert measured(CASE, text, 10) == {"complete": 1, "over": 0, "printed": 10}
    assert measured(CASE, text, 9) == {"complete": 0, "over": 1, "printed": 10}


def test_each_measure_is_a_mean_over_the_questions_that_it_applies_to(suite):
    (setting,) = suite.json("eval", ".", "-p", "keyword")["settings"]
    overall = setting["overall"]
    expected = {"complete": 0.4, "latest": 0.5, "current": 0.5, "warned": 0.5, "doubted": 0.2, "over": 0}
    expected |= {"first": 0.6, "sure": 5 / 7, "misled": 0.6}
    assert {name: overall[name] for name in REPLY_SHARES} == pytest.approx(expected)
    by_type = setting["byType"]
    assert [name for name, figures in by_type.items() if figures["complete"]] == ["fresh", "headed"]
    assert (by_type["headed"]["latest"], by_type["headed"]["wasted"], by_type["unknown"]["complete"]) == (None,) * 3
    assert overall["wasted"] == (by_type["unknown"]["wasted"] + by_type["misled"]["wasted"]) / 2


@pytest.mark.models
def test_the_sizes_are_those_of_what_memory_search_prints(suite):
    suite.index({}, embed=True)
    by_type = suite.json("eval", ".", "--replies-only")["settings"][0]["byType"]
    for name, row in QUESTIONS.items():
        size = count_tokens(suite.ok("memory_search", row["question"]).out.strip())
        assert by_type[name]["printed" if row["evidence"] else "wasted"] == size, name


def test_the_tables_and_the_page_show_them(suite):
    recall, replies = suite.ok("eval", ".", "-p", "keyword", "--html", "page.html").out.split("\n\n")
    assert "hit@1" in recall
    heading, _, _, overall, *_ = (line.split() for line in replies.split("\n"))
    assert heading == ["setting", "n", *REPLY_SHARES, "printed", "wasted"]
    assert overall[:8] == ["keyword", "7", "0.400", "0.600", "0.500", "0.500", "0.714", "0.600"]
    assert "<th>complete</th>" in suite.read("page.html")
    assert "<td>7</td><td>0.400</td><td>0.600</td>" in suite.read("page.html")


def test_replies_only_leaves_out_the_file_measures(suite):
    whole = suite.json("eval", ".", "-p", "keyword")["settings"][0]["overall"]
    quick = suite.json("eval", ".", "-p", "keyword", "--replies-only")["settings"][0]["overall"]
    changed = {name for name in whole if whole[name] != quick[name]} - {"p50Ms", "p95Ms"}
    assert {name: quick[name] for name in changed} == dict.fromkeys(
        ["hit@1", "recall@5", "recall@10", "mrr", "ndcg@10"]
    )
    assert "hit@1" not in suite.ok("eval", ".", "-p", "keyword", "--replies-only").out


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"context": "Kiln"}, "'context' must be a list of strings"),
        ({"context": ["**"]}, "each with a letter or digit"),
        ({"stale": HALLWAY}, "'stale' must be a list of objects"),
        ({"stale": [{"path": "MEMORY.md"}]}, "it lacks 'line'"),
        ({"stale": [{"path": "MEMORY.md", "line": "5"}]}, "a 'line' a whole number"),
        ({"stale": [{"path": "MEMORY.md", "line": 99}]}, "line 99 of MEMORY.md is blank or past its end"),
        ({"stale": [{**HALLWAY, "span": "."}]}, "no text with a letter or digit"),
        ({"stale": [HALLWAY], "evidence": []}, "without 'evidence' can have no"),
    ],
)
def test_a_wrong_label_is_named(suite, fields, problem):
    suite.write("questions.jsonl", json.dumps({"question": "q", "evidence": [GLAZE], **fields}))
    error = suite.fails("eval", ".", "-p", "keyword")
    assert "questions.jsonl, line 1: " in error
    assert problem in error


@pytest.mark.models
@pytest.mark.skipif(not SCORER.is_file(), reason="../shared/tools is absent")
def test_the_measures_agree_with_the_outside_scorer(suite):
    command = [sys.executable, SCORER, QMD, suite.root]
    printed = subprocess.run(command, env=suite.env, capture_output=True, text=True, check=True).stdout
    outside = {name: float(value) for name, value in re.findall(r"(\S+)=([\d.]+)", printed)}
    inside = suite.json("eval", ".", "--replies-only")["settings"][0]["overall"]
    assert [inside[name] for name in REPLY_SHARES] == pytest.approx([outside[name] for name in REPLY_SHARES], abs=0.001)
    assert [inside["printed"], inside["wasted"]] == pytest.approx([outside["tokens"], outside["wasted"]], abs=0.5)
