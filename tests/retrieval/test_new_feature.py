"""A new feature takes one file. `tests/eval/test_fit.py` shows that the fit finds it too."""

import importlib
import json
import sys

import pytest

from retrieval.rank import features, model
from retrieval.rank.columns import FEATURES, feature

LINK = """
from retrieval.rank.columns import feature

@feature
def link(candidates):
    return [float("://" in entry.text) for entry in candidates.entries]
"""
NOTES = {"a.md": "The kiln manual is lost", "b.md": "The kiln manual is said to be at https://kilns.example/manual"}


@pytest.fixture
def add_the_file(tmp_path, monkeypatch):
    def add():
        folder = tmp_path / "features"
        folder.mkdir()
        (folder / "link.py").write_text(LINK)
        monkeypatch.setattr(features, "__path__", [str(folder)])
        importlib.reload(model)

    yield add
    FEATURES.pop("link", None)
    sys.modules.pop(f"{features.__name__}.link", None)


def test_a_feature_changes_nothing_until_it_has_a_weight(box, add_the_file):
    box.configure("collections: {mem: {path: '{root}'}}")
    box.index(NOTES)
    before = box.json("search", "kiln manual", "--explain")
    add_the_file()
    assert box.json("search", "kiln manual", "--explain") == before
    box.configure("collections: {mem: {path: '{root}'}}\nretrieval: {keyword_weights: {link: -9}}")
    after = box.json("search", "kiln manual", "--explain")
    assert (after[-1]["file"], after[-1]["explain"]["signals"]["link"]) == (before[0]["file"], -9)


def test_eval_can_try_weights_for_it(box, add_the_file):
    for path, text in NOTES.items():
        box.write(path, text)
    box.write("questions.jsonl", json.dumps({"question": "kiln manual", "evidence": [{"path": "b.md", "line": 1}]}))
    add_the_file()
    report = box.json("eval", ".", "-p", "keyword", "--set", "keyword_weights.link=-9", "--set", "weights.link=-9")
    assert [each["overall"]["hit@1"] for each in report["settings"]] == [1, 0, 1]


def test_a_name_that_is_taken_is_refused():
    with pytest.raises(ValueError, match="two features are named bold"):

        @feature
        def bold(candidates):
            return candidates.zeros
