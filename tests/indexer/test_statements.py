"""Which texts are the same statement."""

import pytest

from indexer.notes.parse import parse_note
from indexer.notes.statements import entry_key, statement_key, words_key


@pytest.mark.parametrize(
    "text",
    [
        "Ann's rent is €900",
        "- ann’s  rent is €９００.",
        "> 12. **Ann's rent** is `€900`!",
        "## [[Ann]]'s rent is ==€900==",
        "- 10:15 Ann's rent\n  is €900",
        "- [2026-12-23 corrected] [2026-01-05] Ann's rent is €900",
        "[2026-12-01 10:00 | main] Ann's rent is €900",
    ],
)
def test_how_a_statement_was_typed_does_not_count(text):
    assert statement_key(text) == "ann'srentis€900"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Take the pills before dinner", "Take the pills after dinner"),
        ("Sam is allergic to nuts", "Sam is not allergic to nuts"),
        ("The freezer is at -18", "The freezer is at 18"),
        ("Alerts go to #ops", "Alerts go to #oncall"),
        ("Retry if load > 5", "Retry if load = 5"),
        ("Ann owes Bo", "Bo owes Ann"),
        ("[PR 12] merged", "[PR 13] merged"),
        ("- [ ] Send the invoice", "- [x] Send the invoice"),
        ("- [ ] Send the invoice", "- Send the invoice"),
        ("他喜欢咖啡", "她喜欢咖啡"),
    ],
)
def test_every_word_and_sign_counts(first, second):
    assert statement_key(first) != statement_key(second)


def test_a_time_that_opens_a_task_is_one_of_its_words():
    assert words_key("08:00 Take the pills") != words_key("20:00 Take the pills")


def test_only_a_short_entry_takes_its_meaning_from_its_heading():
    items = "- Shipped\n- The kiln fires twice every week\n"
    keys = [entry_key(entry) for entry in parse_note(f"## Shop\n{items}## Blog\n{items}", "a.md").entries]
    assert (keys[0] == keys[2], keys[1] == keys[3]) == (False, True)
