"""What exactly `correct` and `forget` change in a note, and what they refuse. The cases are model-written."""

import time
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.errors import QmdError
from qmd.memory.editing.citations import Citation
from qmd.memory.editing.doubts import DoubtError
from qmd.memory.editing.editor import NoteEditor, Request
from qmd.memory.editing.refusals import ways
from qmd.memory.notefile import NoteFile

TABLE = "| Room | Bed | Note |\n|---|---|---|\n"
RELATIONS = "| Subject | Relation | Object | Confidence |\n|---|---|---|---|\n"
DAY = date(2026, 12, 23)


def editor_of(text):
    return NoteEditor(NoteFile("note.md", f"{text}\n".encode()))


def result_of(editor, request):
    return editor.change(request).note.text.removesuffix("\n")


def revised(text, was, new=None, *, whole=False, day=None):
    return result_of(editor_of(text), Request(Citation("note.md", None), was, new, whole, day=day))


def offered(text, was, new=None):
    """The note after each command that the refusal prints."""
    editor = editor_of(text)
    request = Request(Citation("note.md", None), was, new, whole=False)
    with pytest.raises(DoubtError):
        result_of(editor, request)
    return [result_of(editor, way) for _, way in ways(editor, request, editor.matches(request)[0])]


@pytest.mark.parametrize(
    ("text", "was", "new", "expected"),
    [
        ("- Balance: -200", "-200", "150", "- Balance: 150"),
        ("- Budget: 5k", "5k", "8000", "- Budget: 8000"),
        ("- 预算 3万", "3万", "45000", "- 预算 45000"),
        ("- Dropout is .25", ".25", "0.3", "- Dropout is 0.3"),
        ("- 冷库温度−18度", "-18", "4", "- 冷库温度4度"),
        ("- Raised $1.5M in May", "$1.5M", "2000000", "- Raised 2000000 in May"),
        ("- 市值2亿，还在涨", "2亿", "90000000", "- 市值90000000，还在涨"),
        ("- Offset +3, as agreed", "+3", "-1", "- Offset -1, as agreed"),
        ("- -200", "-200", "150", "- 150"),
        ("- Rent: €900, due on the first", "€900", "€950", "- Rent: €950, due on the first"),
        ("- Rent: €900", "900", "950", "- Rent: €950"),
        ("- Rent: €900", "900", "€950", "- Rent: €950"),
        ("- Budget: 5k", "5", "6k", "- Budget: 6k"),
        ("- Fee 20% of it", "20", "25", "- Fee 25% of it"),
        ("- Rent: €900, due soon", "Rent: €900, due soon", "€950", "- €950"),
        ("The rent is 900.", "900", "The rent is 950.", "The rent is 950."),
        ("The rent is 900. No pets.", "900", "The monthly rent is now 950.", "The monthly rent is now 950. No pets."),
        ("The rent is 900. No pets.", "900.", "950", "The rent is 950. No pets."),
        ("房租是900元。不养宠物。", "900", "房租是950元。", "房租是950元。不养宠物。"),
        ("- 房租每月3000元，水电另算", "3000", "房租现在每月3200元", "- 房租现在每月3200元，水电另算"),
        ("- Rent: €900", "€900", "Rent: €950", "- Rent: €950"),
        ("- Rent: €900", "€900", "The rent is €950", "- The rent is €950"),
        ("- Rent: €900", "- Rent: €900", "- The flat costs €950", "- The flat costs €950"),
        ("- Rent: €900", "€900", "It went up a lot in the spring", "- Rent: It went up a lot in the spring"),
        ("- The pool is shut, repairs pending", "shut, repairs pending", "open", "- The pool is open"),
        ("- Redis 6 (port 6379) on pluto", "6379", "port 6380", "- Redis 6 (port 6380) on pluto"),
        ("- Dinner is at 19:00 in the hall", "19:00", "Dinner is at 20:00", "- Dinner is at 20:00 in the hall"),
        ("- Swims Mon and Wed", "Mon", "Swims Sun", "- Swims Sun and Wed"),
        ("- Sam prefers tea in the morning", "prefers tea", "likes coffee", "- Sam likes coffee in the morning"),
        ("- Tea, no milk, no sugar", "Tea", "No milk, coffee", "- No milk, coffee, no sugar"),
        ("- 房租每月 3000 元，水电另算", "3000", "3200 元", "- 房租每月 3200 元，水电另算"),
        ("- 房租每月 3000 元，水电另算", "房租每月３０００元", "今年免租", "- 今年免租，水电另算"),
        ("- 08:00 开门，22:00 关", "08:00", "07:30", "- 07:30 开门，22:00 关"),
        ("- 用户喜欢喝咖啡", "咖啡", "绿茶", "- 用户喜欢喝绿茶"),
        ("Sam has two cats\nand a dog.", "two cats", "Sam has one cat and a dog.", "Sam has one cat\nand a dog."),
        ("1. [ ] Pay Ann #money ^a1\n   - by Friday", "Ann", "Pay Bo", "1. [ ] Pay Bo #money ^a1\n   - by Friday"),
        ("- [ ] Pay Ann #money", "Ann", "- [x] Pay Bo #money", "- [x] Pay Bo #money"),
        ("- Pay Ann #money", "#money", "#debt", "- Pay Ann #debt"),
        ("> - 10:15 Deployed to pluto", "pluto", "Deployed to mars", "> - 10:15 Deployed to mars"),
        ("> - 10:15 Deployed to pluto", "pluto", "10:15 Deployed to mars", "> - 10:15 Deployed to mars"),
        ("- **Never ship on Friday**", "Never ship on Friday", "**Never ship**", "- **Never ship**"),
        ("- Port 80 ⚠️ 待验证(2026-03-03)", "80", "81", "- Port 81"),
        ("- Likes tea\n- Drinks tea\n- Swims", "- Likes tea\n- Drinks tea", "Loves tea", "- Loves tea\n- Swims"),
        ("- Likes tea", "Likes tea", "Likes coffee,\nblack", "- Likes coffee,\n  black"),
        ("- Likes tea", "Likes tea", "- Likes coffee\n- Swims", "- Likes coffee\n- Swims"),
        ("Likes tea", "Likes tea", "# Coffee\n```", "\\# Coffee\n\\```"),
        ("- Channel: general", "general", "# 5 <b>", "- Channel: # 5 <b>"),
        ("- <b>Tea</b> daily", "<b>Tea</b>", "<b>Mate</b>", "- <b>Mate</b> daily"),
        ("- Due in May", "in May", "3. Juni", "- Due 3. Juni"),
        (f"{TABLE}| 1 | twin | damp |", "twin", "king | cot", f"{TABLE}| 1 | king \\| cot | damp |"),
        (f"{TABLE}| 1 | twin | damp |", "twin", "1 | king | damp", f"{TABLE}| 1 | king | damp |"),
        (f"{TABLE}| 1 | twin | damp |", "twin | damp", "king | dry", f"{TABLE}| 1 | king | dry |"),
        (f"{TABLE}| 1 | twin | damp |", "damp", "C:\\keys", f"{TABLE}| 1 | twin | C:\\keys |"),
        ("```\n  port = 80\nhost = a\n```", "80", "port = 81", "```\n  port = 81\nhost = a\n```"),
        ("```\nrun(port=80, host=a)\n```", "80", "run(port=81", "```\nrun(port=81, host=a)\n```"),
        ("```\nls *.py\n```", "*.py", "src", "```\nls src\n```"),
        ("---\nowner: Ann\n---\ntext", "Ann", "Bo", "---\nowner: Bo\n---\ntext"),
        ("- **Timezone:** CET", "- **Timezone:** CET", "- **Timezone:** PST", "- **Timezone:** PST"),
        ("- **Timezone:** CET", "CET", "Timezone: PST", "- **Timezone:** PST"),
        ("- Runs on `alpha`", "Runs on `alpha`", "Runs on beta", "- Runs on beta"),
        ("- Runs on `alpha`", "alpha", "beta", "- Runs on `beta`"),
        ("- Lives in Berlin", "Berlin", "New York", "- Lives in New York"),
        ("- Works at Alto as a designer", "Alto", "Brio Inc.", "- Works at Brio Inc. as a designer"),
        ("- Proxy: 10.0.0.1:8080", "8080", "3128", "- Proxy: 10.0.0.1:3128"),
        ("## Ann's flat\n- small", "Ann", "Bo", "## Bo's flat\n- small"),
    ],
)  # fmt: skip
def test_a_correction_replaces_the_named_words_and_those_said_again(text, was, new, expected):
    assert revised(text, was, new) == expected


@pytest.mark.parametrize(
    ("text", "was", "new", "expected"),
    [
        ("- Budget 5k", "5", "8000", ["- Budget 8000", "- Budget 8000k"]),
        ("- 预算3万", "3", "45000", ["- 预算45000", "- 预算45000万"]),
        ("- 预算三万五", "五", "八", ["- 预算八", "- 预算三万八"]),
        ("- Raised 2 million", "2", "3", ["- Raised 3", "- Raised 3 million"]),
        ("- Balance -200", "200", "150", ["- Balance 150", "- Balance -150"]),
        ("- Dropout .25", "25", "3", ["- Dropout 3", "- Dropout .3"]),
        ("- Rent €900", "900", "$950", ["- Rent $950"]),
        ("- Fee 20%", "20", "waived", ["- Fee waived"]),
        ("- Refund in 7 days", "7", "48 hours", ["- Refund in 48 hours", "- Refund in 48 hours days"]),
        ("- 他住在上海", "上海", "在北京", ["- 他住在北京", "- 他住在在北京"]),
        ("The rent is 900, due soon.", "900", "The rent is 950.", ["The rent is 950, due soon.", "The rent is 950."]),
        ("The rent is 900!", "900", "The rent is 950.", ["The rent is 950!", "The rent is 950."]),
        ("- The old pool is closed; no dogs", "is closed", "The pool is open", ["- The pool is open; no dogs"]),
        ("The test database is on Redis 6 and has no backup.", "Redis 6", "The database moved to Valkey.",
         ["The database moved to Valkey and has no backup."]),
        ("- 大门需要1,200", "需要", "10:30", ["- 10:30"]),
        ("- Bank: Alto", "Alto", "Coda Bank", ["- Coda Bank", "- Bank: Coda Bank"]),
        ("The cost is 900.", "900", "The rent is 950.", ["The rent is 950."]),
        ("- 上班 9:00 起，下班 18:00", "18:00", "上班 10:00 起，下班 19:00", ["- 上班 10:00 起，下班 19:00"]),
        ("- Redis 6 (port 6379) here", "6 (port", "7", ["- 7"]),
        (f"{TABLE}| 1 | twin | damp |", "twin", "| 1 | king | dry |", [f"{TABLE}| 1 | king | dry |"]),
        (f"{TABLE}| 1 | twin | damp |", "twin | damp", "king", [f"{TABLE}| 1 | king | damp |"]),
    ],
)  # fmt: skip
def test_a_correction_in_doubt_is_refused_with_the_ways_to_put_it(text, was, new, expected):
    assert offered(text, was, new) == expected


@pytest.mark.parametrize(
    ("text", "was", "expected"),
    [
        ("- **No pets.** Rent is due on the first.", "No pets", "- Rent is due on the first."),
        ("- Rent is due. **No pets.**", "No pets.", "- Rent is due."),
        ("- Rent is due. *No pets!* Quiet after ten.", "no pets", "- Rent is due. Quiet after ten."),
        ("- **No pets** Rent is due", "No pets", "- Rent is due"),
        ("- **No pets. No smoking.** Rent is due.", "No pets", "- **No smoking.** Rent is due."),
        ("- **No pets. No smoking.** Rent is due.", "No smoking", "- **No pets.** Rent is due."),
        ("- **不养宠物。**每月一号交租。", "不养宠物", "- 每月一号交租。"),
        ("- 喜欢咖啡 不吃香菜 花生过敏", "不吃香菜", "- 喜欢咖啡 花生过敏"),
        ("- 喜欢咖啡　不吃香菜", "不吃香菜", "- 喜欢咖啡"),
        ("- 早睡 早起 不熬夜", "早睡", "- 早起 不熬夜"),
        ("- a cat\n- a dog\n- a hen", "- a dog", "- a cat\n- a hen"),
        ("- a cat\n- a dog\n- a hen", "- a dog\n- a hen", "- a cat"),
        ("- Redis 6, port 6379, on pluto", "port 6379", "- Redis 6, on pluto"),
        ("- Redis 6, port 6379. On pluto", "port 6379", "- Redis 6. On pluto"),
        ("- Redis 6, port 6379.", "port 6379", "- Redis 6."),
        ("- Redis 6 (port 6379) on pluto", "port 6379", "- Redis 6 on pluto"),
        ("- Redis 6 (port 6379, no TLS) on pluto", "port 6379", "- Redis 6 (no TLS) on pluto"),
        ("- Redis 6 (port 6379, no TLS) on pluto", "no TLS", "- Redis 6 (port 6379) on pluto"),
        ("- Swims Mon / Wed / Fri", "Wed", "- Swims Mon / Fri"),
        ("- Likes `vim`, `tmux`, `git`", "tmux", "- Likes `vim`, `git`"),
        ("- Knows [[Ann]], [[Bo]]", "Bo", "- Knows [[Ann]]"),
        ("- 过敏：花生、海鲜、青霉素", "海鲜", "- 过敏：花生、青霉素"),
        ("- 过敏：花生、海鲜", "花生", "- 过敏：海鲜"),
        ("npm builds\npython scripts\nrust is fun", "python scripts", "npm builds\nrust is fun"),
        ("- **Name:** Bob, **Age:** 40", "Age: 40", "- **Name:** Bob"),
        ("- **Name:** Bob, **Age:** 40", "Name: Bob", "- **Age:** 40"),
        ("Sam is tall. He has two cats.\nHe sings.", "He has two cats", "Sam is tall.\nHe sings."),
        ("> Sam is tall. He has\n> two cats. He sings.", "Sam is tall.", "> He has\n> two cats. He sings."),
        ("Sam is tall. # 5 is his.", "Sam is tall", "\\# 5 is his."),
        ("- 不吃辣；对花生过敏\n  - 出门带药", "不吃辣", "- 对花生过敏\n  - 出门带药"),
        ("**Name**: Sam\n**Phone**: 555\n**City**: Leeds", "Phone: 555", "**Name**: Sam\n**City**: Leeds"),
        ("10:00 woke up\n11:00 saw the doctor\n12:00 ate", "saw the doctor", "10:00 woke up\n12:00 ate"),
        ("[2026-12-01 10:00 | main] Swept\n[2026-12-02 10:00 | main] Ate", "Swept", "[2026-12-02 10:00 | main] Ate"),
        ("- [ ] [2026-01-05] Pay Ann #money ^a1\n- b", "Pay Ann", "- b"),
        ("- Pay Ann #money #home", "#money", "- Pay Ann #home"),
        ("- Pay Ann <!-- ask first -->\n- b", "Pay Ann", "<!-- ask first -->\n- b"),
        ("# Log\n\n## 10:00 #ill\n\nSam has flu.\n\n## 11:00\n\nRain.", "Sam has flu", "# Log\n\n## 11:00\n\nRain."),
        ("# Log\n\n## Health\n\nSam has flu.\n\n## Sky", "Sam has flu", "# Log\n\n## Health\n\n## Sky"),
        ("Health\n------\n\nSky\n---\nRain.", "Health", "\nSky\n---\nRain."),
        ("---\ntags: [a1, b2]\ncity: Leeds\n---\ntext", "city: Leeds", "---\ntags: [a1, b2]\n---\ntext"),
        ("---\ntags: [a1, b2]\n---\ntext", "a1", "---\ntags: [b2]\n---\ntext"),
        (f"{TABLE}| 1 | twin | damp |", "damp", f"{TABLE}| 1 | twin |  |"),
        (f"{TABLE}| A1 | twin | damp |\n| B2 | king | dry |", "A1 | twin | damp", f"{TABLE}| B2 | king | dry |"),
    ],
)
def test_forgetting_takes_the_named_clause_and_no_other_word(text, was, expected):
    assert revised(text, was) == expected


@pytest.mark.parametrize(
    ("text", "was", "expected"),
    [
        ("- Bo drives and Cy cycles\n- b", "Bo drives", "- b"),
        ("- Rain. Bo drives and Cy cycles.", "Cy cycles", "- Rain."),
        ("- 小王开车小李骑车，都住城东", "小王开车", "- 都住城东"),
        ("- Sam is **not** allergic, he says", "not", "- he says"),
        ("- Phone: 555-1234, email: a@b.c", "555-1234", "- email: a@b.c"),
        ("- Phone: 555-1234, email: a@b.c", "Phone", "- email: a@b.c"),
        ("- ❌ nuts, shellfish", "nuts", "- shellfish"),
        ("- Owes, -200, soon", "200", "- Owes, soon"),
        ("- Read, [the guide](a.html)", "the guide", "- Read"),
        ("- Sam\n  - tall\n- Ann", "Sam", "- Ann"),
        ("## Sam\n- tall\n## Ann", "Sam", "## Ann"),
        ("**Sam**\n- tall\n\n**Ann**\n- short", "Sam", "\n**Ann**\n- short"),
        ("---\ncity: Leeds\nid: 1\n---", "Leeds", "---\nid: 1\n---"),
        ("```\nport = 80\nhost = a\n```", "80", "```\nhost = a\n```"),
        (f"{TABLE}| A1 | twin | damp |", "A1", TABLE.rstrip()),
        (f"{RELATIONS}| User | works_on | Atlas | 0.9 |", "works_on", RELATIONS.rstrip()),
    ],
)
def test_forgetting_a_part_of_a_fact_is_refused_with_the_command_for_all_of_it(text, was, expected):
    assert offered(text, was)[-1] == expected


def test_whole_takes_the_entry():
    item = "- Sam: tall; sings\n  - tenor\n\n    since 2019\n- Ann"
    assert revised(item, "tall", "Samuel", whole=True) == item.replace("Sam: tall; sings", "Samuel")
    assert revised(item, "tall", whole=True) == "- Ann"
    assert revised("- Sam\n  > tall\n> A quote", "Sam", whole=True) == "> A quote"
    assert revised("> - Sam\n>   - tall\n>\n> - Ann", "Sam", whole=True) == ">\n> - Ann"
    sections = "# T\n\n## Sam\n- tall\n### Voice\n- tenor\n\n## Ann\n- b"
    assert revised(sections, "Sam", whole=True) == "# T\n\n## Ann\n- b"
    assert revised(sections, "tenor", whole=True) == "# T\n\n## Sam\n- tall\n\n## Ann\n- b"


@pytest.mark.parametrize(
    ("text", "was", "expected"),
    [
        ("Likes tea\n§\nUses vim\n§\nHas a cat", "tea", "Uses vim\n§\nHas a cat"),
        ("Likes tea\n§\nUses vim\n§\nHas a cat", "vim", "Likes tea\n§\nHas a cat"),
        ("喜欢喝茶\n\n§\n\n养了一只猫", "猫", "喜欢喝茶"),
        ("## Tools\nUses vim\n§\nHas a cat", "Tools", "Has a cat"),
        ("Tools:\n- vim\n- git\n§\nHas a cat", "git", "Tools:\n- vim\n§\nHas a cat"),
    ],
)
def test_a_fact_between_section_signs_takes_its_own_sign(text, was, expected):
    assert revised(text, was, whole=True) == expected


@pytest.mark.parametrize(
    ("text", "was", "reason"),
    [
        (f"{TABLE}| 1 | twin | damp |", "Bed", "header of a table"),
        ("## Sam\n- tall", "Sam - tall", "several entries"),
        ("```sh\nls\n```", "sh", "fence"),
        ("7. Sam", "7.", "only the marker"),
    ],
)
def test_what_would_break_other_lines_is_refused(text, was, reason):
    with pytest.raises(QmdError, match=reason):
        revised(text, was)


@pytest.mark.parametrize(
    ("text", "new", "expected"),
    [
        ("- [ ] Port 80", "81", "- [ ] [2026-12-23 corrected] Port 81"),
        ("- [2026-01-05] Port 80", "- [2026-01-05] Port 81", "- [2026-12-23 corrected] [2026-01-05] Port 81"),
        ("- [2026-01-05 corrected] [2025-03-01] Port 80", "81", "- [2026-12-23 corrected] [2025-03-01] Port 81"),
        (
            f"{RELATIONS}| Shop | port | 80 | 0.9 (user, 2026-01-05) |",
            "81",
            f"{RELATIONS}| [2026-12-23 corrected] Shop | port | 81 | 0.9 (user, 2026-12-23) |",
        ),
        (f"{TABLE}| 1 | 80 | |", "81 ⚠️ 待验证(2026-12-23)", f"{TABLE}| 1 | 81 ⚠️ 待验证(2026-12-23) | |"),
        ("| Port 80 |\n|-|\n| open |", "81", "| Port 81 |\n|-|\n| open |"),
        ("- [2026-01-05 更正] 端口是 80", "81", "- [2026-12-23 更正] 端口是 81"),
        ("- Port 80", "Port 80 ⚠️ 待验证(2026-12-23)", "- Port 80 ⚠️ 待验证(2026-12-23)"),
        ("**Port 80**\n- open", "81", "**Port 81**\n- open"),
    ],
)
def test_a_new_value_is_dated_but_a_doubt_is_not(text, new, expected):
    assert revised(text, "80", new, day=DAY) == expected


@pytest.mark.parametrize(
    ("text", "was"),
    [
        ("port 8080", "80"),
        ("€2.85", "€2"),
        ("at 10:30", "30"),
        ("steam", "tea"),
        ("Москва", "Моск"),
        ("can't", "can"),
        ("rooms 1 2", "12"),
        ("- 200 euros", "-200"),
        ("The landlord of the small flat upstairs is Anna", "The landlord of the small flat upstairs is Ann"),
    ],
)
def test_words_are_not_found_inside_another_value(text, was):
    assert editor_of(text).cited.find(was) == []


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["- Sam, tall {0} and OLD, sings {0} x", "- {0}x, OLD{0}"])
@pytest.mark.parametrize("run", [*" \t\u3000.,!([“*`-#1", "<!--", " #a", "⚠️ ", "茶 ", "1,"])
def test_the_time_is_in_proportion_to_the_length(shape, run):
    def seconds(length):
        editor = editor_of(shape.format(run * (length // len(run))))
        started = time.process_time()
        for new in (None, "Sam sings and is NEW.", "NEW"):
            request = Request(Citation("note.md", None), "OLD", new, whole=False, day=DAY)
            for words in editor.matches(request):
                ways(editor, request, words)
        return time.process_time() - started

    assert seconds(6000) < 30 * seconds(600) + 0.08


PIECES = st.sampled_from([*'- |>#*`"(),.:;，。（）\n ', "\n  - ", "tea ", "茶", "12", "10:00 ", "<!--", "-->"])
SCRAPS = st.lists(PIECES, max_size=8).map("".join)


@given(SCRAPS, SCRAPS, st.none() | SCRAPS.map(lambda text: f"new {text}"), st.booleans())
def test_any_markup_loses_the_words_and_keeps_the_other_sections(before, after, new, whole):
    first, last = "# One\n\n- first\n\n# Two\n\n", "\n\n# Three\n\n- last"
    try:
        result = revised(f"{first}{before} OLD {after}{last}", "OLD", new, whole=whole, day=DAY)
    except QmdError:
        return
    assert "OLD" not in result
    assert result.startswith(first.rstrip())
    assert result.endswith(last.lstrip())
