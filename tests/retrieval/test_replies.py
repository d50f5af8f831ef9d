"""What a reply holds besides the best lines: headings, whole units, marks of cuts, and the verdict."""

import pytest

from indexer.text.token_cost import count_tokens
from retrieval.reply.text_form import Quote, as_text, by_file

FILLER = "".join(f"## Errand {name}\n\n- Bought {name} at the market\n\n" for name in ("figs", "tea", "rope", "soap"))
LONG_SECTION = "".join(f"Paragraph {word} tells at length of {'other matters, ' * 12}and ends.\n\n" for word in "abcd")


def text_of(box, *argv):
    return box.ok("memory_search", *argv).out.rstrip("\n")


def test_the_text_form(box):
    box.index(
        {
            "memory/2026-12-01.md": "# 2026-12-01 Tue\n\n## 09:30\n\n### Kiln\n\n- Risk: high\n\n" + FILLER,
            "MEMORY.md": "# MEMORY.md\n\n## Insurance\n\n- [2026-11-02] It covers any risk to the kiln\n",
        }
    )
    assert text_of(box, "kiln risk") == (
        "memory/2026-12-01.md#L7 Kiln\n- Risk: high\n\n"
        "MEMORY.md#L5 (2026-11-02) Insurance\n- [2026-11-02] It covers any risk to the kiln\n\nConfidence: high"
    )


@pytest.mark.parametrize(
    ("heading", "shown"),
    [
        ("14:05", []),
        ("2026-12-01 周二 日记", []),
        ("2026-12-01 日志", []),
        ("2026年12月1日记录", []),
        ("Daily log 2026/12/01", []),
        ("🌅", []),
        ("2026-12-01 (Tue) — firing day", ["firing day"]),
        ("14:05 🔥 Firing", ["Firing"]),
        ("Monday", ["Monday"]),
    ],
)
def test_headings_that_add_nothing_are_left_out(box, heading, shown):
    box.index({"memory/2026-12-01.md": f"## {heading}\n\n- The kiln is hot\n"})
    hit = box.json("memory_search", "kiln")["results"][0]
    assert (hit["headings"], hit["snippet"]) == (shown, "- The kiln is hot")


@pytest.mark.parametrize("question", ["when was the kiln hot?", "what happened on December 1?"])
def test_a_heading_keeps_its_time_where_the_question_calls_for_it(box, question):
    box.index({"memory/2026-12-01.md": "## 14:05 Firing\n\n- The kiln is hot\n"})
    assert box.json("memory_search", question)["results"][0]["headings"] == ["14:05 Firing"]


@pytest.mark.parametrize(
    ("path", "versions", "labels"),
    [
        ("2026-12-01.md", ["## 09:30\n\n{}", "## 14:05 Check\n\n{}"], ["(09:30)", "(14:05) Check"]),
        ("2026-12-01.md", ["## 上午 9:30\n\n{}", "## 下午 2:05 复查\n\n{}"], ["上午 9:30", "下午 2:05 复查"]),
        ("2026-12-01.md", ["## 09:30 检查\n\n{}", "## 复查\n\n- 2:05 pm {}"], ["(09:30) 检查", "复查"]),
        ("2026-12-01.md", ["## 09:30\n\n{}", "## 09:30 Check\n\n{}"], ["", "Check"]),
        ("2026-12-01.md", ["## 09:30\n\n{}", "## Check\n\n{}"], ["", "Check"]),
        (
            "log.md",
            ["## 2026-12-01 09:30\n{}", "## 2026-12-01 14:05\n{}"],
            ["(2026-12-01 09:30)", "(2026-12-01 14:05)"],
        ),
        ("log.md", ["## 2026-12-01 09:30\n{}", "## 2026-12-02 14:05\n{}"], ["(2026-12-01)", "(2026-12-02)"]),
    ],
)
def test_passages_of_one_day_show_their_times_if_those_differ_and_are_not_told(box, path, versions, labels):
    first, second = (each.format(f"The kiln is at {heat}") for each, heat in zip(versions, (900, 950), strict=True))
    box.index({f"memory/{path}": f"{first}\n\n{FILLER}{second}\n"})
    lines = [line for line in text_of(box, "kiln").split("\n") if line.startswith("memory/")]
    assert sorted(line.partition(" ")[2] for line in lines) == sorted(labels)


def test_a_passage_that_spans_two_times_shows_the_first_too(box):
    box.index({"memory/2026-12-01.md": "## 09:30\n- The kiln is at 900\n## 14:05\n- The kiln is at 950\n"})
    assert text_of(box, "kiln").startswith("memory/2026-12-01.md#L2-L4 (09:30)\n- The kiln is at 900\n## 14:05\n")


@pytest.mark.parametrize("budget", [50, 90, 200])
def test_times_count_against_the_budget(box, budget):
    box.index(
        {
            "memory/2026-12-01.md": "".join(
                f"## {hour}:00\n\nkiln {chr(87 + hour) * 3}\n\n{FILLER}" for hour in range(10, 24)
            )
        }
    )
    text = text_of(box, "kiln", "--budget", budget)
    assert (":00)" in text, count_tokens(text) <= budget) == (True, True)


def test_a_files_passages_stand_together_and_share_their_headings():
    places = [("a.md", 3, ("Studio", "Kiln")), ("b.md", 1, ()), ("a.md", 20, ("Studio", "Wheel"))]
    places += [("a.md", 9, ("Studio", "Kiln")), ("a.md", 1, ("Studio",))]
    quotes = [Quote(path, line, line, None, headings, "", "text") for path, line, headings in places]
    assert as_text(by_file(quotes)).replace("\ntext", "").split("\n") == [
        "a.md#L3 Studio > Kiln",
        "a.md#L9 …",
        "a.md#L20 … > Wheel",
        "a.md#L1 Studio",
        "",
        "b.md#L1",
    ]


def test_a_secret_in_a_heading_or_a_parent_item_is_covered(box):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    items = f"- Deploys to the studio's server use the token {token}\n" + "".join(
        f"  - step {word} {'of many words ' * 20}\n" for word in ("one", "two", "kiln")
    )
    box.index({"MEMORY.md": f"## Key {token}\n\n{items}"})
    for form in ([], ["--json"]):
        printed = box.ok("memory_search", "step kiln", "--budget", 150, *form).out
        assert ("step kiln" in printed, "a1B2" in printed) == (True, False)


@pytest.mark.parametrize(
    ("question", "unit"),
    [
        ("unload kiln", "To unload the kiln:\n\n- wait a day\n- open the lid\n- wear gloves"),
        ("gloves", "To unload the kiln:\n\n- wait a day\n- open the lid\n- wear gloves"),
        ("重启", "重启的命令：\n\n```sh\nsystemctl stop a\n\nsystemctl start a\n```"),
        ("wedge", "1. Weigh it\n2. Wedge it\n   - twice\n3. Throw it"),
        ("suppliers", "- Suppliers\n  - Potclays\n    - by post\n  - Scarva"),
        ("Scarva", "- Suppliers\n  - Potclays\n  - Scarva"),
    ],
)
def test_a_unit_stays_whole_within_a_long_section(box, question, unit):
    box.index({"MEMORY.md": f"## Studio\n\n{LONG_SECTION}{unit}\n\n{LONG_SECTION}"})
    assert unit in box.json("memory_search", question)["results"][0]["snippet"]


@pytest.mark.parametrize(
    ("problem", "cause", "fix"), [("Problem", "Root cause", "✅ Fix"), ("问题", "原因分析", "解决方案")]
)
def test_a_problem_brings_its_fix_in_the_files_order(box, problem, cause, fix):
    record = f"### {problem}\nPots crack.\n\n### {cause}\nA draught.\n\n### Aside\nRain.\n\n### {fix}\nShut the door.\n"
    box.index({"memory/2026-12-01.md": f"{FILLER}## Tuesday's trouble\n\n{record}\n{FILLER}"})
    for question in ("pots crack", "shut the door"):
        text = text_of(box, question)
        assert 0 < text.index("Pots crack") < text.index("A draught") < text.index("Shut the door")


def test_a_matching_heading_brings_what_stands_under_it(box):
    box.index({"MEMORY.md": f"## Raku firing\n\n{LONG_SECTION}### Tools\n\n- tongs\n\n{FILLER}"})
    text = text_of(box, "raku firing")
    assert ("Paragraph a" in text, "Paragraph d" in text, "- tongs" in text) == (True, True, True)


def test_what_was_cut_is_marked_with_the_lines_to_fetch(box):
    steps = "".join(f"{number}. Stir in jar {'abc'[number % 3] * number} slowly\n" for number in range(1, 41))
    box.index({"MEMORY.md": f"## Studio\n\nTo mix the glaze:\n\n{steps}"})
    assert "(cut; the whole is MEMORY.md#L3-L44)" in text_of(box, "mix the glaze", "--budget", 150)
    more = box.json("memory_search", "mix the glaze", "--budget", 150)["results"][0]["more"]
    assert box.json("memory_get", more)["text"].endswith(steps.rstrip())
    assert "(cut" not in text_of(box, "mix the glaze")


def test_recall_brings_headings_and_units_too(box):
    box.index({"MEMORY.md": "## Kiln\n\nTo unload it:\n\n- wait a day\n- wear gloves\n"})
    reply = box.ok("memory", "recall", "unload zeppelin").out
    assert "MEMORY.md#L3-L6 Kiln\nTo unload it:\n\n- wait a day\n- wear gloves" in reply
    assert reply.rstrip().endswith("No note has: zeppelin")


@pytest.mark.parametrize("budget", [*range(12, 60, 7), 100, 200, 333])
def test_the_budget_covers_all_that_is_printed(box, budget):
    notes = {
        f"memory/a long folder name/2026-11-{day:02}.md": f"## 很长的标题，关于 kiln {day}\n\n{'窑很热。' * day}\n"
        for day in range(1, 12)
    }
    box.index({**notes, "MEMORY.md": "## The kiln\n\nSteps:\n\n" + "- stack the kiln shelf\n" * 60})
    for question in ("kiln", "窑 zeppelin", "last month"):
        assert count_tokens(text_of(box, question, "--budget", budget)) <= budget
    if budget >= 100:
        with_warnings = box.json("memory_search", "last month", "--budget", budget, "--with-text")["text"]
        assert ("Warning:" in with_warnings, count_tokens(with_warnings) <= budget) == (True, True)


@pytest.mark.parametrize(
    ("question", "unknown"),
    [
        ("Which port does Jellyfin use for the kiln's camera?", ["Jellyfin", "camera"]),
        ("what about the kilns in ports yesterday", []),
        ("ERR_4102 port", ["ERR_4102"]),
        ("why did we decide to drop the kiln?", []),
        ("Restyle the kiln", []),
        ("did we drop redis_cache or iCloud?", ["redis_cache", "iCloud"]),
        ("which port does the camera use?", ["camera"]),
        ("does the gadget use the port to chatter?", []),
        ("kiln warranty insurer", ["warranty", "insurer"]),
        ("窑炉的毛病是什么？", []),
        ("窑炉的温度计发货了吗？", ["温度计"]),
        ("窑炉 保险", ["保险"]),
        ("景德镇的窑炉什么时候发货？", ["景德镇"]),
    ],
)
def test_the_words_that_no_note_holds_are_named(box, question, unknown):
    box.index({"MEMORY.md": "## Ports\n\n- We use 8080 for the kiln, and ERR_17 is harmless\n- 窑炉已经发货\n"})
    assert box.json("memory_search", question)["unknownTerms"] == unknown
    assert ("No note has: " + ", ".join(unknown) in text_of(box, question)) is bool(unknown)


def test_the_wrapping_of_a_chat_or_a_decision_does_not_lead(box):
    chat = 'user: Conversation info (untrusted metadata):\n```json\n{"message_id": "7", "sender": "kiln"}\n```\n\n'
    decision = f"## 窑炉\n\n**日期**: 2026-12-01\n\n{LONG_SECTION}"
    box.index({"memory/chat.md": f"{chat}user: thanks!\n\n{LONG_SECTION}", "memory/b.md": decision})
    box.index({"MEMORY.md": "- Thanks to the sender of the kiln\n- 交货日期还没定\n"})
    assert box.recalled("kiln sender metadata thanks", "-n", 1).startswith("- Thanks to")
    assert "交货日期" in box.recalled("日期", "-n", 1)


def test_memory_leads_and_other_files_stay_searchable(box):
    others = ("skills/firing/SKILL.md", "docs/guide.md", "archive/MEMORY.md")
    box.index({path: f"The kiln limit is {900 + place}." for place, path in enumerate(others)})
    box.index({".learnings/ERRORS.md": "Learned today that the kiln limit is 1200."})
    paths = [hit["path"] for hit in box.json("memory_search", "kiln limit")["results"]]
    assert (paths[0], set(paths[1:])) == (".learnings/ERRORS.md", set(others))
