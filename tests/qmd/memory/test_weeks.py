"""A few simulated weeks in each layout."""

from datetime import datetime, timedelta

import pytest

from indexer.text.token_cost import count_tokens

START = datetime(2026, 3, 2, 9)  # a Monday
TOPICS = ["billing export", "search ranking", "邮件退订", "image cache", "库存同步", "login throttle", "tax report"]


def at(box, day, hours=0):
    box.env["QMD_NOW"] = (START + timedelta(day, hours=hours)).isoformat()


@pytest.mark.models
def test_daily(box):
    box.env["TZ"] = "Asia/Shanghai"
    box.ok("init", "--layout", "daily")
    for day in range(21):
        at(box, day)
        box.ok("memory", "daily_append", f"Worked on {TOPICS[day % 7]}, step {day}.")
    box.ok("memory", "longterm_append", "The user is allergic to shellfish.")
    box.ok("embed")
    assert box.read("memory/2026-03-02.md") == "# 2026-03-02\n\n## 09:00:00\n\nWorked on billing export, step 0.\n"
    assert "step 19" in box.ok("memory", "day", "yesterday").out
    assert "step 9." in box.ok("memory", "daily_get", "上周三").out
    assert box.json("memory", "day", "2020-01-01")["status"] == "not_found"
    assert [hit["path"] for hit in box.json("memory", "longterm_search", "对什么过敏")["results"]] == ["MEMORY.md"]
    assert "step 10." in box.json("memory_search", "image cache on March 12")["results"][0]["snippet"]
    box.env["QMD_NOW"] = "2026-03-22T17:30:00Z"
    assert box.json("memory", "time_context")["weekday"] == "Monday"
    assert box.json("memory", "save", "after midnight")["path"] == "memory/2026-03-23.md"


@pytest.mark.slow
def test_sync(box):
    box.ok("init", "--layout", "sync")
    facts = [
        "The API runs on port 8080 ⚠️ 待验证(2026-03-03)",
        "Backups are weekly ⚠️ 待验证(2026-03-15)",
        "The user prefers dark mode.",
        "the user prefers dark mode",
        "The staging server runs Debian 11.",
        "The staging server runs Debian 12.",
    ]
    box.write("MEMORY.md", "".join(f"- {fact}\n" for fact in facts))
    for day in range(21):
        for hours in (1, 7):
            at(box, day, hours)
            box.ok("memory", "save", f"{TOPICS[day % 7]} at hour {hours} of day {day}", "--section", "技术笔记")
            box.ok("memory", "checkpoint", f"- summary {hours}")
    assert box.read("memory/2026-03-22.md") == (
        "# 2026-03-22\n\n## 技术笔记\n\n- 10:00 tax report at hour 1 of day 20\n"
        "- 16:00 tax report at hour 7 of day 20\n\n## 检查点摘要\n\n- summary 7\n"
    )
    path = box.json(
        "memory",
        "decide",
        "数据库选型",
        "--option",
        "MySQL",
        "--option",
        "PostgreSQL",
        "--choice",
        "PostgreSQL",
        "--reason",
        "需要事务",
    )["path"]
    assert path == "memory/decisions/2026-03-22_数据库选型.md"
    assert "**日期**: 2026-03-22" in box.read(path)
    lately, week = (box.ok("memory", "recent", "--since", age).out for age in ("3h", "7d"))
    assert ("hour 7 of day 20" in lately, "hour 1 of" in lately, "day 14" in week, "day 12" in week) == (
        True,
        False,
        True,
        False,
    )
    assert box.json("memory", "recent", "--budget", 100)["tokens"] <= 100
    review = box.json("memory", "review", "--report")
    found = [
        (each["kind"], each["fact"]["line"], each["other"] and each["other"]["line"]) for each in review["findings"]
    ]
    assert [line for kind, line, _ in found if kind == "unverified"] == [1]
    assert {("duplicate", 3, 4), ("conflict", 5, 6)} <= set(found)
    box.ok("memory", "review", "--report")
    assert box.read("memory/2026-03-22.md").count("## 知识验证报告") == 1
    assert "需要事务" in box.recalled("数据库选型的原因")


@pytest.mark.slow
def test_dory(box):
    box.ok("init", "--layout", "dory")
    for day in range(35):
        at(box, day)
        box.ok(
            "memory",
            "active",
            f'Fix "{TOPICS[day % 7]}" #{day}, pls',
            "--interpretation",
            "repair it",
            "--step",
            "look",
        )
        box.ok("memory", "save", f"log of day {day}")
    box.ok("memory", "hold", "Deploy to production", "--reason", "audit")
    box.ok("memory", "hold", "Send the newsletter")
    box.ok("memory", "stage", "Dear all,\n- a draft")
    box.ok("memory", "decide", "Deploy on Tuesdays")
    boot = box.ok("memory", "boot").out
    places = [
        boot.index(f"=== {name}")
        for name in ("state/HOLD", "state/ACTIVE", "state/DECISIONS", "memory/recent-work", "MEMORY")
    ]
    assert places == sorted(places)
    assert boot.endswith('📋 Boot: ACTIVE=Fix "tax report" #34, pls | HOLD=2 items | STAGING=1 drafts\n')
    assert "[2026-04-05 09:00 | main] Deploy to production — audit" in box.read("state/HOLD.md")
    context = box.json("memory", "recall", "when can I deploy?")
    assert [hit["path"] for hit in context["results"]][:3] == ["state/HOLD.md", "state/ACTIVE.md", "state/DECISIONS.md"]

    assert box.json("memory", "save", "trivia", "--score", "2,2,2,1")["admitted"] is False
    assert {box.json("memory", "save", "matters", "--score", score)["path"] for score in ("2,2,2,2", "3,1,1,1")} == {
        "MEMORY.md"
    }
    assert "past 10 KB" in box.ok("memory", "save", "long " * 2100, "--long-term").err

    before = box.snapshot()
    assert "--apply" in box.ok("memory", "release", "newsletter").out
    assert "--apply" in box.ok("memory", "archive").out
    assert box.snapshot() == before
    for argv in (
        ["release", "newsletter", "--apply"],
        ["release", "Dear", "--draft", "--apply"],
        ["done"],
        ["archive", "--apply"],
    ):
        box.ok("memory", *argv)
    assert box.json("memory", "boot")["status"] == "📋 Boot: ACTIVE=none | HOLD=1 items | STAGING=0 drafts"
    assert ("#33," in box.read("memory/recent-work.md"), "#3," in box.read("memory/recent-work.md")) == (True, False)
    assert "#3," in box.read("memory/archive/recent-work-2026-03.md")
    assert "log of day 0" in box.ok("memory", "day", "2026-03-02").out
    assert (box.root / "memory/archive/2026-03-02.md").is_file()


@pytest.mark.models
def test_brain(box):
    box.ok("init", "--layout", "brain")
    box.write(".brain/WORKING.md", "## Current Stack\n1. [active] Processing: the quarterly plan\n")
    at(box, 0)
    box.ok("memory", "entity", "Atlas", "--type", "Project", "--property", "status=active", "--confidence", 0.9)
    box.ok("memory", "relation", "User", "works_on", "Atlas")
    box.ok("memory", "fact", "User prefers concise answers", "--confidence", 1)
    box.ok("memory", "fact", "User is travelling", "--kind", "temporary", "--confidence", 1)
    assert box.json("memory", "event", "small talk", "--repeated")["paths"] == [".brain/RAW.md"]
    assert box.json("memory", "event", "asked about Vega", "--entity", "Vega")["paths"] == [
        ".brain/RAW.md",
        ".brain/SEMANTIC.md",
    ]
    assert box.json("memory", "event", "Atlas build broke badly", "--mood", -1, "--entity", "Atlas")["importance"] == 7
    at(box, 2)
    decayed = {row["subject"]: row["confidence"] for row in box.json("memory", "decay", "--apply")["rows"]}
    assert [
        decayed[name] for name in ('"User prefers concise answers"', "Atlas", '"User is travelling"')
    ] == pytest.approx([0.98**2, 0.9**3, 0.49])
    assert box.json("memory", "decay")["rows"] == []
    for day in range(3, 40):
        at(box, day)
        box.ok("memory", "event", f"Finished {TOPICS[day % 7]}, part {day}", "--importance", 8)
    assert box.json("memory", "entity", "Atlas", "--property", "status=paused")["conflicts"] == ["Atlas.status=active"]
    assert box.json("memory", "fact", "User prefers detailed explanations", "--contradicts", "concise")["conflicts"]
    box.ok("memory", "fact", "User prefers detailed explanations")
    semantic = box.read(".brain/SEMANTIC.md")
    assert all(text in semantic for text in ("status=active |", "status=paused |", "[OLD]", 'explanations" | 2 |'))

    box.ok("memory", "archive", "--apply")
    assert ["part 31" in box.read(f".brain/{name}.md") for name in ("RAW", "archive/RAW-2026-04", "EPISODIC")] == [
        False,
        True,
        True,
    ]
    assert ("part 8" in box.read(".brain/EPISODIC.md"), "part 9" in box.read(".brain/EPISODIC.md")) == (False, True)
    assert box.json("memory", "archive")["plan"] == []
    box.ok("embed")
    context = box.json("memory", "recall", "what is the state of Atlas, and did its build break?")
    for words in (
        "quarterly plan",
        "| Entity | Type |",
        "part 39",
        "part 38",
        "part 37",
        "build broke",
        "\n.brain/SEMANTIC.md#L",
    ):
        assert words in context["text"]
    for layer, share in (("working", 200), ("semantic", 400), ("episodic", 300), ("raw", 0)):
        assert sum(hit["tokens"] for hit in context["results"] if hit["layer"] == layer) <= share
    for preset, budget in (("micro", 600), ("short", 1000), ("deep", 1800)):
        assert count_tokens(box.ok("memory", "recall", "finished parts", "--preset", preset, "--raw").out) <= budget
    assert "small talk" in box.ok("memory", "recall", "small talk", "--raw").out


def test_entities_and_importance_are_features(box):
    episodes = [('["Other"]', 5), ('["Other"]', 9), ('["Vega"]', 5)]
    text = "\n\nfiller\n\nfiller\n\nfiller\n\n".join(
        f"- [T+0] entities:{names} importance:{score} Vega Other failed" for names, score in episodes
    )
    box.index({".brain/EPISODIC.md": f"intro\n\nfiller\n\nfiller\n\n{text}"})
    signals = [hit["explain"]["signals"] for hit in box.json("search", "Vega failed", "--passages", "--explain")]
    assert [("entities" in each, "importance" in each) for each in signals] == [
        (True, False),
        (False, True),
        (False, False),
    ]
