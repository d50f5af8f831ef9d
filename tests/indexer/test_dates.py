"""The days that names and headings give to entries."""

import pytest

from indexer.dates import paths
from indexer.dates.stamps import line_stamp
from indexer.notes.parse import parse_note


def day_of(text, path):
    day = parse_note(text, path).entries[-1].day
    return day and str(day)


@pytest.mark.parametrize(
    "name",
    [
        *("2026-Mar-25", "2026-March-25", "2026 Mar 25", "25-Mar-2026", "25Mar2026", "Mar-25-2026", "25 March 2026"),
        *("25-03-2026", "03-25-2026", "25.03.2026", "03_25_2026", "Wed, 25-03-2026", "2026 03 25", "2026-3-25"),
        *("journals/2026_03_25", "Mar 25th, 2026", "March 25th, 2026", "Wednesday, 25th of March 2026", "mar_25_2026"),
        *("daily.2026.03.25", "daily.journal.2026.03.25", "scratch.2026.03.25.143012", "2026-03-25 Wednesday"),
        *("202603251430 idea", "20260325143012", "20260325T143012--idea__kiln", "idea 202603251430"),
        *("2026/03/25", "2026/03/25/idea", "2026/03-March/25", "2026/March/25-Wed", "2026/Q1/03/25", "2026-03/25"),
        *("2026/03-25", "2026/03/03-25", "2026/0325", "2026/Mar 25", "2026/03/Mar 25", "2026/03/2026-03-25"),
        *("2026年03月25日 周三", "2026年/3月/25日", "2026/3月25日", "２０２６－０３－２５", "2026년 3월 25일"),
        *("2026-03-25-1542", "2026-03-25-10-30", "2026-03-25-27", "2026-03-25_10-30", "2026-03-25 - 30 ideas"),
        *("2026-03-25/2026-Q2 plan", "2026-03-25-merge-conflict", "merge conflict 2026-03-25", "冲突处理 2026-03-25"),
    ],
)
def test_a_days_note(name):
    assert day_of("fact", f"{name}.md") == "2026-03-25"
    assert str(paths.day_of(f"{name}.md")) == "2026-03-25"


@pytest.mark.parametrize(
    ("last_day", "names"),
    [
        ("2026-03-29", ["2026-W13", "2026w13", "2026/W13", "Week 13, 2026", "2026年第13周周报", "2026-03-W13"]),
        ("2026-03-29", ["2026-03-23_2026-03-29", "20260323-20260329", "2026-03-23 to 03-29", "2026年3月23日至29日"]),
        ("2026-03-29", ["Mar 23-29, 2026", "March 23 - March 29, 2026"]),
        ("2027-01-03", ["2026-W53", "2026-12-28~01-03"]),
        (
            "2026-03-31",
            ["2026-03", "2026/03", "2026年3月", "2026年三月", "March 2026", "2026-Mar", "03-2026", "202603"],
        ),
        ("2026-03-31", ["2026-Q1", "Q1 2026", "2026/Q1", "2026-q1-kiln", "2026年第一季度", "journal.2026.03"]),
        ("2026-06-30", ["2026-06-月报", "2026-H1", "2026上半年", "2026/June", "sales-2026-06"]),
        ("2028-02-29", ["2028-02"]),
        ("2026-12-31", ["2026", "2026年度总结", "2026 review"]),
    ],
)
def test_a_periods_note_has_its_last_day_and_is_no_log(last_day, names):
    for name in names:
        assert (name, day_of("fact", f"{name}.md"), paths.day_of(f"{name}.md")) == (name, last_day, None)


@pytest.mark.parametrize(
    "name",
    [
        *("1984", "2048", "CVE-2026-1234", "v2026.3.25", "kiln-1.2.3", "2026-02-30", "2026-13", "2026-W60", "26-03-25"),
        *("order 202699991430", "2026/01-intro", "archive/2026-06/kiln", "Omar 2026", "2026 marketing", "10.0.19.2026"),
    ],
)
def test_a_name_that_is_no_date(name):
    note = parse_note("fact", f"{name}.md")
    assert (note.entries[0].day, note.problem) == (None, None)


@pytest.mark.parametrize(
    ("heading", "day"),
    [
        ("播报（2026-03-23修正）", "03-23"),
        ("播报（2026-03-23 店主确认过的版本）", "03-23"),
        ("播报（03-23修正）", "03-23"),
        ("更正：3月23日", "03-23"),
        ("Mail (Apr 3)", "04-03"),
        ("Mail (3rd of April)", "04-03"),
        ("Mar 29 — moved", "03-29"),
        ("Mar 2 — 3 fixes", "03-02"),
        ("May 5 standup", "05-05"),
        ("Standup, 25/03/2026", "03-25"),
        ("Ship by Apr 30 (Apr 3)", "04-03"),
        ("Ship by 2026-04-30 (2026-04-03)", "04-03"),
        ("Trip (2026-04-13 ~ 04-20)", "04-20"),
        ("Trip (2026-04-13 - 04-20)", "04-20"),
        ("Trip 2026-04-13 to 2026-04-20", "04-20"),
        ("出差（2026-04-13～20）", "04-20"),
        ("出差（2026.04.13-04.20）", "04-20"),
        ("出差 2026年4月13日至20日", "04-20"),
        ("出差（4月13日—5月2日）", "05-02"),
        ("出差（4月13-20日）", "04-20"),
        ("本周小结（4/13–4/20）", "04-20"),
        ("Trip (13/04 - 02/05)", "05-02"),
        ("Trip (Apr 13–20)", "04-20"),
        ("Trip (Apr 13 - May 2)", "05-02"),
        ("Trip (Apr 13-20, 2026)", "04-20"),
        ("Trip (13–20 April 2026)", "04-20"),
        ("2026-04-13 - 20 things to fire", "04-13"),
        ("2026-04-13 — 14:00", "04-13"),
        ("2026-04-13 - 10-11am", "04-13"),
        ("2026-04-13 → 5/6 fired", "04-13"),
        ("April 2026", "04-30"),
        ("2026-W13", "03-29"),
    ],
)
def test_headings(heading, day):
    assert day_of(f"Begun on 2026-03-01.\n## {heading}\nfact", "MEMORY.md") == f"2026-{day}"


@pytest.mark.parametrize(
    "heading",
    [
        *("Release 1.4.0", "Python 3.11", "Kiln v2026.3.8", "Upgrade to 2026.3.8", "Version 1.15.2026", "Ubuntu 24.04"),
        *("Support 24/7", "Progress (10/15)", "Step 11/13", "1/2 杯糖", "进度 3/5 完成", "Ages (10-12)", "01-15 Intro"),
        *("3 may be wrong", "3 May Be Wrong", "May 5 people join?", "What we may do", "Plans for March", "2026"),
        *("Due Apr 13–20", "Finish by 2026-04-13 ~ 2026-04-20", "Budget for March 2026", "Mail (Feb 30)"),
    ],
)
def test_a_heading_that_is_no_date(heading):
    assert day_of(f"Begun on 2026-03-01.\n## {heading}\nfact", "MEMORY.md") is None


@pytest.mark.parametrize(
    ("path", "text", "day"),
    [
        ("2026.md", "## Jan 5\nfact", "2026-01-05"),
        ("2026-W01.md", "## Dec 30\nfact", "2025-12-30"),
        ("2026-03.md", "## Apr 2\nfact", "2026-04-02"),
        ("2026-W13.md", "# March 2026\nfact", "2026-03-29"),
        ("2026-03-05.md", "## April 2026\nfact", "2026-03-05"),
        ("2025/kiln.md", "## Mail (Apr 3)\nfact", "2025-04-03"),
        ("kiln.md", "# Firings of 2025\n## Apr 3\nfact", "2025-04-03"),
        ("kiln.md", "## 2025\n### Apr 3\nfact", "2025-04-03"),
        ("kiln.md", "## 2025-12-01\nx\n## Away (Dec 28 – Jan 3)\nfact", "2026-01-03"),
        ("kiln.md", "---\ndate: 2026-03\n---\nfact", "2026-03-31"),
        ("kiln.md", "- 2026-04-13 ~ 04-20: fact", "2026-04-20"),
        ("03-03-2026.md", "fact", "2026-03-03"),
        ("03-04-2026.md", "---\ndate: 2026-04-03\n---\nfact", "2026-04-03"),
        ("2026-04-03.md", "# 03/04/2026\nfact", "2026-04-03"),
    ],
)
def test_a_note_completes_its_dates(path, text, day):
    assert (day_of(text, path), parse_note(text, path).problem) == (day, None)


@pytest.mark.parametrize(
    ("path", "text"),
    [("03-04-2026.md", "fact"), ("a.md", "---\ndate: 3/4/2026\n---\nfact"), ("a.md", "## Mail (03.04.2026)\nfact")],
)
def test_an_order_in_doubt_is_said_and_not_guessed(path, text):
    assert day_of(text, path) is None
    assert "ambiguous (2026-03-04 or 2026-04-03)" in parse_note(text, path).problem


def test_since_keeps_a_periods_note_and_the_day_does_not(box):
    names = ("2026-Dec-23", "2026-12", "2026-W52", "2026-11", "03-12-2026")
    updated = box.index({f"memory/{name}.md": f"- kiln {name}" for name in names})
    assert "memory/03-12-2026.md: the date in its name is ambiguous" in updated.err
    assert sorted(box.files("kiln", "--since", "2026-12-22")) == [f"memory/{name}.md" for name in sorted(names[:3])]
    assert box.json("memory", "day", "2026-12")["paths"] == ["memory/2026-Dec-23.md"]


CONFLICT_MARKS = [
    ".sync-conflict-20261224-101500-ABCDEFG",
    " (laptop's conflicted copy 2026-12-24)",
    " (conflicted copy 2026-12-24 101500)",
    " (Conflicted copy phone 202612241015)",
    " (SFConflict me@example.com 2026-12-24-10-15-00)",
    " (conflict 2026-12-24-10-15-00)",
    "_conflict-20261224-101500",
    "_laptop_Dec-24-101500-2026_Conflict",
    " (In Konflikt stehende Kopie von laptop 2026-12-24)",
    " (笔记本 的冲突副本 2026-12-24)",
    "（衝突的複本 2026-12-24）",
    "_冲突文件_me_20261224101500",
    "-冲突-me-20261224",
]


@pytest.mark.parametrize("mark", CONFLICT_MARKS)
def test_a_conflict_copy_takes_no_date_from_its_mark(mark):
    assert (day_of("## Mail (Apr 3)\nfact", f"MEMORY{mark}.md"), paths.day_of(f"MEMORY{mark}.md")) == (None, None)
    assert day_of("fact", f"topics{mark}/kiln.md") is None
    assert day_of("fact", f"memory/2026-03-05{mark}.md") == "2026-03-05"


def test_the_note_of_a_week_is_no_log_of_a_day():
    assert not parse_note("x", "2026-W13.md").dated
    assert parse_note("x", "2026-03-25.md").dated


@pytest.mark.parametrize(
    ("written", "time"),
    [
        ("晚上 8:30", "20:30"),
        ("晚上 23:10", "23:10"),
        ("晚上 12:30", "00:30"),
        ("晚上 1:30", "01:30"),
        ("下午 1:30", "13:30"),
    ],
)
def test_a_chinese_time_of_the_night(written, time):
    assert line_stamp(f"- {written} 关了窑", None).time == time
