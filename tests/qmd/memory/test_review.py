"""`memory review`: what it lists, what it leaves out, and what it writes."""

import shutil
from pathlib import Path

import pytest

import qmd.memory
from indexer.store import snapshots, vectors
from indexer.text.token_cost import count_tokens
from tests.qmd.test_mcp_calls import talk

PORT = "- The API listens on port 8080\n"
MOVED = "- Moved the API to port 9090\n"
CHORES = "- Swept the floor\n- Paid the rent\n- 给花浇了水\n"


def listed(box, *options):
    found = box.json("memory", "review", *options)["findings"]
    return [(each["kind"], each["fact"]["citation"], each["other"] and each["other"]["citation"]) for each in found]


def kinds(box, notes):
    box.index(notes)
    return [kind for kind, _, _ in listed(box)]


def test_a_later_line_in_the_same_words_needs_no_vectors(box):
    updates = {
        "The API listens on port 8080": "Changed the API port from 8080 to 9090",
        "Sessions are stored in Redis": "Sessions are no longer stored in Redis",
        "Default editor: Vim": "Switched the default editor to Helix",
        "Team lunch is on Monday": "Team lunch moves to Thursday from next week",
        "接口的端口是８０８０": "接口端口改成 9090 了",
        "會議室每週三打掃": "会议室以后每周五打扫",
    }
    facts, lines = ("".join(f"- {text}\n" for text in texts) for texts in (updates, updates.values()))
    box.index({"MEMORY.md": facts, "memory/2026-12-20.md": lines + CHORES})
    assert sorted(listed(box)) == [
        ("overtaken", f"MEMORY.md#L{at}", f"memory/2026-12-20.md#L{at}") for at in range(1, 7)
    ]
    assert box.json("memory", "review")["warningCodes"] == ["vectors_missing"]


@pytest.mark.parametrize(
    ("fact", "line"),
    [
        ("The API listens on port 8080", "10:00 the API listens on **port 8080**."),
        ("[2026-12-21] The API listens on port 8080", "Moved the API to port 9090"),
        ("The API listens on port 8080 (checked 2026-12-21)", "Moved the API to port 9090"),
        ("The API listens on port 8080", "[ ] Move the API to port 9090"),
        ("The API listens on port 8080", "Moved the piano to room 12"),
    ],
)
def test_a_line_that_is_the_same_older_undone_or_unlike_is_not_listed(box, fact, line):
    box.index({"MEMORY.md": f"- {fact}\n", "memory/2026-12-20.md": f"- {line}\n{CHORES}"})
    assert box.ok("memory", "review").out == "Nothing to review.\n"


def test_the_newest_lines_are_kept_until_a_log_confirms_the_fact(box):
    words = ("alpha", "beta", "gamma", "delta", "kappa", "sigma", "theta", "omega")
    logs = {f"memory/2026-12-1{day}.md": f"- API listens on port 900{day} {word}\n" for day, word in enumerate(words)}
    box.index({"MEMORY.md": f"## Servers\n{PORT}", **logs})
    assert [other for _, _, other in listed(box)] == [f"memory/2026-12-1{day}.md#L1" for day in (7, 6, 5, 4, 3, 2)]
    assert box.ok("memory", "review").out.splitlines()[:4] == [
        "MEMORY.md#L2 (Servers) The API listens on port 8080",
        "  later: memory/2026-12-12.md#L1 API listens on port 9002 gamma",
        "  later: memory/2026-12-13.md#L1 API listens on port 9003 delta",
        "  later: memory/2026-12-14.md#L1 API listens on port 9004 kappa",
    ]
    assert kinds(box, {"memory/2026-12-20.md": PORT}) == []


def test_a_line_that_several_logs_repeat_is_listed_once_from_the_newest(box):
    box.index({"MEMORY.md": PORT, "memory/2026-12-19.md": MOVED, "memory/2026-12-20.md": MOVED + CHORES})
    assert listed(box) == [("overtaken", "MEMORY.md#L1", "memory/2026-12-20.md#L1")]


@pytest.mark.parametrize(
    ("fact", "remark", "news"),
    [
        ("The gym costs £30", "The gym costs £30 still", "The gym costs £45 a month"),
        ("Choir practice is on Monday", "Choir practice is fun", "Choir practice this Thursday evening"),
        ("The shed has 4 shelves", "The shed has shelves", "The shed has 6 oak shelves"),
        ("Invoices go by post", "Invoices go by post slowly", "Invoices no longer go by post, said the bank"),
        ("The loft ladder is pending", "The loft ladder creaks", "The oak loft ladder is finished"),
        ("阁楼的梯子还没装", "阁楼的梯子很陡", "阁楼的木梯子已装好"),
    ],
)
def test_a_line_with_a_sign_of_change_comes_first(box, fact, remark, news):
    box.index({"MEMORY.md": f"- {fact}\n", "memory/2026-12-20.md": f"- {remark}\n- {news}\n{CHORES}"})
    assert [other for _, _, other in listed(box)] == ["memory/2026-12-20.md#L2", "memory/2026-12-20.md#L1"]


def test_a_log_of_a_later_day_comes_before_one_of_the_same_day_and_before_a_fact(box):
    box.index(
        {
            "MEMORY.md": "- [2026-12-19 08:00] The oak gate is green\n",
            "memory/yard.md": "- [2026-12-21] The oak gate is red\n",
            "memory/2026-12-19.md": "- 09:00 The oak gate is blue\n",
            "memory/2026-12-20.md": f"- The oak gate is white, as is the old stone wall\n{CHORES}",
        }
    )
    assert listed(box)[0] == ("overtaken", "MEMORY.md#L1", "memory/2026-12-20.md#L1")


def test_one_fact_does_not_fill_the_page(box):
    moves = "".join(f"- The API listens on port 9090 {place}\n" for place in ("here", "there", "abroad", "upstairs"))
    log = f"{moves}- The kiln fires at 950 degrees, or so the potter said\n{CHORES}"
    box.index({"MEMORY.md": f"{PORT}- The kiln fires at 900 degrees\n", "memory/2026-12-20.md": log})
    assert {fact for _, fact, _ in listed(box, "--limit", 4)} == {"MEMORY.md#L1", "MEMORY.md#L2"}


def test_a_fact_of_open_work_comes_before_a_settled_one(box):
    log = f"- Looked at the oak gate\n- Looked at the loft ladder\n{CHORES}"
    box.index({"MEMORY.md": "- The oak gate is green\n- The loft ladder is pending\n", "memory/2026-12-20.md": log})
    assert [fact for _, fact, _ in listed(box)] == ["MEMORY.md#L2", "MEMORY.md#L1"]


@pytest.mark.parametrize(
    ("fact", "before", "news"),
    [
        ("The API listens on port 8080", "Swept the yard and paid the rent, ", "the API listens on port 9090"),
        ("订单库的备份保留 30 天", "给花浇了水又扫了院子，", "订单库的备份改为保留 90 天"),
    ],
)
def test_a_long_line_is_quoted_where_it_speaks_of_the_fact(box, fact, before, news):
    box.index({"MEMORY.md": f"- {fact}\n", "memory/2026-12-20.md": f"- {before * 5}{news}\n{CHORES}"})
    evidence = box.ok("memory", "review").out.splitlines()[1]
    assert evidence.startswith("  later: memory/2026-12-20.md#L1 …")
    assert evidence.endswith(news)


def test_the_layouts_own_files_come_before_topic_notes(box):
    kiln = "- The kiln fires at 900 degrees\n"
    box.index({"MEMORY.md": PORT, "memory/kiln.md": kiln * 2, "memory/2026-12-20.md": MOVED})
    assert [fact for _, fact, _ in listed(box)] == ["MEMORY.md#L1", "memory/kiln.md#L1"]


def test_a_corrected_fact_is_not_listed_again(box):
    box.index({"MEMORY.md": PORT, "memory/2026-12-20.md": MOVED + CHORES})
    ((_, citation, _),) = listed(box)
    box.ok("memory", "correct", citation, "The API listens on port 9090", "--was", PORT[2:], "--apply")
    assert listed(box) == []


def test_a_fact_is_overtaken_within_its_day(box):
    log = f"## 08:00\n\n- The API port was 7070\n\n## 15:00\n\n{MOVED}{CHORES}"
    box.index({"MEMORY.md": f"## 2026-12-20 09:00\n\n{PORT}", "memory/2026-12-20.md": log})
    assert listed(box) == [("overtaken", "MEMORY.md#L3", "memory/2026-12-20.md#L7")]


def test_of_two_facts_the_older_is_the_one_to_mend(box):
    box.index({"MEMORY.md": f"## 2026-11-05\n- The API listens on port 9090\n## 2026-10-01\n{PORT}"})
    assert listed(box) == [("conflict", "MEMORY.md#L4", "MEMORY.md#L2")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- The user prefers dark mode.\n- the user prefers **dark mode**\n", ["duplicate"]),
        ("- The user prefers dark mode\n" * 4, ["duplicate"] * 3),
        ("- The user prefers dark mode\n- The user prefers light mode\n", ["conflict"]),
        ("- 用户喜欢喝咖啡\n- 用户不喜欢喝咖啡\n", ["conflict"]),
        ("| Host | Memory |\n|---|---|\n| alder | 32 GB |\n| alder | 64 GB |\n", ["conflict"]),
        ("| Host | Memory |\n|---|---|\n| alder | 32 GB |\n| birch | 64 GB |\n", []),
        ("- Likes: green tea\n- Likes: long walks\n- Likes: early mornings\n", []),
        ("- See [[Price list]]\n- 参见[[住客须知]]\n- [Rates](rates.md)\n" * 2, []),
        ("- Pricing is owned by [[Marta]]\n" * 2, ["duplicate"]),
        ("## Billing\n- Status: live\n## Search\n- Status: live\n", []),
        ("## 报销\n**示例**:\n```\nmake all\n```\n## 周报\n**示例**:\n```\nmake all\n```\n", []),
        ("- 8080\n- !?\n", []),
    ],
)
def test_facts_that_are_alike(box, text, expected):
    assert kinds(box, {"MEMORY.md": text}) == expected


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("form", ["| {} | {} |", "**{}:** {}", "**{}**：{}"])
def test_each_row_or_field_of_a_paragraph_is_a_fact(box, form, newline):
    facts = [form.format(*fact) for fact in (("Kiln", "900 degrees"), ("API port", "8080"), ("Gym", "£30"))]
    box.index({"MEMORY.md": newline.join([*facts, ""]).encode(), "memory/2026-12-20.md": MOVED + CHORES})
    (finding,) = box.json("memory", "review")["findings"]
    assert (finding["fact"]["citation"], finding["fact"]["text"].strip()) == ("MEMORY.md#L2", facts[1])


def test_a_fact_is_paired_with_the_one_field_that_is_like_it(box):
    fields = "**Kiln:** 900 degrees\n**API port:** 9090\n**Gym:** £30\n"
    box.index({"MEMORY.md": PORT, "memory/workshop.md": fields})
    assert listed(box) == [("conflict", "MEMORY.md#L1", "memory/workshop.md#L2")]


def test_a_wrapped_sentence_is_one_fact(box):
    box.index({"MEMORY.md": "The API listens\n**only** on port 8080\n", "memory/2026-12-20.md": MOVED + CHORES})
    assert listed(box) == [("overtaken", "MEMORY.md#L1-L2", "memory/2026-12-20.md#L1")]


def test_a_secret_in_a_later_field_is_masked(box):
    fields = "**Kiln:** 900 degrees\n**API password:** hunter2Xq9vLm\n"
    box.index({"MEMORY.md": fields, "memory/2026-12-20.md": f"- Rotated the API password\n{CHORES}"})
    out = box.ok("memory", "review", "--json").out
    assert "MEMORY.md#L2" in out
    assert "hunter2" not in out


@pytest.mark.parametrize(("path", "expected"), [(".brain/SEMANTIC.md", []), ("MEMORY.md", ["overtaken"])])
@pytest.mark.parametrize("heading", ["Conflicts", "Conflicts (open)"])
def test_only_the_conflicts_that_the_brain_lists_are_no_facts(box, heading, path, expected):
    assert kinds(box, {path: f"## {heading}\n\n{PORT}", "memory/2026-12-20.md": MOVED + CHORES}) == expected


def test_only_memory_is_read(box):
    paths = [
        "skills/api/SKILL.md",
        "docs/2026-12-20.md",
        "memory/transcripts/2026-12-20.md",
        "archive/2026-06/MEMORY.md",
    ]
    assert kinds(box, {"MEMORY.md": PORT, **dict.fromkeys(paths, f"{PORT}\n## 2026-12-21\n\n{MOVED}")}) == []


def test_a_guide_does_not_crowd_out_the_logs(box):
    guide = "".join(f"- The API listens on port {port}\n" for port in range(200))
    assert kinds(box, {"MEMORY.md": PORT, "docs/api.md": guide, "memory/2026-12-20.md": f"{PORT[:-5]}9090 now\n"}) == [
        "overtaken"
    ]


def test_a_private_log_is_not_read(box):
    assert kinds(box, {"MEMORY.md": PORT, "memory/2026-12-20.md": MOVED + CHORES}) == ["overtaken"]
    box.write("memory/2026-12-20.md", f"---\nprivate: true\n---\n{MOVED}{CHORES}")
    assert listed(box) == []


def test_a_decision_overtakes_a_topic_note(box):
    box.index({"20-BRANCHES/tech/api.md": f"# API\n\n{PORT}", "00-CORE.md": f"# Core\n\n{CHORES}"})
    path = box.json("memory", "decide", "API port", "--choice", "The API listens on port 9090")["path"]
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


def test_a_long_list_is_read_in_parts(box):
    things = ["kiln", "boiler", "freezer", "sauna", "incubator"]
    box.index({"MEMORY.md": "".join(f"- {thing}: {heat}\n" for thing in things for heat in (10, 20))})
    everything = listed(box)
    assert len(everything) == 5
    assert listed(box, "--limit", 2, "--skip", 1) == everything[1:3]
    reply = box.json("memory", "review", "--budget", 90)
    count = len(reply["findings"])
    assert 0 < count < 5
    assert count_tokens(reply["text"]) <= 90
    assert f"`--skip {count}`" in reply["warnings"][-1]
    assert listed(box, "--skip", count) == everything[count:]
    assert "raise the budget" in box.json("memory", "review", "--budget", 5)["warnings"][-1]
    assert "at least 1" in box.fails("memory", "review", "--limit", 0)
    assert "at least 0" in box.fails("memory", "review", "--skip", -1)


def test_mcp_and_python_offer_it_without_logs(box):
    (box.root / "memory").rmdir()
    box.index({"MEMORY.md": PORT * 2})
    assert [finding["kind"] for finding in qmd.memory.review(box.memory).data["findings"]] == ["duplicate"]

    async def conversation(client):
        assert "  same: MEMORY.md#L2" in (await client.call_tool("memory_review", {})).content[0].text

    talk(box, conversation)


@pytest.mark.models
def test_a_tidy_memory_gives_a_short_list(example):
    found = listed(example)
    assert found[0][0] == "unverified"
    assert len({fact for _, fact, _ in found}) <= 4


@pytest.mark.models
def test_vectors_show_other_wordings_and_the_other_language(box, monkeypatch):
    shutil.copytree(Path(__file__).with_name("reviewed_notes"), box.root, dirs_exist_ok=True)
    box.index({}, embed=True)
    box.write("memory/2026-07-01.md", "- 健身房会费涨到每月 45 欧元\n")  # review embeds it
    reply = box.json("memory", "review", "--budget", 5000)
    assert reply["warnings"] == []
    found = {(each["fact"]["text"].removeprefix("- "), each["other"]["citation"]) for each in reply["findings"]}
    assert found >= {
        ("Stand-up is at 09:30 every weekday", "memory/2026-06-10.md#L4"),
        ("Gym membership costs €35 a month", "memory/2026-07-01.md#L1"),
        ("每小时最多发送 500 封邮件", "memory/2026-06-10.md#L7"),
        ("发票要在 30 天内提交", "MEMORY.md#L85"),
        ("Is allergic to walnuts", "MEMORY.md#L73"),
        ("出差住宿每晚上限 400 元", "MEMORY.md#L77"),
    }

    monkeypatch.setattr(vectors, "MOST_HELD_BYTES", 1)  # as if the table were too large to hold
    monkeypatch.setattr(snapshots, "_snapshots", {})
    next(box.root.glob(".qmd/index.lance/*.copy")).unlink()
    assert box.json("memory", "review", "--budget", 5000) == reply
