import json

import numpy as np
import pytest

from eval import regression
from eval.regression import Choice
from qmd.cli import fit
from retrieval.rank.columns import FEATURES
from retrieval.rank.weights import FITTED, Fitted
from tests.helpers import EXAMPLES

THINGS = ("kiln", "wheel", "glaze", "shelf", "apron", "sponge")


def choices_made_with(weights):
    random = np.random.default_rng(7)
    choices = []
    for features in random.normal(size=(2000, 8, len(weights))):
        chosen = np.argmax(features @ weights + random.gumbel(size=8))
        choices.append(Choice(features, np.eye(8)[chosen], 1.0))
    return choices


def test_the_softmax_recovers_the_weights_behind_its_choices():
    weights, _ = regression.fit_softmax(choices_made_with([2.0, -1.0, 0.0]), np.zeros(3))
    assert weights == pytest.approx([2, -1, 0], abs=0.15)


def test_leaving_out_a_feature_costs_only_if_it_tells():
    choices = choices_made_with([0.5, 0.0])
    weights, hessian = regression.fit_softmax(choices, np.zeros(2))
    telling, idle = (
        regression.loss(choices, regression.without(at, weights, hessian)) - regression.loss(choices, weights)
        for at in range(2)
    )
    assert (telling > 100, idle < 5) == (True, True)


def test_the_logistic_fit_recovers_its_weights():
    random = np.random.default_rng(7)
    values = random.normal(size=4000)
    outcomes = 1 - 2 * values + random.logistic(size=4000) > 0
    weights = regression.fit_logistic([{"x": x} for x in values], list(outcomes), [1.0] * 4000)
    assert weights == pytest.approx({"base": 1, "x": -2}, abs=0.15)


@pytest.mark.models
def test_a_workspace_has_no_part_in_the_weights_that_score_it(box, monkeypatch, capsys):
    """Two notes match each question. The bold one answers in one workspace, and the plain one in the other."""
    for workspace, answers in (("loud", "bold"), ("quiet", "plain")):
        rows = [{"question": "who owns a zeppelin?", "evidence": []}]
        for thing in THINGS:
            box.write(f"{workspace}/bold-{thing}.md", f"The {thing} is **blue**\n")
            box.write(f"{workspace}/plain-{thing}.md", f"The {thing} is green\n")
            evidence = [{"path": f"{answers}-{thing}.md", "line": 1}]
            rows.append({"question": f"what colour is the {thing}?", "evidence": evidence, "also": [f"{thing} hue"]})
        box.write(f"{workspace}/questions.jsonl", "\n".join(map(json.dumps, rows)))
    said = "".join(
        f"## {speaker}\n\n> The kiln is {colour}\n\n" for speaker, colour in (("User", "red"), ("Assistant", "grey"))
    )
    talks = box.write("../talks/shop/conversations/a.md", f"---\nformat: 1\n---\n\n{said}").parents[2]
    asked = {"question": "what colour is the kiln?", "evidence": [{"path": "conversations/a.md", "line": 7}]}
    box.write("../talks/shop/questions.jsonl", json.dumps(asked))
    prompts = box.write("prompts.jsonl", '{"prompt": "run the tests"}')
    monkeypatch.setenv("XDG_CACHE_HOME", str(box.base / "cache"))
    monkeypatch.setenv("QMD_MODEL_DIR", box.env["QMD_MODEL_DIR"])

    monkeypatch.setitem(FEATURES, "green", lambda found: [float("green" in each.text) for each in found.entries])

    def run(name):
        folder = box.base / name
        fit.main([box.root, talks], prompts, folder / "all.json", folder)
        return {file.stem: Fitted(**json.loads(file.read_text())) for file in folder.iterdir()}

    written = run("first")
    assert written["notes-quiet"].final["keywords"]["bold"] > 0 > written["notes-loud"].final["keywords"]["bold"]
    assert written["notes-loud"].final["keywords"]["green"] > 0, "a new feature is fitted"
    whole = written["all"]
    spoken, without_talks = (written[name].final["keywords"] for name in ("all", "talks-shop"))
    assert (spoken["user"] > 0 > spoken["conclusion"], "user" in without_talks) == (True, False)
    assert {name: spoken[name] for name in without_talks} == pytest.approx(without_talks, abs=0.002)
    assert (whole.priors, whole.tuned) == (FITTED.priors, FITTED.tuned)
    assert (whole.final.keys(), whole.answered.keys()) == (FITTED.final.keys(), FITTED.answered.keys())
    assert "notes, also" in capsys.readouterr().out
    assert run("second") == written


def test_a_fit_without_conversations_is_refused(box):
    with pytest.raises(SystemExit, match="a suite of conversations"):
        fit.main([EXAMPLES], box.write("prompts.jsonl", '{"prompt": "run the tests"}'), box.base / "weights.json")
