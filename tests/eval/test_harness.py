import json
from datetime import date

import pytest

from eval.measures import FILE_MEASURES, evidence_recall, file_measures
from eval.suites import Label, load_suite
from eval.summary import paired_interval
from tests.helpers import EXAMPLES


def test_evidence_recall_counts_characters_and_spans():
    line = Label("a.md", 1, "the first half of it, the other half too..", None)
    assert evidence_recall([line], [("a.md", "the first half of it,…"), ("b.md", line.text)]) == 0.5
    assert evidence_recall([line._replace(span="other")], [("a.md", "the first half of it,…")]) == 0


@pytest.mark.parametrize(
    ("wanted", "ranked", "expected"),
    [
        ("b", "ab", [0, 1, 1, 0.5, 0.6309]),
        ("aafz", "abcdefg", [1, 0.3333, 0.6667, 1, 0.6364]),
        ("k", "abcdefghijk", [0, 0, 0, 0.0909, 0]),
        ("abcdefghijkl", "abcdefghijkl", [1, 0.4167, 0.8333, 1, 1]),
        ("a", "", [0, 0, 0, 0, 0]),
    ],
)
def test_ranked_measures_are_those_of_trec_eval(wanted, ranked, expected):
    """A letter stands for a file."""
    measures = file_measures([Label(path, 1, "x", None) for path in wanted], list(ranked))
    assert [measures[name] for name in FILE_MEASURES] == pytest.approx(expected, abs=1e-4)


def test_paired_interval():
    assert paired_interval([0, 0, 0, 0], [1, 0, 1, 0]) == pytest.approx((0.5, -0.4187, 1.4187), abs=1e-4)


@pytest.mark.models
def test_presets_and_sweeps_are_compared_in_one_run(box):
    report = box.json("eval", EXAMPLES, "-p", "full,keyword,vector,hybrid,rank-fusion,blink", "--html", "report.html")
    figures = {each["name"]: each["overall"] for each in report["settings"]}
    assert figures["full"]["evidence"] >= 0.95
    assert figures["keyword"]["difference"]["evidence"]["high"] < 0
    assert figures["full"]["warned"] == 1
    assert "<polyline" in box.read("report.html")
    assert "http" not in box.read("report.html").replace("http-equiv", "")
    table = box.ok(
        "eval", EXAMPLES, "-p", "keyword", "--set", "entry_tokens=16,64", "--set", "keyword_weights.date=0"
    ).out
    assert "keyword entry_tokens=16" in table
    assert "type: working" in table
    assert len(list((box.base / "home/.cache/qmd/eval").glob("*/*.sqlite"))) == 3


@pytest.mark.slow
def test_the_budget_can_be_swept(box):
    usual, small = (
        each["overall"] for each in box.json("eval", EXAMPLES, "-p", "keyword", "--set", "budget=40")["settings"]
    )
    assert small["tokens"] <= 40 < usual["tokens"]


def test_a_notes_text_stays_text_in_the_page(box):
    box.write("a.md", "<script>alert(1)</script>")
    box.write("questions.jsonl", json.dumps({"question": "<img src=x>", "evidence": [{"path": "a.md", "line": 1}]}))
    box.ok("eval", ".", "-p", "keyword", "--html", "page.html")
    assert "&lt;script&gt;" in box.read("page.html")
    assert "<img" not in box.read("page.html")


def test_mistakes_are_named(box):
    assert "unknown setting 'weights.nope'" in box.fails("eval", EXAMPLES, "--set", "weights.nope=1")
    assert "unknown preset" in box.fails("eval", EXAMPLES, "-p", "best")
    box.write("a.md", "one line")
    box.write("questions.jsonl", '\n{"question": "q", "evidence": [{"path": "a.md", "line": 9}]}')
    assert "line 2: line 9 of a.md" in box.fails("eval", ".")


QUESTION = {"question": "which kiln?", "evidence": [{"path": "a.md", "line": 1}]}
QUERY = {"query": "kiln", "expected_files": ["a.md"]}


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ({"evidence": [{"path": "a.md", "line": "1"}]}, 'without quotes, not {"path": "a.md", "line": "1"}'),
        ({"evidence": [{"path": "a.md", "line": True}]}, "a 'line' a whole number"),
        ({"evidence": [{"path": "b.md", "line": 1}]}, "b.md is no file in the workspace"),
        ({"evidence": [{"path": "a.md", "line": 1, "span": "red"}]}, "the 'span' does not stand in line 1"),
        ({"evidence": "a.md"}, "'evidence' must be a list of objects"),
        ({"question": None}, "it lacks 'question'"),
        ({"question": ["a"]}, "'question' must be a string"),
        ({"question": " "}, "'question' must be a string that is not blank"),
        ({"now": 20261223}, "'now' must be a date"),
        ({"now": "23/12/2026"}, "'now' must be a date"),
        ({"layers": "raw"}, "'layers' must be a list"),
        ({"layers": ["logs"]}, "some of working, semantic"),
        (json.dumps([QUESTION]), "one whole JSON object"),
        (json.dumps(QUESTION, indent=2), "one whole JSON object"),
        (str(QUESTION), "it is not JSON"),
    ],
)
def test_a_question_of_the_wrong_shape_is_named(box, row, problem):
    box.write("a.md", "The kiln is blue.")
    box.write("questions.jsonl", row if isinstance(row, str) else json.dumps(QUESTION | row))
    error = box.fails("eval", ".", "-p", "keyword")
    assert "questions.jsonl, line 1: " in error
    assert problem in error


def test_a_labels_path_counts_however_it_is_spelled(box):
    file = box.write("memory/a.md", "The kiln is blue.")
    evidence = [{"path": path, "line": 1} for path in ("./memory/a.md", "memory//a.md", str(file))]
    box.write("questions.jsonl", json.dumps(QUESTION | {"evidence": evidence, "stale": None}))
    figures = box.json("eval", ".", "-p", "keyword")["settings"][0]["overall"]
    assert figures["evidence"] == figures["recall@5"] == 1


@pytest.mark.parametrize(
    ("fixture", "problem"),
    [
        ([QUERY], "an object with a list of 'queries'"),
        ({"queries": QUERY}, "'queries' must be a list"),
        ({"queries": ["kiln"]}, "'queries' must be a list of one or more objects"),
        ({"queries": [QUERY], "collection": 7}, "'collection' must be a name"),
        ({"queries": [QUERY, {"query": "kiln"}]}, "query 2: it lacks 'expected_files'"),
        ({"queries": [QUERY | {"query": 7}]}, "'query' must be a string"),
        ({"queries": [QUERY | {"expected_files": "a.md"}]}, "'expected_files' must be a list"),
        ({"queries": [QUERY | {"expected_files": [{"path": "a.md"}]}]}, "one or more paths"),
        ({"queries": [QUERY | {"expected_in_top_k": "three"}]}, "'expected_in_top_k' must be a whole number"),
        ({"queries": [QUERY | {"expected_in_top_k": None}]}, "at least 1, not null"),
    ],
)
def test_a_fixture_of_the_wrong_shape_is_named(box, fixture, problem):
    box.write("fixture.json", json.dumps(fixture))
    assert problem in box.fails("bench", "fixture.json")


def test_locomo_is_converted(box):
    turns = [
        {"speaker": "A", "dia_id": "D1:1", "text": "Hi."},
        {"speaker": "B", "dia_id": "D1:2", "text": "I got\na cat.", "blip_caption": "a cat"},
    ]
    questions = [
        {"question": "What pet?", "evidence": ["D1:2"], "category": 4},
        {"question": "A trap?", "evidence": ["D1:1"], "category": 5},
    ]
    sample = {
        "sample_id": "conv-7",
        "conversation": {"session_1": turns, "session_1_date_time": "1:56 pm on 8 May, 2023"},
        "qa": questions,
    }
    box.write("source.json", json.dumps([sample]))
    assert "1 questions; 1 were left out" in box.ok("eval", "suite", "--from-locomo", "source.json").out
    (case,) = load_suite(box.root / "suite", date.today())[0].cases
    assert case.evidence == (Label("memory/2023-05-08.md", 6, "- B: I got a cat. [photo: a cat]", None),)


@pytest.mark.models
def test_bench_reads_the_peers_fixtures(example):
    query = {
        "id": "db",
        "query": "why choose PostgreSQL",
        "type": "semantic",
        "expected_files": ["2026-11-03_DATABASE.md", "gone.md"],
        "expected_in_top_k": 3,
    }
    example.write("fixture.json", json.dumps({"version": 1, "collection": "workspace", "queries": [query]}))
    report = example.json("bench", "fixture.json")
    full = report["results"][0]["backends"]["full"]
    assert (full["precision_at_k"], full["mrr"], full["unmatched_expected_files"]) == (0.5, 1, ["gone.md"])
    assert list(report["summary"]) == ["bm25", "vector", "hybrid", "full"]
    assert "Summary:" in example.ok("bench", "fixture.json").out
