"""What the fitted ranking promises: other wordings, the parts of a question, short replies, and no withholding."""

import pytest

from retrieval.query.small_talk import is_small_talk
from retrieval.rank.model import feature_names
from retrieval.rank.weights import FITTED, Tuned

ERRANDS = {
    f"memory/2026-11-{day:02}.md": f"## Errands\n\n- Bought {thing} at the market\n"
    for day, thing in enumerate(("figs", "tea", "rope", "soap", "nails", "flour", "candles", "string"), 1)
}
FIRINGS = {
    f"firings/{glaze}.md": f"The kiln firing schedule for the {glaze} glaze runs overnight, and needs a slow start.\n"
    for glaze in ("celadon", "tenmoku", "shino", "ash", "salt", "tin", "lead", "copper", "iron", "cobalt")
}


def test_the_weights_name_only_what_the_code_has():
    weighed = {name for sets in (FITTED.first, FITTED.final) for weights in sets.values() for name in weights}
    assert weighed.isdisjoint(FITTED.priors)
    assert {*weighed, *FITTED.priors} == set(feature_names()), "fit the weights again"
    assert FITTED.tuned.keys() == Tuned.__annotations__.keys()


def test_another_wording_finds_what_the_question_does_not(box):
    box.index({**ERRANDS, "MEMORY.md": "- Redis was retired since its eviction lost carts\n"})
    question = "why did we drop the cache we bought?"
    assert "eviction" not in box.recalled(question)
    assert "eviction" in box.recalled(question, "--also", "Redis retired", "--also", "Redis removed since", "-n", 1)


def test_a_wording_that_misses_does_not_bury_the_questions_own_answer(box):
    box.index({**ERRANDS, "MEMORY.md": "- The spare key is in the blue jug\n"})
    assert "blue jug" in box.recalled("where is the spare key?", "--also", "duplicate latchkey", "--also", "备用钥匙")


def test_only_the_question_names_days(box):
    box.index({"memory/2026-03-07.md": "fired the kiln to 900", "memory/2026-09-01.md": "fired the kiln to 1200"})
    assert "900" in box.recalled("kiln on March 7", "--also", "kiln on September 1", "-n", 1)


@pytest.mark.parametrize("budget", [120, 900])
def test_each_part_of_a_question_is_served(box, budget):
    box.index({**FIRINGS, "MEMORY.md": "- Rent goes to the landlord by transfer\n"})
    question = "What is the overnight kiln firing schedule for a glaze, and how is the landlord paid?"
    shown = box.recalled(question, "--budget", budget)
    assert ("firing schedule" in shown, "by transfer" in shown) == (True, True)


def test_a_clear_answer_gets_a_short_reply(box):
    box.index({**FIRINGS, **ERRANDS, "MEMORY.md": "- The kiln's thermocouple serial is zq81xv\n"})
    clear, vague = (box.json("memory_search", question) for question in ("kiln thermocouple serial", "kiln"))
    assert "zq81xv" in clear["results"][0]["snippet"]
    assert 3 * clear["tokens"] < vague["tokens"]


@pytest.mark.models
@pytest.mark.parametrize("question", ["how do volcanoes form?", "火山是怎么形成的？", "thanks!"])
def test_a_doubtful_search_still_shows_its_best_lines(example, question):
    reply = example.json("memory_search", question)
    assert (bool(reply["results"]), reply["confidence"], reply["warnings"]) == (True, "low", [])


@pytest.mark.parametrize(
    ("old", "was", "new"),
    [
        ("- The studio's evening pottery class meets upstairs every week", "upstairs", "upstairs and outside"),
        ("- The studio's evening pottery class meets upstairs every week", "upstairs", "downstairs"),
        ("| What | Where |\n|---|---|\n| Evening pottery class | upstairs |", "upstairs", "downstairs"),
    ],
)
def test_a_correction_leads_old_logs_in_nearly_its_words(box, old, was, new):
    logs = {f"memory/2026-11-{day}.md": f"{old}\n" for day in (10, 17)}
    box.index({"MEMORY.md": f"{old}\n", **logs})
    box.ok("memory", "correct", f"MEMORY.md#L{len(old.splitlines())}", new, "--was", was, "--apply")
    first = box.json("memory_search", "where does the evening pottery class meet?")["results"][0]
    assert (first["path"], new in first["snippet"]) == ("MEMORY.md", True)


def test_a_correction_is_no_repeat_of_the_log_that_leads_it(box):
    old = "- The studio's big evening pottery class for keen adult beginners meets upstairs in the old mill annex"
    box.index({"MEMORY.md": f"{old}\n", "memory/2026-11-10.md": f"{old}\n"})
    box.ok("memory", "correct", "MEMORY.md#L1", "sometimes meets", "--was", "meets", "--apply")
    assert "sometimes" in box.recalled("where did the evening pottery class meet before?")


def test_a_weight_or_setting_that_is_gone_is_named_and_ignored(box):
    box.write("a.md", "kiln")
    box.configure("collections: {mem: {path: '{root}'}}\nretrieval: {abstain: true, weights: {heading: 2, date: 1}}")
    warned = box.ok("update").err
    assert ("retrieval.abstain" in warned, "weights.heading" in warned, "weights.date" in warned) == (True, True, False)
    assert box.files("kiln") == ["a.md"]


def test_the_config_replaces_a_fitted_weight(box):
    box.write("a.md", "the kiln is **hot**")
    box.configure("collections: {mem: {path: '{root}'}}\nretrieval: {keyword_weights: {bold: -7}}")
    box.ok("update")
    assert box.json("search", "kiln", "--explain")[0]["explain"]["signals"]["bold"] == -7


def test_a_reply_that_a_limit_cuts_short_is_not_called_complete(box):
    box.index({"a.md": "The spare key is in the jug", "b.md": "The spare key is in the van"})
    levels = [box.json("memory_search", "spare key", *flags)["confidence"] for flags in ([], ["-n", 1])]
    assert levels == ["high", "medium"]


@pytest.mark.parametrize(
    ("simplified", "traditional"), [("为什么换了窑炉", "為什麼換了窯爐"), ("现在用哪个窑炉", "現在用哪個窯爐")]
)
def test_a_question_in_traditional_characters_gives_the_same_cues(box, simplified, traditional):
    box.index({"memory/2026-11-01.md": "- 用的是旧窑炉\n", "memory/2026-12-01.md": "- 因为漏气，换了窑炉\n"})
    first, second = (box.json("search", text, "--explain") for text in (simplified, traditional))
    assert [hit["explain"]["signals"] for hit in first] == [hit["explain"]["signals"] for hit in second] != []


def test_thanks_in_traditional_characters_are_small_talk():
    assert is_small_talk("謝謝")


@pytest.mark.parametrize(
    "fields", ['entities:["kiln"] importance:9', "Entities: [kiln] Importance: 9", "实体：【kiln】 重要性：9"]
)
def test_the_fields_of_an_event_count_however_they_are_typed(box, fields):
    box.index({"memory/2026-12-01.md": f"- {fields} The door cracked\n"})
    (hit,) = box.json("search", "kiln door", "--explain")
    assert hit["explain"]["signals"].keys() >= {"entities", "importance"}
