"""What heads an entry besides a `#` heading, and what ends one besides a blank line."""

from datetime import date

import pytest

from indexer.notes.parse import parse_note


def headings_of(text):
    return {entry.text.strip("- "): entry.headings for entry in parse_note(text, "a.md").entries}


@pytest.mark.parametrize(
    ("parent", "heading"),
    [
        ("- **Notes**:", "Notes"),
        ("* **备注：**", "备注"),
        ("- _Ideas_", "Ideas"),
        ("- **Owner:** Ann", "Owner: Ann"),
        ("- -5 °C at night", "-5 °C at night"),
        ("- `*.md` and `*.py`", "`*.md` and `*.py`"),
        ("- __init__ runs first", "__init__ runs first"),
    ],
)
def test_a_parent_item_heads_its_children_without_its_markup(parent, heading):
    assert headings_of(f"{parent}\n  - child")["child"] == heading


@pytest.mark.parametrize(
    "form", ["**{}**\n\n{}\n\n", "**{}**\n{}\n", "**{}:**\n{}\n\n", "__{}__：\n\n{}\n\n", "🟢 **{}** (eu)\n{}\n"]
)
def test_a_bold_line_heads_its_list(box, form):
    lists = {
        name: "".join(f"- {key}: {number}{key}\n" for key in ("Host", "User", "Disk", "Zone", "Owner"))
        + f"- Port: {port}"
        for name, number, port in (("Staging", 1, 8081), ("Production", 2, 9090))
    }
    box.index({"MEMORY.md": "# Servers\n\n" + "".join(form.format(*each) for each in lists.items())})
    found = box.json("memory_search", "production port", "--budget", 100)["results"]
    assert "9090" in found[0]["snippet"]
    assert "Production" in found[0]["snippet"] + "".join(found[0]["headings"])
    section = box.ok("memory_get", "MEMORY.md#Staging").out
    assert ("8081" in section, "9090" in section) == (True, False)


@pytest.mark.parametrize("between", ["Further words.", "---", "## Next", "**Never deploy on Friday.**"])
def test_a_bold_line_heads_nothing_after_its_list(between):
    assert "Staging" not in headings_of(f"**Staging**\n\n- a\n\n{between}\n\n- b")["b"]


@pytest.mark.parametrize(
    "first", ["2026-03-05: moved to Leeds", "Date: 2026-03-05\nMoved to Leeds", "## 2026-03-05\n- Moved to Leeds"]
)
@pytest.mark.parametrize("separator", ["\n§\n", "\n\n§ \n\n"])
def test_facts_between_section_signs_are_entries_and_keep_their_dates_to_themselves(first, separator):
    *_, tea, cats = parse_note(separator.join([first, "喜欢喝茶", "Has two cats, see § 4"]), "MEMORY.md").entries
    assert [(each.text, each.day, each.headings) for each in (tea, cats)] == [
        ("喜欢喝茶", None, ""),
        ("Has two cats, see § 4", None, ""),
    ]


def test_a_fact_between_section_signs_has_its_own_date():
    entries = parse_note("Likes tea\n§\n2026-03-05: moved to Leeds", "MEMORY.md").entries
    assert [entry.day for entry in entries] == [None, date(2026, 3, 5)]
