from qmd.cli.verb_groups import GROUPS, UNGROUPED


def test_the_help_shows_every_verb_in_one_group(box):
    _, _, _, *sections = box.ok("memory", "--help").out.split("\n\n")
    shown = {}
    for section in sections:
        title, *rows = section.strip().split("\n")
        shown[title.removesuffix(":")] = " ".join(row.split()[0] for row in rows)
    assert UNGROUPED not in shown, "add the new verb to GROUPS in qmd/cli/verb_groups.py"
    assert shown == GROUPS
    names = " ".join(GROUPS.values()).split()
    assert len(names) == len(set(names))
