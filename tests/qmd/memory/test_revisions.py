"""What exactly `correct` and `forget` take out of a note. The cases are model-written."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.errors import QmdError
from qmd.memory.citations import CitedNote
from qmd.memory.notefile import NoteFile
from qmd.memory.revision import Entry

TABLE = "| Room | Bed | Note |\n|---|---|---|\n"
RELATIONS = "| Subject | Relation | Object | Confidence |\n|---|---|---|---|\n"
DAY = date(2026, 12, 23)


def revised(text, was, new=None, *, whole=False, day=None):
    note = NoteFile("note.md", f"{text}\n".encode())
    cited = CitedNote(note)
    entry = Entry(note, cited, cited.find(was)[0])
    revision = entry.corrected(new, whole=whole, day=day) if new else entry.forgotten(whole=whole)
    note.reword(revision.lines.start, revision.lines.stop, revision.new_lines)
    return note.text.removesuffix("\n")


@pytest.mark.parametrize(
    ("text", "was", "new", "expected"),
    [
        ("- Rent: €900", "€900", "€950", "- Rent: €950"),
        ("- Rent: €900", "€900", "Rent: €950", "- Rent: €950"),
        ("- Rent: €900", "- Rent: €900", "- The flat costs €950", "- The flat costs €950"),
        ("- Rent: €900", "€900", "It went up a lot in the spring", "- Rent: It went up a lot in the spring"),
        ("- The pool is shut, repairs pending", "shut, repairs pending", "open", "- The pool is open"),
        ("- The pool is shut", "shut", "open to all from dawn until dusk",
         "- The pool is open to all from dawn until dusk"),
        ("- 泳池暂停开放，正在等维修", "暂停开放，正在等维修", "已恢复", "- 泳池已恢复"),
        ("- Redis 6, port 6379, on pluto", "Redis 6", "We moved over to Valkey 8.",
         "- We moved over to Valkey 8, port 6379, on pluto"),
        ("- Redis 6 (port 6379) on pluto", "6379", "port 6380", "- Redis 6 (port 6380) on pluto"),
        ("- Dinner is at 19:00 in the hall", "19:00", "Dinner is at 20:00", "- Dinner is at 20:00 in the hall"),
        ("- Bank: Alto, replacing Brio", "Alto", "Bank: Coda, replacing Alto", "- Bank: Coda, replacing Alto"),
        ("- Swims Mon / Wed", "Mon", "Swims Sundays only", "- Swims Sundays only"),
        ("- The old pool is closed", "is closed", "The pool is open again", "- The pool is open again"),
        ("- Sam prefers tea in the morning", "prefers tea", "likes coffee", "- Sam likes coffee in the morning"),
        ("- 房租每月 3000 元，水电另算", "3000", "3200 元", "- 房租每月 3200 元，水电另算"),
        ("- 房租每月 3000 元，水电另算", "房租每月３０００元", "今年免租", "- 今年免租，水电另算"),
        ("- 上班 9:00 起，下班时间 18:00", "18:00", "上班 10:00 起，下班时间 19:00",
         "- 上班 10:00 起，下班时间 19:00"),
        ("- 08:00 开门，22:00 关", "08:00", "07:30", "- 07:30 开门，22:00 关"),
        ("Sam is tall. He has two cats\nand a dog. Dr. Lee is his vet.", "two cats", "He has a parrot.",
         "Sam is tall. He has a parrot. Dr. Lee is his vet."),
        ("1. [ ] Pay Ann #money ^a1\n   - by Friday", "Ann", "Pay Bo", "1. [ ] Pay Bo #money ^a1\n   - by Friday"),
        ("> - 10:15 Deployed to pluto", "pluto", "Deployed to mars", "> - 10:15 Deployed to mars"),
        ("- **Never ship on Friday**", "Never ship on Friday", "**Never ship**", "- **Never ship**"),
        ("- Port 80 ⚠️ 待验证(2026-03-03)", "80", "81", "- Port 81"),
        ("- Likes tea\n- Drinks tea\n- Swims", "- Likes tea\n- Drinks tea", "Loves tea", "- Loves tea\n- Swims"),
        ("Likes tea", "Likes tea", "# Coffee\n```", "\\# Coffee ```"),
        (f"{TABLE}| 1 | twin | damp |", "twin", "king | cot", f"{TABLE}| 1 | king \\| cot | damp |"),
        (f"{TABLE}| 1 | twin | damp |", "twin", "1 | king | dry", f"{TABLE}| 1 | king | dry |"),
        ("```\n  port = 80\nhost = a\n```", "80", "port = 81", "```\n  port = 81\nhost = a\n```"),
        ("---\nowner: Ann\n---\ntext", "Ann", "Bo", "---\nowner: Bo\n---\ntext"),
        ("- **Timezone:** CET", "- **Timezone:** CET", "- **Timezone:** PST", "- **Timezone:** PST"),
        ("- **Timezone:** CET", "Timezone: CET", "PST", "- **Timezone:** PST"),
        ("- Runs on `alpha`", "Runs on `alpha`", "Runs on beta", "- Runs on beta"),
        ("- Lives in Berlin", "Berlin", "Moved to Munich", "- Moved to Munich"),
        ("- Lives in Berlin", "Berlin", "New York", "- Lives in New York"),
        ("- 用户喜欢喝咖啡", "咖啡", "现在只喝茶", "- 现在只喝茶"),
        ("- Rent: €900, due on the first", "Rent: €900, due on the first", "€950", "- Rent: €950, due on the first"),
        ("---\ncity: Berlin\n---\ntext", "city: Berlin", "Munich", "---\ncity: Munich\n---\ntext"),
        ("- 城市：柏林", "城市：柏林", "慕尼黑", "- 城市：慕尼黑"),
        ("- Ann works at Alto as a designer", "Alto", "Brio Coda International",
         "- Ann works at Brio Coda International as a designer"),
        ("- Proxy: 10.0.0.1:8080", "8080", "3128", "- Proxy: 10.0.0.1:3128"),
        ("## Ann's flat\n- small", "Ann", "Bo", "## Bo's flat\n- small"),
    ],
)  # fmt: skip
def test_a_correction_leaves_the_facts_beside_it(text, was, new, expected):
    assert revised(text, was, new) == expected


@pytest.mark.parametrize(
    ("text", "was", "expected"),
    [
        ("- a cat\n- a dog\n- a hen", "dog", "- a cat\n- a hen"),
        ("- Redis 6, port 6379, on pluto", "port 6379", "- Redis 6, on pluto"),
        ("- If the alarm rings, call Sam\n- Other", "alarm", "- Other"),
        ("- 过敏：花生、海鲜、青霉素", "海鲜", "- 过敏：花生、青霉素"),
        ("- 过敏：花生、海鲜", "花生", "- 过敏：海鲜"),
        (
            "npm is for builds\npython is for scripts\nrust is for fun",
            "python is for scripts",
            "npm is for builds\nrust is for fun",
        ),
        ("- **Name:** Bob, **Age:** 40", "Age: 40", "- **Name:** Bob"),
        ("- Phone: 555-1234, email: a@b.c", "555-1234", "- email: a@b.c"),
        ("- Phone: 555-1234, email: a@b.c", "a@b.c", "- Phone: 555-1234"),
        (f"{RELATIONS}| User | works_on | Atlas | 0.9 |", "works_on", RELATIONS.rstrip()),
        ("Sam is tall. He has two cats. He sings.", "two cats", "Sam is tall. He sings."),
        ("Sam is tall. He has two cats.", "two cats", "Sam is tall."),
        ("- 不吃辣；对花生过敏\n  - 出门带药", "不吃辣", "- 对花生过敏\n  - 出门带药"),
        ("**Name**: Sam\n**Phone**: 555\n**City**: Leeds", "555", "**Name**: Sam\n**City**: Leeds"),
        ("10:00 woke up\n11:00 saw the doctor\n12:00 ate", "doctor", "10:00 woke up\n12:00 ate"),
        ("# Log\n\n## 10:00\n\nSam has flu.\n\n## 11:00\n\nRain.", "flu", "# Log\n\n## 11:00\n\nRain."),
        (f"{TABLE}| 1 | twin | damp |", "damp", f"{TABLE}| 1 | twin |  |"),
        (f"{TABLE}| A1 | twin | damp |\n| B2 | king | dry |", "A1", f"{TABLE}| B2 | king | dry |"),
    ],
)
def test_forgetting_takes_a_sentence_or_the_clause_that_was_named(text, was, expected):
    assert revised(text, was) == expected


def test_whole_takes_the_entry():
    item = "- Sam: tall; sings\n  - tenor\n\n    since 2019\n- Ann"
    assert revised(item, "tall", "Samuel", whole=True) == item.replace("Sam: tall; sings", "Samuel")
    assert revised(item, "tall", whole=True) == "- Ann"
    assert (
        revised("# T\n\n## Sam\n- tall\n### Voice\n- tenor\n\n## Ann\n- b", "Sam", whole=True) == "# T\n\n## Ann\n- b"
    )


@pytest.mark.parametrize(
    ("text", "was", "new", "reason"),
    [
        ("- Sam\n  - tall", "Sam", None, "note.md#L2 stands under note.md#L1"),
        ("## Sam\n- tall", "Sam", None, "add --whole"),
        (f"{TABLE}| 1 | twin | damp |", "Bed", None, "header of a table"),
        (f"{TABLE}| 1 | twin | damp |", "twin | damp", "king", "row of 3 cells"),
        ("## Sam\n- tall", "Sam - tall", "x", "several entries"),
        ("```sh\nls\n```", "sh", None, "fence"),
    ],
)
def test_what_would_orphan_or_break_other_lines_is_refused(text, was, new, reason):
    with pytest.raises(QmdError, match=reason):
        revised(text, was, new)


@pytest.mark.parametrize(
    ("text", "new", "expected"),
    [
        ("- [ ] Port 80", "81", "- [ ] [2026-12-23 corrected] Port 81"),
        ("- [2026-01-05] Port 80", "- [2026-01-05] Port 81", "- [2026-12-23 corrected] [2026-01-05] Port 81"),
        ("- [2026-01-05 corrected] [2025-03-01] Port 80", "81", "- [2026-12-23 corrected] [2025-03-01] Port 81"),
        (
            f"{RELATIONS}| Shop | port | 80 | 0.9 (user, 2026-01-05) |",
            "81",
            f"{RELATIONS}| Shop | port | 81 | 0.9 (user, 2026-12-23) |",
        ),
        ("- [2026-01-05 更正] 端口是 80", "81", "- [2026-12-23 更正] 端口是 81"),
        ("- Port 80", "Port 80 ⚠️ 待验证(2026-12-23)", "- Port 80 ⚠️ 待验证(2026-12-23)"),
    ],
)
def test_a_new_value_is_dated_but_a_doubt_is_not(text, new, expected):
    assert revised(text, "80", new, day=DAY) == expected


@pytest.mark.parametrize(("text", "was"), [("port 8080", "80"), ("€2.85", "€2"), ("at 10:30", "30"), ("steam", "tea")])
def test_words_are_not_found_inside_another_value(text, was):
    assert CitedNote(NoteFile("note.md", text.encode())).find(was) == []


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
