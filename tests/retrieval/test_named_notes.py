"""A note's name, path or alias finds it first."""

import pytest

from tests.helpers import Sandbox

MENTIONS = "orchard-plan.md, [[orchard-plan]], projects/orchard-plan.md, Fruit Scheme, 果园计划, TCP/IP, Bob, Big Oven"
NOTES = {
    "MEMORY.md": "# Orchard plan\n\n" + "".join(f"- {number}: see {MENTIONS}\n" for number in range(150)),
    "memory/2026-12-01.md": "- pruned the pears\n",
    "memory/2026-12-02.md": "- copied from 2026-12-01.md, which is memory/2026-12-01.md\n",
    "projects/orchard-plan.md": "---\naliases:\n  - Fruit Scheme\n  - 果园计划\n---\n# Trees\n\n- six pears #fruit\n",
    "archive/old/orchard-plan.md": "- four plums\n",
    "net.md": "---\nalias: TCP/IP, the stack\n---\nPackets go astray.\n",
    "people/Robert Ash.md": '---\nAliases: ["Bob"]\n---\nLikes tea.\n',
    "pages/kiln.md": "alias:: furnace, [[Big Oven]]\n\n- fires at noon\n",
    "it.md": "Nothing but filler.\n",
    "links.md": "it.md and Robert Ash.md and Robert Ash\n",
}
PLAN = "projects/orchard-plan.md"


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    box = Sandbox(tmp_path_factory.mktemp("names"), HF_HUB_OFFLINE="1")
    box.index(NOTES)
    return box


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("orchard-plan.md", PLAN),
        ("Orchard Plan", PLAN),
        ("[[orchard-plan#Trees|the plan]]", PLAN),
        ("./projects/orchard-plan.md#L8", PLAN),
        ("qmd://workspace/projects/orchard-plan.md", PLAN),
        ("/home/me/notes/projects/orchard-plan.md:8", PLAN),
        ("old\\orchard-plan", "archive/old/orchard-plan.md"),
        ("2026-12-01.md", "memory/2026-12-01.md"),
        ("robert ash.md", "people/Robert Ash.md"),
        ("it.md", "it.md"),
        ("fruit scheme", PLAN),
        ("果園計劃", PLAN),
        ("TCP/IP", "net.md"),
        ("bob", "people/Robert Ash.md"),
        ("big oven", "pages/kiln.md"),
    ],
)
def test_the_named_note_leads(notes, name, path):
    assert notes.files(name, "-n", 1) == notes.files(name, "-n", 1, command="query") == [path]
    reply = notes.json("memory_search", name)
    assert reply["results"][0]["path"] == path
    assert (reply["confidence"] == "low", reply["unknownTerms"]) == (False, [])


def test_every_note_of_that_name_comes_before_the_mentions(notes):
    assert notes.files("orchard-plan.md")[:3] == [PLAN, "archive/old/orchard-plan.md", "MEMORY.md"]


def test_an_alias_brings_what_the_note_says(notes):
    assert "Likes tea." in notes.recalled("Bob")


@pytest.mark.parametrize("question", ["where do I see orchard-plan.md", "elsewhere/orchard-plan", "oven/kiln"])
def test_other_questions_favour_no_name(notes, question):
    hits = notes.json("search", question, "--explain")
    assert hits
    assert not any("name" in hit["explain"]["signals"] for hit in hits)


def test_filters_and_exclusions_hold(notes):
    assert notes.files("orchard-plan.md", "--tag", "fruit") == [PLAN]
    assert notes.files("orchard-plan.md -pears")[0] == "archive/old/orchard-plan.md"
    assert notes.files("lex: orchard-plan.md", command="query")[0] == PLAN


def test_names_survive_a_rebuild_and_follow_an_edit(box):
    box.index({"a.md": "---\nalias: furnace\n---\nhot", "b.md": "# Furnace\n\nfurnace furnace"})
    (box.catalog.with_suffix(".tantivy") / "meta.json").unlink()
    box.ok("update")
    assert box.files("furnace") == ["a.md", "b.md"]
    box.index({"a.md": "hot"})
    assert box.files("furnace") == ["b.md"]


def test_a_note_made_private_is_not_served_by_its_name(box):
    box.index({"pay.md": "a lot"})
    box.write("pay.md", "---\nprivate: true\n---\na lot")
    assert box.files("pay.md") == []
