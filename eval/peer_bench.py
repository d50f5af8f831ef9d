"""tobi/qmd's bench fixtures: queries with the files that they should find."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any

from eval.suites import problem_in, text_in, wrong_value
from indexer.errors import QmdError
from indexer.sources.decode import decode
from retrieval.query.request import Mode

BACKENDS: dict[str, Mode] = {"bm25": "keyword", "vector": "vector", "hybrid": "hybrid", "full": "hybrid"}
_AVERAGED = {
    "precision": "precision_at_k",
    **{name: name for name in ("recall", "recall_at_1", "recall_at_3", "recall_at_5", "mrr", "f1", "latency_ms")},
}
_COLUMNS = ("precision", "recall", "mrr", "f1", "latency_ms")
_USUAL_TOP = 10

Search = Callable[[str, str, int], list[str]]
"""Takes a backend, a query and a count, and returns the URIs of the best files."""


def load_fixture(file: Path) -> dict[str, Any]:
    try:
        fixture: dict[str, Any] = json.loads(decode(file.read_bytes()).text)
        _check_fixture(fixture)
    except (ValueError, KeyError) as error:
        raise QmdError(f"Invalid fixture {file}: {problem_in(error)}") from error
    for number, query in enumerate(fixture["queries"], 1):
        try:
            _check_query(query)
        except (ValueError, KeyError) as error:
            raise QmdError(f"Invalid fixture {file}, query {number}: {problem_in(error)}") from error
    return fixture


def _are_names(items: object) -> bool:
    return isinstance(items, list) and all(isinstance(item, str) and item.strip() for item in items)


def _check_fixture(fixture: object) -> None:
    if not isinstance(fixture, dict):
        raise ValueError("it must be an object with a list of 'queries'")
    queries = fixture["queries"]
    if not isinstance(queries, list) or not queries or not all(isinstance(query, dict) for query in queries):
        raise wrong_value("queries", "a list of one or more objects", queries)
    collection = fixture.get("collection") or ""
    if not isinstance(collection, str) and not _are_names(collection):
        raise wrong_value("collection", "a name", collection)


def _check_query(query: dict[str, Any]) -> None:
    text_in(query, "query")
    files = query["expected_files"]
    if not files or not _are_names(files):
        raise wrong_value("expected_files", "a list of one or more paths", files)
    top = query.get("expected_in_top_k", _USUAL_TOP)
    if not str(top).isdecimal() or int(top) < 1:
        raise wrong_value("expected_in_top_k", "a whole number of at least 1", top)


def _is_same_file(found: str, expected: str) -> bool:
    return f"/{found}".lower().endswith("/" + expected.lower().removeprefix("qmd://").lstrip("/"))


def score_files(found: list[str], expected: list[str], top: int) -> dict[str, Any]:
    ranks = {
        want: next((rank for rank, file in enumerate(found, 1) if _is_same_file(file, want)), None) for want in expected
    }
    matched = [rank for rank in ranks.values() if rank]
    hits = sum(rank <= top for rank in matched)
    precision = hits / min(top, len(ranks))
    recall = len(matched) / len(ranks)
    return {
        "precision_at_k": precision,
        "recall": recall,
        **{f"recall_at_{depth}": sum(rank <= depth for rank in matched) / len(ranks) for depth in (1, 3, 5)},
        "mrr": 1 / min(matched) if matched else 0.0,
        "f1": 2 * precision * recall / (precision + recall) if matched else 0.0,
        "hits_at_k": hits,
        "total_expected": len(ranks),
        "top_files": found[:10],
        "matched_files": [want for want, rank in ranks.items() if rank],
        "unmatched_expected_files": [want for want, rank in ranks.items() if not rank],
    }


def run_fixture(fixture: dict[str, Any], search: Search) -> dict[str, Any]:
    results = []
    for query in fixture["queries"]:
        backends = {}
        top = int(query.get("expected_in_top_k", _USUAL_TOP))
        for backend in BACKENDS:
            started = time.perf_counter()
            found = search(backend, query["query"], max(top, 10))
            latency = round((time.perf_counter() - started) * 1000)
            backends[backend] = {
                **score_files(found, query["expected_files"], top),
                "latency_ms": latency,
            }
        results.append(
            {"id": query.get("id"), "query": query["query"], "type": query.get("type"), "backends": backends}
        )
    summary = {
        backend: {
            f"avg_{name}": fmean(result["backends"][backend][key] for result in results)
            for name, key in _AVERAGED.items()
        }
        for backend in BACKENDS
    }
    return {"results": results, "summary": summary}


def as_table(report: dict[str, Any]) -> str:
    row = "{:24.24} {:8} {:5.2f} {:6.2f} {:5.2f} {:5.2f} {:6.0f}".format
    lines = [f"{'Query':24} {'Backend':8} {'P@k':>5} {'Recall':>6} {'MRR':>5} {'F1':>5} {'ms':>6}"]
    for result in report["results"]:
        label = str(result["id"] or result["query"])
        for backend, figures in result["backends"].items():
            lines.append(row(label, backend, *(figures[_AVERAGED[name]] for name in _COLUMNS)))
    lines += ["", "Summary:"]
    for backend, figures in report["summary"].items():
        lines.append(row("mean", backend, *(figures[f"avg_{name}"] for name in _COLUMNS)))
    return "\n".join(lines)
