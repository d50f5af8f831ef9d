"""`memory_get` opens a wikilink, a name or an alias."""

import pytest

from indexer.notes.links import Link, links_in
from tests.qmd.test_mcp_calls import talk

PLAN = "memory/projects/Orchard Plan.md"
PLAN_TEXT = """---
aliases: [Apple scheme, 果园计划, CI/CD, C#]
---
# Orchard

Plant in March. ^when

## Pears

### Soil

Loam.

^soil

## Plums

### Soil

Clay.
"""
PRIVATE = "---\nprivate: true\naliases: [Journal]\n---\nAbout the rash.\n"


@pytest.fixture
def vault(box):
    box.index({PLAN: PLAN_TEXT, "MEMORY.md": "# Memory\n", "memory/people/Diary.md": PRIVATE})
    return box


def test_every_spelling_opens_the_note(vault):
    for reference in (
        "[[Orchard Plan]]",
        "![[Orchard Plan]]",
        " [[ orchard-plan ]] ",
        "[[Orchard Plan.md]]",
        "[[Orchard Plan|the plan]]",
        r"[[Orchard Plan\|in a table]]",
        "[[projects/Orchard Plan]]",
        "[[memory/projects/Orchard Plan]]",
        "［［果园计划｜计划］］",
        "[[apple scheme]]",
        "Apple scheme",
        "果園計劃",
        "Orchard Plan",
        "CI/CD",
        "C#",
    ):
        reply = vault.json("memory_get", reference)
        assert (reply["path"], reply["text"], reply.get("warnings")) == (PLAN, PLAN_TEXT.rstrip(), None), reference
    assert vault.memory.memory_get("[[Apple scheme]]").path == PLAN


def test_a_link_opens_its_heading_block_or_lines(vault):
    for reference, text in {
        "[[Orchard Plan#Plums|label]]": "## Plums\n\n### Soil\n\nClay.",
        "[[Orchard Plan#Plums#Soil]]": "### Soil\n\nClay.",
        "Apple scheme#Plums": "## Plums\n\n### Soil\n\nClay.",
        "[[Orchard Plan#^when]]": "Plant in March. ^when",
        "[[Orchard Plan#^soil]]": "Loam.\n\n^soil",
        "[[Orchard Plan]]#L4": "# Orchard",
        "Apple scheme#L4-L4": "# Orchard",
    }.items():
        assert vault.json("memory_get", reference)["text"] == text, reference
    assert "no heading that matches 'Figs'" in vault.fails("memory_get", "[[Orchard Plan#Figs]]")
    assert "no block marked ^figs" in vault.fails("memory_get", "[[Orchard Plan#^figs]]")
    assert "names no note" in vault.fails("memory_get", "[[#Plums]]")


def test_an_ambiguous_link_opens_the_nearest_note_and_names_the_others(vault):
    vault.write("memory/Orchard Plan.md", "Nearer.")
    vault.write("a.md", "---\nalias: Orchard Plan\n---\nBy alias.")
    reply = vault.json("memory_get", "[[Orchard Plan]]")
    assert reply["text"] == "Nearer."
    assert reply["warnings"] == [
        f"'Orchard Plan' is ambiguous; this is memory/Orchard Plan.md, and others are: {PLAN}; a.md"
    ]
    assert not vault.json("memory_get", "[[projects/Orchard Plan]]").get("warnings")


def test_over_mcp_the_reply_cites_the_real_path(vault):
    vault.write("memory/z/z/Orchard Plan.md", "Further down.")
    reply = talk(vault, lambda client: client.call_tool("memory_get", {"path": "[[Orchard Plan#Plums]]"}), as_text=True)
    assert reply.content[0].text.startswith(f"{PLAN}#L16-L20\n## Plums")
    assert "others are: memory/z/z/Orchard Plan.md" in reply.content[1].text


def test_a_real_path_wins(vault):
    vault.write("memory/other.md", "---\naliases: [MEMORY, MEMORY.md, memory/gone.md]\n---\nImpostor.")
    vault.write("[[Orchard Plan]].md", "Odd name.")
    assert vault.json("memory_get", "MEMORY.md")["text"] == "# Memory"
    assert vault.json("memory_get", "[[MEMORY]]")["text"] == "# Memory"
    assert vault.json("memory_get", "[[Orchard Plan]].md")["text"] == "Odd name."
    for path in ("memory/gone.md", "Orchard Plan.md"):
        assert vault.json("memory_get", path)["status"] == "not_found"


def test_a_link_to_no_note_is_a_note_that_does_not_exist_yet(vault):
    for reference in ("[[Figs]]", "[[Figs#Soil]]", "[[elsewhere/Orchard Plan]]"):
        reply = vault.json("memory_get", reference)
        assert (reply["status"], reply["text"]) == ("not_found", "")
    assert "refused" in vault.fails("memory_get", "Figs")


def test_no_link_opens_what_a_path_would_not(vault):
    vault.write("30-VAULT.md", "About the rash.")
    (vault.base / "outside.md").write_text("About the rash.")
    for reference in ("[[memory/people/Diary]]", "[[30-VAULT]]", "[[../outside]]", "Journal", "Diary"):
        assert "refused" in vault.fails("memory_get", reference)
    vault.write(PLAN, PRIVATE)
    for reference in ("[[Diary]]", "[[Journal]]", "[[Apple scheme]]"):
        assert vault.json("memory_get", reference)["status"] == "not_found"


def test_a_name_in_two_collections_is_ambiguous(box):
    box.write("a/Kiln.md", "In a.")
    box.write("b/Kiln.md", "In b.")
    box.configure("collections:\n  a: {path: {root}/a}\n  b: {path: {root}/b}\n")
    reply = box.json("memory_get", "[[Kiln]]")
    assert (reply["path"], reply["text"]) == ("qmd://a/Kiln.md", "In a.")
    assert "others are: qmd://b/Kiln.md" in reply["warnings"][-1]
    assert box.json("memory_get", "[[b/Kiln]]")["text"] == "In b."


def test_links_are_found_outside_code_and_comments():
    text = """---
related: "[[Front]]"
---
See [[One#Part|label]], ![[Two]], [three](../a%20b.md#top "title"), [four](<c d.md>) and [five][5].
Not `[[span]]`, \\[[escaped]], [[#Own heading]], [site](https://example.com/a.md) or <!-- [[comment]] -->.

- An item
    - nested, with [[Six]]

```
[[fenced]]
```

    [[indented]]

[5]: e.md
"""
    assert links_in(text) == [
        Link("Front"),
        Link("One", "Part"),
        Link("Two"),
        Link("../a b.md", "top", is_a_path=True),
        Link("c d.md", is_a_path=True),
        Link("Six"),
        Link("e.md", is_a_path=True),
    ]
