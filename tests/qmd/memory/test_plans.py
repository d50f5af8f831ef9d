"""A change goes to the entry that its caller saw, however the lines have moved, or it is refused."""

import pytest

from tests.helpers import commands_in

PATH = "memory/2026-12-01.md"
TWINS = {
    "headings": ("## Staging\n{0}\n## Production\n{0}\n", "Hosts\n\n"),
    "titles": ("# 测试\n{0}\n# 生产\n{0}\n", "主机\n\n"),
    "bold lines": ("**Staging**\n{0}\n**Production**\n{0}\n", "Hosts\n\n"),
    "parents": ("- Staging\n  {0}\n- Production\n  {0}\n", "- a\n- b\n"),
    "plain labels": ("- Staging:\n{0}\n- Production:\n{0}\n", "- a\n- b\n"),
}
EDITS = {
    "correct": (["correct", f"{PATH}#L4", "81", "--was", "80"], "- Port: 81\n"),
    "forget": (["forget", f"{PATH}#L4", "--was", "Port: 80"], ""),
}


def with_the_last(text, old, new):
    return new.join(text.rsplit(old, 1))


@pytest.mark.parametrize("seen_in", ["plan", "search"])
@pytest.mark.parametrize(("kind", "edit"), [*((kind, "correct") for kind in TWINS), ("headings", "forget")])
def test_a_twin_that_has_moved_into_the_cited_line_is_not_changed(box, kind, edit, seen_in):
    note, added = TWINS[kind][0].format("- Port: 80"), TWINS[kind][1]
    arguments, new = EDITS[edit]
    box.index({PATH: note})
    if seen_in == "plan":
        box.ok("memory", *arguments)
        box.index({PATH: added + note})
    box.write(PATH, added + note)
    box.fails("memory", *arguments, "--apply")
    refusal = box.fails("memory", *arguments, "--apply")
    assert (f"no longer what {'the' if seen_in == 'plan' else 'a'} {seen_in}" in refusal, box.read(PATH)) == (
        True,
        added + note,
    )
    box.ok(*commands_in(refusal)[0])
    assert box.read(PATH) == added + with_the_last(note, "- Port: 80\n", new)


def test_what_was_added_to_an_entry_since_its_plan_needs_a_new_plan(box):
    box.index({PATH: "- Sam\n  - tall\n"})
    arguments = ("memory", "forget", f"{PATH}#L1", "--was", "Sam", "--whole")
    box.ok(*arguments)
    box.write(PATH, "- Sam\n  - tall\n  - allergic to nuts\n")
    (again,) = commands_in(box.fails(*arguments, "--apply"))
    assert "allergic" in box.ok(*again).out
    box.ok(*arguments, "--apply")
    assert box.read(PATH) == ""


def test_other_edits_do_not_hinder_a_plan_or_a_citation(box):
    box.index({PATH: "- Port: 80\n- Rent: 900\n"})
    box.ok("memory", "correct", f"{PATH}#L1", "81", "--was", "80")
    box.write(PATH, "- Port: 80\n- Rent: 900, due soon\n- Rain\n")
    box.ok("memory", "correct", f"{PATH}#L2", "950", "--was", "900", "--apply")
    box.ok("memory", "correct", f"{PATH}#L1", "81", "--was", "80", "--apply")
    assert box.read(PATH) == "- Port: 81\n- Rent: 950, due soon\n- Rain\n"


@pytest.mark.parametrize("seen_in", ["list", "search"])
@pytest.mark.parametrize("kind", ["headings", "bold lines", "parents"])
def test_a_twin_that_has_moved_into_the_cited_line_is_not_ticked(box, kind, seen_in):
    note, added = TWINS[kind][0].format("- [ ] Renew the key"), TWINS[kind][1]
    box.index({PATH: note})
    if seen_in == "list":
        box.ok("memory", "todo")
        box.index({PATH: added + note})
    box.write(PATH, added + note)
    (command,) = commands_in(box.fails("memory", "todo", "--tick", f"{PATH}#L4", "--was", "key"))
    box.ok(*command)
    assert box.read(PATH) == added + with_the_last(note, "[ ]", "[x]")
