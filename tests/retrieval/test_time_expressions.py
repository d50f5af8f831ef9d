from datetime import date

import pytest

from indexer.dates.paths import periods_named
from indexer.dates.questions import read_times
from retrieval.query.question import read_question

FRIDAY = date(2026, 12, 25)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("昨天", "2026-12-24", None),
        ("前天的会", "2026-12-23", None),
        ("上周三我做了什么", "2026-12-16", None),
        ("上週三", "2026-12-16", None),
        ("这周一", "2026-12-21", None),
        ("上周", "2026-12-14", "2026-12-20"),
        ("8月5日那周", "2026-08-03", "2026-08-09"),
        ("六月最后一个周六", "2026-06-27", None),
        ("上个月第二个星期天", "2026-11-08", None),
        ("the week of 5 August", "2026-08-03", "2026-08-09"),
        ("the week of August 5th, 2025", "2025-08-04", "2025-08-10"),
        ("the last Saturday in June", "2026-06-27", None),
        ("the first Monday of March", "2026-03-02", None),
        ("上周末", "2026-12-19", "2026-12-20"),
        ("三月初", "2026-03-01", "2026-03-10"),
        ("今年", "2026-01-01", "2026-12-31"),
        ("去年十一月下旬", "2025-11-21", "2025-11-30"),
        ("上个月", "2026-11-01", "2026-11-30"),
        ("三天前", "2026-12-22", None),
        ("两三天前", "2026-12-22", "2026-12-23"),
        ("十二三天前", "2026-12-12", "2026-12-13"),
        ("最近三四天", "2026-12-21", "2026-12-25"),
        ("最近两周", "2026-12-11", "2026-12-25"),
        ("2025年3月5日到8日", "2025-03-05", "2025-03-08"),
        ("３月５号", "2026-03-05", None),
        ("第二季度", "2026-04-01", "2026-06-30"),
        ("春节期间", "2026-02-16", "2026-02-23"),
        ("二〇二五年下半年", "2025-07-01", "2025-12-31"),
        ("2026/3/5", "2026-03-05", None),
        ("20260305", "2026-03-05", None),
        ("yesterday", "2026-12-24", None),
        ("last Wednesday", "2026-12-23", None),
        ("Wednesday last week", "2026-12-16", None),
        ("last Friday", "2026-12-18", None),
        ("last week", "2026-12-14", "2026-12-20"),
        ("two days ago", "2026-12-23", None),
        ("in the past 3 days", "2026-12-22", "2026-12-25"),
        ("on 5 March, 2025", "2025-03-05", None),
        ("March 5th", "2026-03-05", None),
        ("in early May", "2026-05-01", "2026-05-10"),
        ("in 2024", "2024-01-01", "2024-12-31"),
        ("between March 3 and March 9", "2026-03-03", "2026-03-09"),
        ("since October", "2026-10-01", "2026-12-25"),
        ("last summer", "2026-06-01", "2026-08-31"),
        ("from November to February 2026", "2025-11-01", "2026-02-28"),
        ("March 2025-April 2026", "2025-03-01", "2026-04-30"),
        ("next February", "2027-02-01", "2027-02-28"),
        ("next winter", "2027-12-01", "2028-02-29"),
        ("今年中秋", "2026-09-25", "2026-09-27"),
        ("March 3 to 5 pm", "2026-03-03", None),
        ("March 3 to 9 April", "2026-03-03", "2026-04-09"),
        ("on 2026-03-05 to 12 replicas", "2026-03-05", None),
        ("in 2025, May said so", "2025-01-01", "2025-12-31"),
    ],
)
def test_spans(text, first, last):
    span = read_times(text, FRIDAY).spans[0]
    assert (str(span.first), str(span.last)) == (first, last or first)


@pytest.mark.parametrize(
    "text",
    [
        "may I march on",
        "KILN-2047",
        "port 2019",
        "v2026.13.1",
        "每周三开会",
        "他周末喜欢爬山",
        "三个月的试用期",
        "2月30日",
        "Spring Boot",
        "目前天气",
        "03-04-2026",
        "firmware 2024.10",
        "commit 20260305ab",
        "order 202603",
    ],
)
def test_text_that_names_no_date(text):
    assert read_times(text, FRIDAY).spans == ()


@pytest.mark.parametrize(
    "spelling",
    [
        *("2026-03-25", "2026/3/25", "2026_03_25", "20260325", "2026年3月25日", "2026-Mar-25", "Mar 25th, 2026"),
        *("25-03-2026", "03/25/2026", "2026-04-13 ~ 04-20", "Apr 13–20, 2026", "2026年4月13日至20日"),
        *("2026-W13", "2026-03", "03-2026", "March 2026", "2026年3月", "2026-Q1", "2026-H1", "2026年第一季度"),
    ],
)
def test_a_question_reads_a_date_as_the_name_of_a_note_does(spelling):
    name = spelling.replace("03/25/", "03-25-")  # a name cannot hold a slash
    assert list(read_times(f"what happened in {spelling}?", FRIDAY).spans) == periods_named(f"{name}.md") != []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("上周三我做了什么", True),
        ("what happened yesterday?", True),
        ("What did I do last week", True),
        ("what were the main events last week?", True),
        ("昨天的部署", False),
        ("what did I buy yesterday", False),
    ],
)
def test_a_question_that_is_only_a_date(text, expected):
    assert read_question(text, FRIDAY).is_only_a_date is expected
