import pytest

TASKS = {
    "memory/2026-12-01.md": (
        "## Studio\n\n- [ ] Replace the cracked kiln shelf\n- [ ] Order 5 bags of white clay\n"
        "- [ ] 给房东打电话续租\n- [ ] 整理釉料配方\n- [x] Sweep the floor\n"
    ),
    "memory/2026-12-08.md": (
        "## Progress\n\n- [x] Replace the cracked kiln shelf\n- [x] Order 9 bags of white clay\n"
        "- [x] 给房东打电话续租\n\n## Home\n\n- [ ] Sweep the floor\n"
    ),
}


def heartbeat(hour):
    return f"## {hour:02}:00 Heartbeat\n\n- Disk is {40 + hour}% full\n- Queue holds {hour} jobs\n\n"


@pytest.mark.parametrize("question", ["what's on my to-do list?", "any open tasks?", "我还有哪些事没做完？", "待办"])
def test_open_tasks_are_listed_less_those_ticked_later(box, question):
    box.index({**TASKS, "skills/firing/SKILL.md": "- [ ] Close the lid\n"})
    assert box.recalled(question).split("\n") == [
        "- [ ] Sweep the floor",
        "- [ ] Order 5 bags of white clay",
        "- [ ] 整理釉料配方",
    ]


def test_the_tick_takes_the_place_of_the_item_that_it_closes(box):
    box.index(TASKS)
    shown = box.recalled("what is left to do in the studio?")
    assert ("5 bags" in shown, "[ ] Replace" in shown, "[x] Replace the cracked" in shown) == (True, False, True)


def test_an_open_item_comes_with_its_later_tick_whatever_is_asked(box):
    box.index(TASKS)
    assert "[x] Replace the cracked" in box.recalled("5 bags", "--until", "2026-12-02")


def test_too_many_open_tasks_get_a_warning(box):
    box.index({"MEMORY.md": "".join(f"- [ ] Fire pot {number}\n" for number in range(300))})
    assert "more open tasks than fit" in box.ok("memory_search", "open tasks").err


def test_a_day_gives_its_summary_and_events_from_all_of_it(box):
    subjects = ("clay", "glaze", "wheel", "kiln", "shelf", "apron", "sponge", "bucket", "cone", "slip", "wire", "rib")
    log = "".join(
        heartbeat(hour) + f"## {hour:02}:30 {subject}\n\n- Saw to the {subject}, {'which took a while, ' * 3}\n\n"
        for hour, subject in enumerate(subjects, 8)
    )
    box.index({"memory/2026-12-22.md": f"# 2026-12-22\n\n{log}## Day summary\n\n- A slow day\n"})
    results = box.json("memory_search", "what did I do yesterday?", "--budget", 350)["results"]
    assert results[0]["snippet"] == "- A slow day"
    assert [hit["headings"][0][6:] for hit in results[1:]] == list(subjects)
    assert not any("Disk" in hit["snippet"] for hit in results)


def test_status_lines_fold_into_the_latest(box):
    box.index({f"memory/2026-12-{day}.md": "".join(map(heartbeat, range(day - 19, day - 14))) for day in (20, 21, 22)})
    box.index({"memory/2026-12-10.md": "- Bought a second disk, as the first was always full"})
    results = box.json("memory_search", "is the disk full?")["results"]
    folded = [(hit["snippet"], hit["date"], hit["repeats"]) for hit in results if "Disk is" in hit["snippet"]]
    assert folded == [("- Disk is 47% full", "2026-12-22", 15)]
    assert "second disk" in box.recalled("is the disk full?")
    assert "(the latest of 15 like it)" in box.ok("memory_search", "disk full").out
    assert "- Disk is 41% full" in box.recalled("disk 41% full")
    assert len(box.files("disk full")) == 4
