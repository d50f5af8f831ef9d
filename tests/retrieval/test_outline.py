"""Days that do not fit the budget are shown as an outline."""

import pytest

from indexer.text.token_cost import count_tokens

SUBJECTS = ("clay", "glaze", "wheel", "kiln", "shelf", "apron", "sponge", "bucket", "cone", "slip", "wire", "rib")


def section(subject, sentences=6, lines=3):
    text = f"We saw to the {subject} at long last. " * sentences
    return f"## {subject}\n\n" + "".join(f"- {text}Part {letter}.\n" for letter in "abcdefgh"[:lines]) + "\n"


def listing(box, question, budget):
    """Checked against the contract of every reply."""
    reply = box.json("memory_search", question, "--budget", budget, "--with-text")
    assert max(reply["tokens"], count_tokens(reply["text"])) <= budget
    for hit in reply["results"]:
        cited = "\n".join(box.read(hit["path"]).split("\n")[hit["startLine"] - 1 : hit["endLine"]])
        assert hit["snippet"].removesuffix("…") in cited
    return reply


@pytest.mark.parametrize("budget", [400, 600, 900, 1300])
@pytest.mark.parametrize("lines", [1, 3])
def test_every_topic_of_every_file_opens(box, budget, lines):
    box.index(
        {
            "memory/2026-12-22.md": "# 2026-12-22\n\n" + "".join(section(each, 14, lines) for each in SUBJECTS[:9]),
            "memory/2026-12-22-studio.md": "# Studio\n\n" + "".join(section(each, 14, lines) for each in SUBJECTS[9:]),
        }
    )
    reply = listing(box, "what did I do yesterday?", budget)
    assert [each for each in SUBJECTS if f"- We saw to the {each}" not in reply["text"]] == []
    assert reply["tokens"] > 0.8 * budget
    assert "cut" in reply["warningCodes"]


def test_an_opening_is_cut_between_words_or_characters_and_keeps_its_lines(box):
    log = "".join(
        f"## {each}\n\n{f'{each} throwing ' * 9}\n{'trimming ' * 20}\n\n"
        f"## 拉坯{each}\n\n{each}{'今天修坯上釉' * 15}\n\n"
        for each in SUBJECTS[:4]
    )
    box.index({"memory/2026-12-22.md": log})
    results = listing(box, "yesterday", 280)["results"]
    assert [hit["endLine"] - hit["startLine"] for hit in results] == [0] * 8
    assert {hit["snippet"].removesuffix("…").split()[-1] for hit in results[::2]} <= {"throwing", *SUBJECTS}
    assert all("今天修坯上釉" in hit["snippet"] and hit["snippet"].endswith("…") for hit in results[1::2])


def test_a_long_summary_crowds_out_no_topic(box):
    summary = "## Summary\n\n" + "".join(f"- The {each} took most of the afternoon, as ever\n" for each in SUBJECTS * 4)
    box.index({"memory/2026-12-22.md": "".join(map(section, SUBJECTS)) + summary})
    results = listing(box, "yesterday", 400)["results"]
    assert [hit["headings"][0] for hit in results] == ["Summary", *SUBJECTS]


def test_what_is_left_goes_to_subsections_and_then_to_lines_that_say_something_new(box):
    filler = "".join(f"- Checked the kiln{' again' * times}\n" for times in range(3, 30))
    news = "- Ordered twelve cordierite shelves from Valentine, due Friday\n"
    repairs = f"### Repairs\n\n- Checked the kiln{', and checked the kiln' * 6}\n"
    box.index({"memory/2026-12-22.md": f"# 2026-12-22\n\n## Kiln\n\n{filler}{news}{filler.lower()}\n{repairs}"})
    text = listing(box, "yesterday", 180)["text"]
    assert ("cordierite" in text, "Repairs" in text) == (True, True)


def test_a_section_that_was_appended_twice_is_shown_once(box):
    box.index({"memory/2026-12-22.md": "".join(map(section, SUBJECTS)), "memory/2026-12-22-copy.md": section("clay")})
    assert [hit["headings"] for hit in listing(box, "yesterday", 400)["results"]].count(["clay"]) == 1


def test_a_week_gives_the_longest_topic_of_each_day_first(box):
    days = range(14, 21)
    logs = {
        f"memory/2026-12-{day}.md": "".join(
            section(f"{each} {SUBJECTS[day - 14]}", lines=8 if each == "cone" else 2) for each in SUBJECTS
        )
        for day in days
    }
    box.index(logs)
    reply = listing(box, "last week", 300)
    longest = [hit["date"] for hit in reply["results"] if hit["headings"][0].startswith("cone")]
    assert (longest, "cut" in reply["warningCodes"]) == ([f"2026-12-{day}" for day in reversed(days)], True)


def test_a_cut_shows_no_start_of_a_secret(box):
    log = "".join(
        f"## {each}\n\n密码：Zq8{each}x7Kp93LmvB2nd81Tq5Hs60Wc4Ye27Rj9Fa3Gu，{'今天修坯上釉' * 9}\n\n"
        for each in SUBJECTS
    )
    box.index({"memory/2026-12-22.md": log})
    text = box.ok("memory_search", "yesterday", "--budget", 290).out
    assert (text.count("•…"), "Zq8" in text) == (len(SUBJECTS), False)
