"""Which entries a note retires, and which it leaves in force. Only the former hold the word `old` or 旧."""

import time

import pytest

from indexer.notes.parse import parse_note

BODY = "# Queue\n\nWe use the old broker.\n\n## Why\n\n- The old one is quick\n"


def retired(text, path="a.md"):
    return {entry.text: entry.retired for entry in parse_note(text, path).entries if entry.retired}


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ("status: superseded", "superseded"),
        ("Status: Deprecated", "deprecated"),
        ("status: [obsolete]", "obsolete"),
        ("deprecated: true", "deprecated"),
        ("状态: 已废弃", "已废弃"),
        ("status: 已被 消息队列 取代", "superseded by 消息队列"),
        ('status: "superseded by [ADR-9](0009-postgres.md)"', "superseded by 0009-postgres.md"),
        ("status: superseded\nsuperseded_by: notes/queue-v2.md", "superseded by notes/queue-v2.md"),
        ("superseded-by: [[Queue v2]]", "superseded by Queue v2"),
        ('replacedBy:\n  - "[[队列|新方案]]"', "superseded by 队列"),
        ("status: superseded\nsuperseded_by: null", "superseded"),
        ("status: accepted\nsuperseded_by:", ""),
        ("status: accepted\nsuperseded_by: N/A\nsupersedes: adr-3", ""),
        ("status: partially superseded by ADR 9", ""),
        ("deprecated: false", ""),
        ("title: Deprecated\napi:\n  status: deprecated", ""),
        ("status: retired", ""),
    ],
)
def test_front_matter_speaks_for_the_whole_note(fields, reason):
    assert {entry.retired for entry in parse_note(f"---\n{fields}\n---\n{BODY}", "a.md").entries} == {reason}


@pytest.mark.parametrize(
    ("status", "reason"),
    [
        ("## Status\n\nSuperseded by ADR 9", "superseded by ADR 9"),
        ("## Status\n\nAccepted\n\nSuperseded by [9. Postgres](0009-postgres.md)", "superseded by 0009-postgres.md"),
        ("## 1. Status\n~~Accepted~~ **Superseded** by ADR-0009 on 2026-03-05", "superseded by ADR-0009"),
        ("## Status\nSuperseded on 2026-03-05 by ADR 9", "superseded by ADR 9"),
        ("## Status\nAccepted (superseded by ADR 9)", "superseded by ADR 9"),
        ("## Status\nDeprecated since March", "deprecated"),
        ("| Field | Value |\n|-|-|\n| [2026-03-05 corrected] Status | Deprecated |", "deprecated"),
        ("- [2026-03-05 更正] 状态：已被 ADR 9 取代", "superseded by ADR 9"),
        ("## 状态\n\n已被 ADR 9 取代", "superseded by ADR 9"),
        ("**状态**：已废弃，由《新方案》替代", "superseded by 新方案"),
        ("Date: 2026-01-05\n**Status:** Superseded by ADR 9.", "superseded by ADR 9"),
        ("* Status: ⚠️ deprecated\n* Deciders: Ann", "deprecated"),
        ("- Status: superseded\n- Superseded by: [[ADR 9]]", "superseded by ADR 9"),
        ("status:: obsolete", "obsolete"),
        ("| Field | Value |\n|---|---|\n| Status | Superseded by ADR 9 |", "superseded by ADR 9"),
        ("## Status\n\nAccepted. Supersedes ADR 2, which is deprecated", ""),
        ("## 状态\n\n已采纳，取代 ADR 2", ""),
        ("## Status\n\n- Deprecated the v1 endpoint\n- Replaced the cache", ""),
        ("Status: proposed | accepted | superseded by ADR 9", ""),
        ("Status: accepted\nSuperseded by: —", ""),
        ("Status: not superseded", ""),
        ("```yaml\nstatus: superseded\n```", ""),
        ("<!-- Status: superseded -->", ""),
    ],
)
def test_a_decisions_status_speaks_for_all_of_it(status, reason):
    text = f"# ADR 3: Queue\n\n{status}\n\n## Decision\n\nWe use RabbitMQ.\n"
    assert {entry.retired for entry in parse_note(text, "a.md").entries} == {reason}


@pytest.mark.parametrize(
    "text",
    [
        "# Decisions\n\n## ADR 3\n### Status\nSuperseded by old ADR 9\n### Decision\nold\n"
        "## ADR 30\nnew\n### Status\nAccepted",
        "## ADR 3\nold\n## Status\nSuperseded by old ADR 9\n## Decision\nold\n## ADR 9\nnew\n## Status\nAccepted\n",
        "# Memory\n\nTea\n\n## Queue\nThe old way\n\nStatus: superseded (old)\n\n## Cache\nRedis\n",
        "# 决策\n\n## 决策 3\n- 状态：已废弃（旧）\n- 旧队列\n\n## 决策 4\n- 状态：已采纳\n- 新队列\n",
        "# Log\n\n- Tea\n- The old queue\n  - Status: superseded (old)\n  - old host\n- Coffee\n",
        "# Decisions\n\n- Tea\n- The old queue\n  Status: superseded\n- Coffee\n",
        "# Decisions\n\n- The old queue\n- Status: superseded (old)\n\n- The new queue\n- Status: accepted\n",
        "Likes tea\n§\nThe old queue\nStatus: superseded\n§\nHas cats\n",
        "# Memory\n\na\n\nb\n\nc\n\nd\n\nThe old queue\nStatus: superseded\n\ne\n",
        "# 2026-03-05\n\n- Closed PR 85\n- Status: superseded (old)\n\n## Lunch\n\n- Soup\n",
    ],
)
def test_only_that_decision_is_retired_where_a_note_holds_more(text):
    entries = parse_note(text, "memory/2026-03-05.md" if "2026" in text else "decisions.md").entries
    assert [bool(each.retired) for each in entries] == ["old" in each.text or "旧" in each.text for each in entries]


@pytest.mark.parametrize(
    "text",
    [
        "# Tools\n\n## Billing API v9\n- Status: deprecated\n- Use v1\n\n## Mail\n- Works",
        "# 工具\n\n## 支付接口\n状态：已废弃\n\n## 邮件\n正常",
        "| API | Status |\n|---|---|\n| v9 | Deprecated |\n| v8 | Superseded by v9 |",
        "- The v9 API is deprecated\n- Superseded by PR 89",
        "## Boiler\nStatus: replaced by the plumber\n\n## Roof\nSound",
    ],
)
def test_a_report_that_something_is_deprecated_is_in_force(text):
    assert not retired(text)


def test_the_stamp_of_a_correction_does_not_keep_a_struck_row_in_force():
    (row,) = parse_note("| A | B |\n|-|-|\n| [2026-03-05 corrected] ~~Rent~~ | ~~950~~ |", "a.md").entries
    assert row.retired == "struck out"


@pytest.mark.parametrize(
    "line",
    [
        "~~The cleaner comes on Mondays.~~",
        "- ~~保洁周一来~~。",
        "> **~~Mondays~~** #home",
        "3. ~~Mondays~~ (outdated)",
        "- [2026-03-05 09:30] ~~周一~~ 已作废",
        "- [ ] ~~Call the cleaner~~",
        "~~The cleaner comes\non Mondays~~",
        "~~" + "The cleaner comes on Mondays. " * 40 + "Really~~",
    ],
)
def test_a_struck_line_is_retired(line):
    *struck, last = parse_note(f"{line}\n\nRent is due\n", "a.md").entries
    assert ({each.retired for each in struck}, last.retired) == ({"struck out"}, "")


@pytest.mark.parametrize(
    "line",
    [
        "Cleaning is on ~~Mondays~~ Thursdays",
        "- ~~周一~~ 周四",
        "- ~~9:00~~ 10:30",
        "- ~~Due on 2026-03-01~~ 2026-04-01",
        "- ~~Call the cleaner~~ done",
        "- ~~Call the cleaner~~ ✅",
        "- [x] ~~Call the cleaner~~",
        "好的~~ 明天见~~",
        "~~~\n~~code~~\n~~~",
        "`~~like this~~`",
    ],
)
def test_a_line_that_says_more_than_it_strikes_is_in_force(line):
    assert not retired(line)


def test_a_struck_line_is_cut_from_its_paragraph_and_a_row_from_its_table():
    text = "Rent is 900\n~~Bins go out on Monday~~\nBins go out on Friday\n\n"
    text += "| a | b |\n|-|-|\n| ~~x~~ | ~~1~~ |\n| ~~y~~ | 2 |"
    assert list(retired(text)) == ["~~Bins go out on Monday~~", "| ~~x~~ | ~~1~~ |"]


@pytest.mark.parametrize("record", ["- Status: superseded\n", "## Status\nSuperseded\n", "## A\nStatus: superseded\n"])
def test_many_statuses_take_linear_time(record):
    started = time.process_time()
    assert len(retired(record * 5000)) == 1
    assert time.process_time() - started < 5
