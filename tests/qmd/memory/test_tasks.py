"""Which tasks are open. `todo`, searches, `boot` and `reflect` must all agree."""

import time
from datetime import date, timedelta

import pytest

from indexer.notes.entry import Entry
from indexer.notes.tasks import Item, task_list

EARLIER = "memory/2026-12-08.md"
LATER = "memory/2026-12-10.md"


def listed_in(box, path):
    """How many open items of that note each command finds."""
    todo = [item for item in box.json("memory", "todo")["items"] if item["path"] == path]
    found = box.json("memory_search", "open tasks")
    searched = [hit for hit in found["results"] if hit["path"] == path and found["confidence"] == "high"]
    reflected = box.ok("memory", "reflect", "deep").out
    counts = {len(todo), sum(hit["endLine"] - hit["startLine"] + 1 for hit in searched), reflected.count(f"- {path}#L")}
    assert len(counts) == 1, (todo, searched, reflected)
    return counts.pop()


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("- [ ] Send the March invoice", "- [x] Draft the March invoice"),
        ("- [ ] Book the hall for the spring fair", "- [x] Price the hall for the spring fair"),
        ("- [ ] 给妈妈打电话", "- [x] 给爸爸打电话"),
        ("- [ ] Learn C++", "- [x] Learn C"),
        ("- [ ] Alert at load > 5", "- [x] Alert at load = 5"),
        ("- [ ] 08:00 Take the pills", "- [x] 20:00 Take the pills"),
        ("## Shop\n\n- [ ] Write the release notes", "## Blog\n\n- [x] Write the release notes"),
        ("## 一号房\n\n- [ ] 换床单", "## 二号房\n\n- [x] 换床单"),
        ("## Flat 12\n\n- [ ] Read the meter", "## Flat 14\n\n- [x] Read the meter"),
        ("- Shop\n  - [ ] Deploy", "- Blog\n  - [x] Deploy"),
        ("**Shop**\n- [ ] Deploy", "**Blog**\n- [x] Deploy"),
        ("- [ ] Deploy #shop", "- [x] Deploy #blog"),
        ("- [ ] Merge [it](https://example.com/1)", "- [x] Merge [it](https://example.com/2)"),
        ("- [ ] Buy stamps 📅 2026-12-20", "- [x] Oil hinges 📅 2026-12-20"),
        ("- [ ] Buy stamps [due:: 2026-12-20]", "- [x] Oil hinges [due:: 2026-12-20]"),
        ("- [ ] Water plants 🔁 every week 📅 2026-12-17", "- [x] Water plants 🔁 every week 📅 2026-12-10"),
    ],
)
def test_a_tick_of_another_task_closes_nothing(box, earlier, later):
    box.index({EARLIER: earlier, LATER: later})
    assert listed_in(box, EARLIER) == 1


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("- [ ] Send the March invoice", "* [X] send the  **March** invoice."),
        ("- [ ] 给房东打电话", "- [x] 给房东 打电话。"),
        ("- [ ] Ask [[Ann]] ⏫ 📅 2026-12-20 ^a1", "- [x] Ask Ann #home ✅ 2026-12-10"),
        ("- [ ] Read [the spec](https://example.com/1)", "- [x] Read the spec"),
        ("# 2026-12-08\n\n## To do\n\n- [ ] Deploy", "# 2026-12-10\n\n## 09:30 Done\n\n- [x] Deploy"),
        ("## 明日计划\n\n- [ ] 换床单", "## 今日完成\n\n- [x] 换床单"),
        ("## Shop tasks\n\n- [ ] Deploy", "## Done\n\n### Shop\n\n- [x] Deploy"),
        ("## Shop\n\n- [ ] Deploy", "- [x] Deploy"),
        ("- TODO [#A] Deploy\n  SCHEDULED: <2026-12-09 Wed>", "- DONE Deploy"),
        ("- [ ] Deploy", "- [-] Deploy"),
        ("- [/] Deploy", "- CANCELED Deploy"),
        ("- [ ] Deploy", "- [ ] ~~Deploy~~"),
        ("- [ ] ~~Deploy~~", "Rain."),
        ("- TODO ~~换床单~~ #home", "Rain."),
        ("> - [ ] ~~Deploy~~ 📅 2026-12-20", "Rain."),
    ],
)
def test_a_task_that_was_ticked_cancelled_or_struck_is_not_open(box, earlier, later):
    box.index({EARLIER: earlier, LATER: later, "memory/2026-12-01.md": "- [ ] Sweep"})
    assert (listed_in(box, EARLIER), listed_in(box, LATER)) == (0, 0)


@pytest.mark.parametrize(
    ("line", "ticked"),
    [
        ("- [/] Glaze", "- [x] Glaze"),
        ("> - [ ] Glaze", "> - [x] Glaze"),
        ("- TODO Glaze", "- DONE Glaze"),
        ("- DOING Glaze", "- DONE Glaze"),
        ("- LATER Glaze", "- DONE Glaze"),
        ("1. [>] Glaze", "1. [x] Glaze"),
        ("-[] Glaze", "-[x] Glaze"),
        ("- ［　］Glaze", "- [x]Glaze"),
        ("\t- [ ] Glaze", "\t- [x] Glaze"),
        ("TODO: Glaze", "DONE: Glaze"),
        ("- [ ] ~~Fire~~ Glaze", "- [x] ~~Fire~~ Glaze"),
    ],
)
def test_every_way_to_write_a_task_is_listed_and_can_be_ticked(box, line, ticked):
    box.index({EARLIER: f"# Log\n\n{line}\n{line.replace('Glaze', 'Trim')}\n"})
    assert listed_in(box, EARLIER) == 2
    box.ok("memory", "todo", "--tick", f"{EARLIER}#L3", "--was", "glaze")
    assert box.read(EARLIER).split("\n")[2] == ticked
    assert listed_in(box, EARLIER) == 1


@pytest.mark.parametrize(
    "line", ["- [1] Smith, 2020", "- [x](https://example.com)", "- NOWHERE to go", "- Todos los días"]
)
def test_a_look_alike_is_no_task(box, line):
    box.index({EARLIER: line})
    assert box.json("memory", "todo")["items"] == []


def test_one_text_under_two_subjects_is_two_tasks(box):
    box.index({EARLIER: "## Shop\n\n- [ ] Write the release notes", LATER: "## Blog\n\n- [ ] Write the release notes"})
    box.index({"memory/2026-12-12.md": "- [x] Write the release notes"})
    assert (listed_in(box, EARLIER), listed_in(box, LATER)) == (1, 1)


@pytest.mark.parametrize(
    ("notes", "path"),
    [
        ({"TODO.md": "- [ ] Water the plants", EARLIER: "- [x] Water the plants"}, "TODO.md"),
        ({"TODO.md": "## Open\n- [ ] Water the plants\n## Done\n- [x] Water the plants"}, "TODO.md"),
        ({EARLIER: "- [x] Water the plants", LATER: "- [ ] Water the plants"}, LATER),
        ({"shop.md": "## 2026-12-08\n- [ ] Deploy", "blog.md": "## 2026-12-10\n- [x] Deploy"}, "shop.md"),
    ],
)
def test_a_tick_that_may_be_earlier_or_of_another_topic_closes_nothing(box, notes, path):
    box.index(notes)
    assert [item["path"] for item in box.json("memory", "todo")["items"]] == [path]


def test_boot_counts_the_holds_that_are_open(box):
    box.ok("init", "--layout", "dory")
    box.write("state/HOLD.md", "- [ ] a\n- [/] b\n- c\n- [x] d\n- [-] e\n- DONE f\n- [ ] ~~g~~\n> - [ ] h\n")
    assert box.json("memory", "boot")["holds"] == 4


@pytest.mark.slow
def test_the_oldest_of_many_tasks_is_listed(box):
    done = "".join(f"- [x] Fire pot {number}\n" for number in range(3500))
    box.index({EARLIER: "- [ ] Mend the roof", LATER: done})
    assert listed_in(box, EARLIER) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "heading"), [("Fire the pot {}", ""), ("Water the plants", ""), ("Deploy", "Site {}")]
)
def test_tasks_are_read_in_linear_time(words, heading):
    def seconds(count):
        items = []
        for number in range(count):
            text = f"- [{' x'[number % 2]}] {words.format(number // 2)}"
            day = date(2026, 1, 1) + timedelta(number)
            items.append(
                Item(number, "a", "log.md", Entry("", text, 1, 1, heading.format(number // 2), "", day, None, ()))
            )
        started = time.process_time()
        assert len(task_list(reversed(items)).closed_by) == count // 2
        return time.process_time() - started

    assert min(seconds(10_000) for _ in range(3)) < 30 * seconds(1000)
