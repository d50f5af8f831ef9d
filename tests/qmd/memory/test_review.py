"""`memory review`: what it lists, what it leaves out, and what it writes."""

import shutil
from pathlib import Path

import pytest

import qmd.memory
from indexer.store import snapshots, vectors
from indexer.text.token_cost import count_tokens
from tests.qmd.test_mcp_calls import talk

PORT = "- The API listens on port 8080\n"
RELATIONS = "| Subject | Relation | Object |\n|---|---|---|\n"
MOVED = "- Moved the API to port 9090\n"


def listed(box, *options):
    found = box.json("memory", "review", *options)["findings"]
    return [(each["kind"], each["fact"]["citation"], each["other"] and each["other"]["citation"]) for each in found]


def kinds(box, notes):
    box.index(notes)
    return [kind for kind, _, _ in listed(box)]


@pytest.mark.parametrize(
    ("fact", "line"),
    [
        ("The API listens on port 8080", "The API listens on port 9090"),
        ("The API listens on port 8080", "Changed the API port from 8080 to 9090"),
        ("The API listens on port 8080", "API port: 8080 → 9090"),
        ("Sessions are stored in Redis", "Sessions are no longer stored in Redis"),
        ("Default editor: Vim", "Switched the default editor to Helix"),
        ("Team lunch is on Monday", "Team lunch moves to Thursday from next week"),
        ("接口的端口是８０８０", "接口端口改成 9090 了"),
        ("會議室每週三打掃", "会议室以后每周五打扫"),
        ("会话数据存在 Redis", "会话数据从 Redis 迁到 PostgreSQL"),
    ],
)
def test_a_later_line_in_the_same_words_needs_no_vectors(box, fact, line):
    box.index({"MEMORY.md": f"- {fact}\n", "memory/2026-12-20.md": f"- Swept the floor\n- {line}\n"})
    assert listed(box) == [("overtaken", "MEMORY.md#L1", "memory/2026-12-20.md#L2")]
    assert box.json("memory", "review")["warningCodes"] == ["vectors_missing"]


@pytest.mark.parametrize(
    ("fact", "line"),
    [
        ("The API listens on port 9090", "Changed the API port from 8080 to 9090"),
        ("Default editor: Helix", "Switched the default editor from Vim to Helix"),
        ("会话数据存在 PostgreSQL", "会话数据从 Redis 迁到 PostgreSQL"),
        ("[2026-12-21] The API listens on port 8080", "Moved the API to port 9090"),
        ("The API listens on port 8080 (checked 2026-12-21)", "Moved the API to port 9090"),
        ("The API listens on port 8080", "[ ] Move the API to port 9090"),
        ("The API listens on port 8080", "Moved the piano to room 12"),
    ],
)
def test_a_line_that_agrees_or_is_older_overtakes_nothing(box, fact, line):
    assert kinds(box, {"MEMORY.md": f"- {fact}\n", "memory/2026-12-20.md": f"- {line}\n"}) == []
    assert box.ok("memory", "review").out == "Nothing to review.\n"


def test_the_last_word_of_the_logs_counts(box):
    box.index({"MEMORY.md": PORT, "memory/2026-12-01.md": "- Changed the API port from 8080 to 7070\n"})
    box.index({"memory/2026-12-10.md": MOVED})
    assert listed(box) == [("overtaken", "MEMORY.md#L1", "memory/2026-12-10.md#L1")]
    assert kinds(box, {"memory/2026-12-20.md": "- The API is back on port 8080\n"}) == []


def test_a_corrected_fact_is_not_listed_again(box):
    box.index({"MEMORY.md": PORT, "memory/2026-12-20.md": MOVED})
    ((_, citation, _),) = listed(box)
    box.ok("memory", "correct", citation, "The API listens on the proxy's port", "--was", PORT[2:], "--apply")
    assert listed(box) == []


def test_a_fact_is_overtaken_within_its_day(box):
    box.index({"MEMORY.md": f"## 2026-12-20 09:00\n\n{PORT}", "memory/2026-12-20.md": f"## 15:00\n\n{MOVED}"})
    assert listed(box) == [("overtaken", "MEMORY.md#L3", "memory/2026-12-20.md#L3")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- The user prefers dark mode.\n- the user prefers **dark mode**\n", ["duplicate"]),
        ("- The user prefers dark mode\n" * 6, ["duplicate"]),
        ("- The user prefers dark mode\n- The user prefers light mode\n", ["conflict"]),
        ("- The user drinks coffee\n- The user doesn't drink coffee\n", ["conflict"]),
        ("- 用户喜欢喝咖啡\n- 用户不喜欢喝咖啡\n", ["conflict"]),
        ("- 备份保留 30 天\n- 备份保留 90 天\n", ["conflict"]),
        ("| Host | Memory |\n|---|---|\n| alder | 32 GB |\n| alder | 64 GB |\n", ["conflict"]),
        ("| Host | Memory |\n|---|---|\n| alder | 32 GB |\n| birch | 64 GB |\n", []),
        ("| Room | Bed |\n|---|---|\n| 101 | double |\n| 102 | double |\n", []),
        ("- Likes: green tea\n- Likes: long walks\n- Likes: early mornings\n", []),
        ("- See [[Price list]]\n- 参见[[住客须知]]\n- [Rates](rates.md)\n" * 2, []),
        ("- Pricing is owned by [[Marta]]\n" * 2, ["duplicate"]),
        (f"{RELATIONS}| User | works_on | Web shop |\n| User | teaches | Evening classes |\n", []),
        (f"{RELATIONS}| 店长 | 负责 | 客房定价 |\n| 店长 | 雇用 | 电工 |\n", []),
        (f"{RELATIONS}| User | lives_in | Porto |\n| User | lives_in | Lyon |\n", ["conflict"]),
        ("- Staging runs on port 3000\n- Production runs on port 443\n", []),
        ("- 测试环境的端口是 3000\n- 生产环境的端口是 443\n", []),
        ("## Billing\n- Port: 8081\n- Status: live\n## Search\n- Port: 8082\n- Status: live\n", []),
        ("## 报销\n**示例**:\n```\nmake all\n```\n## 周报\n**示例**:\n```\nmake all\n```\n", []),
        ("".join(f"- Heartbeat fine, {count} mails waiting\n" for count in range(9)), []),
        ("".join(f"## {name}\n- Fill in this part by hand\n" for name in ("Work", "Home", "Car", "Money")), []),
    ],
)
def test_facts_that_clash_and_those_that_only_look_alike(box, text, expected):
    assert kinds(box, {"MEMORY.md": text}) == expected


@pytest.mark.parametrize(
    "path",
    ["skills/api/SKILL.md", "docs/2026-12-20.md", "memory/transcripts/2026-12-20.md", "archive/2026-06/MEMORY.md"],
)
def test_only_memory_is_read(box, path):
    assert kinds(box, {"MEMORY.md": PORT, path: f"{PORT}\n## 2026-12-21\n\n{MOVED}"}) == []


@pytest.mark.parametrize(
    "text",
    [
        "- The user's birthday is 3 March\n- The user's birthday is April 5th\n",
        "- 用户不吃辣\n- 用户很喜欢吃辣\n",
        "## Preferences\n- Standup is on Monday at 9:30\n## Notes\n- Standup is on Tuesday at 9:30\n",
    ],
)
def test_another_day_or_a_denial_is_a_conflict(box, text):
    assert kinds(box, {"MEMORY.md": text}) == ["conflict"]


def test_a_private_log_is_not_read(box):
    box.index({"MEMORY.md": PORT, "memory/2026-12-20.md": MOVED})
    box.write("memory/2026-12-20.md", f"---\nprivate: true\n---\n{MOVED}")
    assert listed(box) == []


def test_a_decision_overtakes_a_topic_note(box):
    box.index({"20-BRANCHES/tech/api.md": f"# API\n\n{PORT}", "00-CORE.md": "# Core\n"})
    path = box.json("memory", "decide", "API port", "--choice", "The API moves to port 9090")["path"]
    ((kind, fact, other),) = listed(box)
    assert (kind, fact, other.partition("#")[0]) == ("overtaken", "20-BRANCHES/tech/api.md#L3", path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_notes_as_they_are_saved(box, encoding):
    notes = {
        "MEMORY.md": "# 长期记忆\n\n- 订单库的备份保留 30 天\n",
        "memory/2026-12-20.md": "- 订单库的备份改为保留 90 天\n",
    }
    box.index({path: text.replace("\n", "\r\n").encode(encoding) for path, text in notes.items()})
    assert listed(box) == [("overtaken", "MEMORY.md#L3", "memory/2026-12-20.md#L1")]


def test_a_report_is_never_read_back(box):
    earlier = "## 知识验证报告\n\n- Likely conflict: MEMORY.md:1 The kiln fires at 950 degrees\n"
    box.index({"MEMORY.md": f"{PORT}- The kiln fires at 900 degrees\n", "memory/2026-12-20.md": f"{MOVED}\n{earlier}"})
    before = listed(box, "--report")
    assert before == listed(box) == [("overtaken", "MEMORY.md#L1", "memory/2026-12-20.md#L1")]
    log = box.read("memory/2026-12-23.md")
    assert "overtaken: MEMORY.md#L1, memory/2026-12-20.md#L1" in log
    assert "8080" not in log
    assert box.files("overtaken") == []
    box.ok("memory", "review", "--report")
    assert box.read("memory/2026-12-23.md") == log


def test_the_limit_and_the_budget(box):
    things = ["kiln", "boiler", "freezer", "sauna", "incubator"]
    box.index({"MEMORY.md": "".join(f"- {thing}: {heat} degrees\n" for thing in things for heat in (10, 20))})
    everything = listed(box)
    assert len(everything) == 5
    assert listed(box, "--limit", 2) == everything[:2]
    reply = box.json("memory", "review", "--budget", 150)
    assert 0 < len(reply["findings"]) < 5
    assert count_tokens(reply["text"]) <= 150
    assert "raise the budget" in reply["warnings"][-1]
    assert "at least 1" in box.fails("memory", "review", "--limit", 0)


def test_mcp_and_python_offer_it_without_logs(box):
    (box.root / "memory").rmdir()
    box.index({"MEMORY.md": PORT * 2})
    assert len(qmd.memory.review(box.memory).data["duplicates"]) == 1

    async def conversation(client):
        assert "Said twice?" in (await client.call_tool("memory_review", {})).content[0].text

    talk(box, conversation)


@pytest.mark.models
def test_a_tidy_memory_gives_no_fillers(example):
    assert [kind for kind, _, _ in listed(example)] == ["unverified"]


@pytest.mark.models
def test_vectors_show_other_wordings_and_the_other_language(box, monkeypatch):
    shutil.copytree(Path(__file__).with_name("reviewed_notes"), box.root, dirs_exist_ok=True)
    box.index({}, embed=True)
    box.write("memory/2026-07-01.md", "- 健身房会费涨到每月 45 欧元\n")  # review embeds it
    reply = box.json("memory", "review")
    assert reply["warnings"] == []
    found = {(each["kind"], each["fact"]["text"].removeprefix("- ")) for each in reply["findings"]}
    assert found >= {
        ("overtaken", "Stand-up is at 09:30 every weekday"),
        ("overtaken", "Gym membership costs €35 a month"),
        ("overtaken", "每小时最多发送 500 封邮件"),
        ("conflict", "发票要在 30 天内提交"),
        ("duplicate", "Is allergic to walnuts"),
        ("duplicate", "出差住宿每晚上限 400 元"),
    }
    assert len(reply["findings"]) <= 18

    monkeypatch.setattr(vectors, "MOST_HELD_BYTES", 1)  # as if the table were too large to hold
    monkeypatch.setattr(snapshots, "_snapshots", {})
    next(box.root.glob(".qmd/index.lance/*.copy")).unlink()
    assert box.json("memory", "review") == reply
