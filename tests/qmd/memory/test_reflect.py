import os
import re
import shlex
import shutil
from datetime import date, datetime, timedelta

import pytest

import qmd
from indexer.text.token_cost import count_tokens
from tests.helpers import NOW, REPOSITORY

BUDGETS = {"micro": 600, "short": 1000, "deep": 1800}


def ago(**span):
    return datetime.fromisoformat(NOW) - timedelta(**span)


def episode(moment, text, kind="event", entities=(), mood=0, importance=7):
    names = ",".join(f'"{name}"' for name in entities)
    stamp = moment if isinstance(moment, str) else f"{moment:%Y-%m-%d %H:%M}"
    return f'- [{stamp}] [{kind}] entities:[{names}] mood:{mood:+} importance:{importance}\n  └─ Content: "{text}"\n'


def write_episodes(box, episodes):
    box.write(".brain/EPISODIC.md", "## Episodic Memory Log\n" + "".join(episodes))


def write_user(box, properties):
    header = "| Entity | Type | Properties | Confidence | Updated |\n|---|---|---|---|---|\n"
    box.write(".brain/SEMANTIC.md", f"## Entities (实体)\n{header}| User | Person | {properties} | 0.9 | T+24h |\n")


def write_aged(box, path, text, **age):
    moment = datetime.fromisoformat(f"{ago(**age)}+00:00").timestamp()
    os.utime(box.write(path, text), (moment, moment))


def reflect(box, cycle="short", *flags, **variables):
    return box.json("memory", "reflect", cycle, *flags, **variables)


def fired(box, tag, cycle="short", *flags):
    return [each for each in reflect(box, cycle, *flags)["triggers"] if each["tag"] == tag]


def cited_lines(box, trigger):
    found = []
    for each in trigger["evidence"]:
        path, first, last = re.fullmatch(r"(.*)#L(\d+)(?:-L(\d+))?", each["citation"]).groups()
        found.append("\n".join(box.read(path).split("\n")[int(first) - 1 : int(last or first)]))
    return found


def test_a_new_brain_is_silent(box):
    box.ok("init", "--layout", "brain")
    for cycle in BUDGETS:
        assert box.ok("memory", "reflect", cycle).out == "[[SILENT]] Level 1: nothing has triggered.\n"
    assert "choose from micro, short, deep" in box.fails("memory", "reflect", "weekly")


@pytest.mark.parametrize("flags", [["--entity", "Atlas", "--entity", "CI"], ["--entity", "订单服务"], []])
def test_the_third_error_is_a_blocker(box, flags):
    reports = ["The image build failed", "镜像又构建失败了", "Still stuck"]
    for report in reports[:2]:  # each goes to two files, and counts once
        box.ok("memory", "event", report, "--type", "error_encountered", "--importance", "7", *flags)
    assert not fired(box, "BLOCKER_HELP")
    box.ok("memory", "event", reports[2], "--type", "error_encountered", *flags)  # to the raw log alone
    reply = reflect(box, "micro")
    (trigger,) = [each for each in reply["triggers"] if each["tag"] != "KNOWLEDGE_GAP"]
    assert (trigger["tag"], reply["level"], reply["tag"]) == ("BLOCKER_HELP", 4, "URGENT")
    assert sorted(each["text"] for each in trigger["evidence"]) == sorted(reports)
    assert all(
        each["text"] in lines for each, lines in zip(trigger["evidence"], cited_lines(box, trigger), strict=True)
    )


@pytest.mark.parametrize(
    ("recorded", "is_a_blocker"),
    [
        ("error:Atlas frustration_detected:atlas 报错:Atlas", True),
        ("error:Atlas error:Mail error:Shop", False),
        ("error: crash: incident:", False),
        ("event:Atlas debugging:Atlas unblocked:Atlas", False),
        ("error:Atlas error:Atlas error:Atlas task_completion:Atlas", False),
        ("error:Atlas error:Atlas error:Atlas bug_fix:Atlas", False),
        ("error: error: error: fix:", False),
        ("fix:Atlas error:Atlas error:Atlas error:Atlas", True),
        ("error:Atlas error:Atlas error:Atlas fix:Mail fix: incomplete:Atlas 未解决:Atlas", True),
    ],
)
def test_errors_and_fixes_go_by_their_type_and_entities(box, recorded, is_a_blocker):
    told = [each.split(":") for each in recorded.split()]
    write_episodes(
        box,
        [episode(ago(hours=9 - at), "The build failed", kind, name.split()) for at, (kind, name) in enumerate(told)],
    )
    assert bool(fired(box, "BLOCKER_HELP")) == is_a_blocker


def test_the_words_of_a_log_or_a_turn_trigger_nothing(box):
    box.write("memory/2026-12-23.md", "".join(f"- 0{hour}:00 [error] The relay failed\n" for hour in (6, 7, 8)))
    turns = (f'- [0{hour}:00:00] [USER] ImportError entities:["Priya"] mood:-2\n' for hour in (6, 7, 8))
    box.write(".brain/RAW.md", "## Session [2026-12-23 06:00]\n" + "".join(turns))
    assert reflect(box)["triggers"] == []


def test_what_was_forgotten_is_neither_a_trigger_nor_context(box):
    box.ok("init", "--layout", "brain")
    for system in ("Linux", "macOS", "Windows"):
        box.write("MEMORY.md", f"- The Atlas build fails on {system}\n")
        box.ok("memory", "forget", "MEMORY.md", "--was", system, "--whole", "--apply")
    assert "Atlas" not in box.ok("memory", "reflect", "deep").out


def test_errors_count_for_a_week(box):
    for days, level in ((6, 3), (8, 1)):
        write_episodes(box, [episode(ago(days=each), "The export crashed", "error") for each in (days, 2, 0.1)])
        assert reflect(box, "micro")["level"] == level


def test_a_raised_trigger_is_quiet_until_there_is_news(box):
    write_episodes(box, [episode(ago(hours=hours), "The export crashed", "error") for hours in (4, 3, 2)])
    box.ok("memory", "event", "Raised BLOCKER_HELP: the export crashed", QMD_NOW="2026-12-23T09:00")
    assert reflect(box)["triggers"] == []
    box.ok("memory", "event", "The export crashed", "--type", "error")
    assert "4 errors" in fired(box, "BLOCKER_HELP")[0]["summary"]


@pytest.mark.parametrize(
    ("kind", "importance", "level"), [("incident", 9, 4), ("故障", 10, 4), ("incident", 8, 1), ("breakthrough", 10, 1)]
)
def test_one_grave_error_is_urgent(box, kind, importance, level):
    box.ok("memory", "event", "The database", "--type", kind, "--importance", importance)
    assert reflect(box, "micro", "--busy")["level"] == level


@pytest.mark.parametrize(
    ("moods", "level"),
    [
        ([2, 1, -1], 2),
        ([1, -1, -3], 3),
        ([0, -1, -2], 3),
        ([-2, -2, -2], 3),
        ([1, -1, 0, -2, 0], 3),
        ([-1, -3], 1),
        ([3, 2, 1], 1),
        ([2, 1, 0], 1),
        ([-1, -3, -2], 1),
        ([1, -1, -3, 2], 1),
    ],
)
def test_a_falling_mood(box, moods, level):
    write_episodes(box, [episode(ago(hours=6 - place), f"Talk {place}", mood=mood) for place, mood in enumerate(moods)])
    reply = reflect(box)
    assert reply["level"] == level
    assert [each["tag"] for each in reply["triggers"]] == ["MOOD_SUPPORT"] * (level > 1)


def test_moods_come_from_the_verb_and_from_a_log(box):
    box.write("memory/2026-12-22.md", "- 09:00 开会，心情：＋１\n- 15:00 返工，心情：－１\n")
    box.ok("memory", "event", "用户很烦躁", "--mood", "-3")
    assert fired(box, "MOOD_SUPPORT")[0]["summary"] == "The mood has gone +1 → -1 → -3."
    assert reflect(box, QMD_NOW="2026-12-24T10:01")["triggers"] == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
def test_episodes_with_relative_stamps(box, encoding):
    told = [("T+0", "上传卡住，用户不明白原因", 1), ("T+2h", "换了网络还是不行", -1), ("T+5h", "用户已经很不耐烦", -3)]
    episodes = [episode(stamp, text, "error_encountered", ["网盘"], mood) for stamp, text, mood in told]
    text = "## Episodic Memory Log\n" + "".join(episodes) + "\n## Event Types\n- [frustration_detected]: 不高兴\n"
    write_aged(box, ".brain/EPISODIC.md", text.replace("\n", "\r\n").encode(encoding), hours=1)
    reply = reflect(box)
    assert [each["tag"] for each in reply["triggers"]] == ["BLOCKER_HELP", "MOOD_SUPPORT", "KNOWLEDGE_GAP"]
    assert [each["snippet"].count("Content") for each in reply["results"]] == [2]  # the last four hours
    assert reflect(box, QMD_NOW="2026-12-25T10:00")["triggers"] == []


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".brain/WORKING.md", "## Current Stack (LIFO)\n1. [active] Processing: {}\n2. [context] Fact: it rains\n"),
        (".brain/WORKING.md", 'active_task="{}"\n'),
        ("state/ACTIVE.md", '## Current Instruction\n**User said:** "{}"\n'),
    ],
)
@pytest.mark.parametrize(("task", "entity"), [("Migrate the billing tables", "Billing"), ("迁移账单数据", "账单")])
def test_the_task_at_hand_is_idle_after_a_day(box, path, text, task, entity):
    write_aged(box, path, text.format(task), hours=23)
    assert not fired(box, "TASK_CHECK", "micro")
    write_aged(box, path, text.format(task), hours=25)
    box.ok("memory", "event", "Booked a table for lunch", "--entity", "Grate")
    (trigger,) = fired(box, "TASK_CHECK", "micro")
    assert [each["text"] for each in trigger["evidence"]] == [task]
    assert task in cited_lines(box, trigger)[0]
    box.ok("memory", "event", "Halfway", "--entity", entity)
    assert not fired(box, "TASK_CHECK", "micro")


def test_an_empty_stack_is_no_task(box):
    write_aged(box, ".brain/WORKING.md", "1. [active] Processing: <task>\n2. [pending] Decision: 无\n", days=3)
    assert reflect(box)["triggers"] == []


def test_an_open_item_is_idle_after_a_week(box):
    box.write("memory/2026-11-20.md", "- [ ] Given up long ago\n")
    box.write("memory/2026-12-15.md", "- [ ] 续签域名\n- [ ] Paint the fence\n- [ ] File the return by 2027-01-31\n")
    box.write("memory/2026-12-16.md", "- [x] Paint the fence\n- [ ] Call the bank by 2026-12-18\n")
    box.write("skills/setup.md", "## 2026-12-10\n- [ ] A guide's checklist\n")
    reply = reflect(box)
    assert [each["text"] for each in reply["triggers"][0]["evidence"]] == ["续签域名"]
    assert reply["level"] == 1
    later = reflect(box, QMD_NOW="2026-12-24T10:00")
    assert later["triggers"][0]["evidence"][0]["text"].startswith("Call the bank")
    assert later["level"] == 2
    assert 'memory save "Raised' in later["text"]
    box.ok("memory", "save", "Raised TASK_CHECK: the bank")
    assert reflect(box, QMD_NOW="2026-12-24T10:00")["triggers"] == []


@pytest.mark.parametrize("name", ["Zephyr Cloud", "天枢"])
def test_an_entity_is_a_gap_until_something_is_known_of_it(box, name):
    box.ok("memory", "event", f"Asked about {name}", "--entity", name, "--type", "user_request", "--novel")
    (trigger,) = fired(box, "KNOWLEDGE_GAP", "micro")
    assert trigger["summary"] == f"Long-term memory says nothing about {name}."
    assert reflect(box)["level"] == 2
    box.ok("memory", "entity", name, "--type", "Project")
    assert not fired(box, "KNOWLEDGE_GAP", "micro")


@pytest.mark.parametrize(
    ("message", "names"),
    [
        ("can you ask priya how Atlas and Kestrel are doing?", "Priya"),
        ("帮我看看天枢项目", "天枢"),
        ("Priyanka wrote", None),
    ],
)
def test_a_message_brings_up_an_entity_that_memory_only_names(box, message, names):
    box.write("MEMORY.md", "- Atlas is the shop's search.\n")
    entities = ["--entity=Priya", "--entity=Atlas", "--entity=天枢"]
    box.ok("memory", "event", "A meeting", *entities, QMD_NOW="2026-12-20T10:00")
    expected = [f"Long-term memory says nothing about {names}."] if names else []
    assert [each["summary"] for each in fired(box, "KNOWLEDGE_GAP", "micro", "--message", message)] == expected


@pytest.mark.parametrize(("text", "fields"), [("mail", {"kind": "mail"}), ("邮件", {"entities": ["邮件"]})])
def test_a_habit_by_the_hour(box, text, fields):
    def summaries(*moments):
        write_episodes(box, [episode(f"2026-12-{moment}", "Goes through it", **fields) for moment in moments])
        return [each["summary"] for each in fired(box, "PATTERN_DETECTED")]

    found = f'"{text}" comes at about 14:10: 3 days since 2026-12-20.'
    assert summaries("20 13:45", "21 14:10", "22 14:40") == [found]
    assert reflect(box)["level"] == 1
    assert "It is due now" in reflect(box, QMD_NOW="2026-12-23T14:00")["text"]
    assert summaries("21 14:10", "22 14:20", "22 14:40") == []
    assert summaries("20 13:35", "21 14:10", "22 14:40") == []
    assert summaries("03 14:10", "12 14:10", "22 14:10") == []
    assert summaries("20 23:50", "21 23:55", "23 00:10") == [found.replace("14:10", "23:55")]


def test_a_habit_by_the_weekday(box):
    told = [("02 09:00", "Tired"), ("09 15:00", "没精神"), ("16 19:00", "Wants to stop")]
    episodes = [episode(f"2026-12-{moment}", text, mood=-1) for moment, text in told]
    write_episodes(box, episodes[1:])
    assert reflect(box, "deep")["triggers"] == []
    write_episodes(box, episodes)
    reply = reflect(box, "deep")
    assert reply["triggers"][0]["summary"] == '"low mood" comes on Wednesdays: 3 days since 2026-12-02.'
    assert (reply["level"], reply["tag"]) == (5, "STRATEGY_PROPOSAL")
    assert reflect(box, "short")["level"] == 1
    box.ok("memory", "event", "Raised PATTERN_DETECTED: early lunch")
    assert fired(box, "PATTERN_DETECTED", "deep")
    box.ok("memory", "event", "Raised PATTERN_DETECTED: low mood")
    assert not fired(box, "PATTERN_DETECTED", "deep")


def test_a_scheduled_job_is_no_habit(box):
    for day in range(18, 23):
        job = f"## 06:00 Disks\n- {day} % used\n- {day + 9} °C\n## 06:30 Heartbeat\n- All is well\n"
        box.write(f"memory/2026-12-{day}.md", job)
    assert not fired(box, "PATTERN_DETECTED")


@pytest.mark.parametrize(
    ("last_mood", "user", "flags", "tag"),
    [
        (-2, "focus_time=afternoon", [], "PROACTIVE_SUGGESTION"),
        (-2, "focus_time=morning", [], "GENTLE_NUDGE"),
        (-2, "peak_focus=9:30-11", [], "GENTLE_NUDGE"),
        (-2, "peak_focus=8-10", [], "PROACTIVE_SUGGESTION"),
        (-2, "", ["--busy"], "SILENT"),
        (-1, "acceptance_rate=51%", [], "GENTLE_NUDGE"),
        (-1, "acceptance_rate=0.5", [], "SILENT"),
        (-1, "interruption_sensitivity=high", [], "SILENT"),
    ],
)
def test_the_level_heeds_the_user(box, last_mood, user, flags, tag):
    moods = (2, 1, last_mood)
    write_episodes(box, [episode(ago(hours=3 - place), "Talk", mood=mood) for place, mood in enumerate(moods)])
    write_user(box, user)
    assert reflect(box, "short", *flags)["text"].startswith(f"[[{tag}]] Level")


@pytest.mark.parametrize("filler", ["The kiln reached its heat slowly. " * 6, "窑温升得很慢，需要再等一等。" * 6])
def test_the_whole_reply_keeps_to_its_budget(box, filler):
    errors = [episode(ago(minutes=90 - each), filler, "error", [f"N{each % 9}"]) for each in range(40)]
    moods = [episode(ago(minutes=9 + mood), filler, mood=mood) for mood in (1, -1, -2)]
    write_episodes(box, errors + moods)
    stack = "".join(f"{place}. [active] Processing: task{place}x of the hour\n" for place in range(1, 9))
    write_aged(box, ".brain/WORKING.md", stack, days=3)
    box.write("state/HOLD.md", "".join(f"- Hold {place}: {filler}\n" for place in range(30)))
    box.write(".brain/SEMANTIC.md", "## Conflicts\n" + "".join(f"- [OLD] N{each} {filler}\n" for each in range(40)))
    for cycle, budget in BUDGETS.items():
        reply = qmd.memory.reflect(box.memory, cycle)
        assert budget * 0.75 < count_tokens("\nWarning: ".join([reply.text, *reply.warnings])) <= budget
        assert reply.data["triggers"][0]["tag"] == "BLOCKER_HELP"
        assert all(each["summary"] in reply.text for each in reply.data["triggers"])
        assert "holds did not fit" in reply.warnings[0]
    assert re.search(r"more did not fit: .*MOOD_SUPPORT", qmd.memory.reflect(box.memory, "micro").text)


@pytest.mark.slow
def test_each_cycle_reads_its_own_layers(box):
    box.write(".brain/WORKING.md", "1. [context] Fact: working\n")
    box.ok("memory", "entity", "Atlas", "--property", "status=active")
    box.ok("memory", "fact", "Tea is taken black")
    box.ok("memory", "event", "only-raw")
    write_episodes(box, [episode(ago(hours=hours), f"{hours}h-old", entities=["Atlas"]) for hours in (30, 9, 5, 3)])
    marks = ["working", "3h-old", "5h-old", "9h-old", "30h-old", "status=active", "Tea", "only-raw"]
    shown = {cycle: [mark for mark in marks if mark in reflect(box, cycle)["text"]] for cycle in BUDGETS}
    assert shown == {"micro": marks[:4], "short": ["working", "3h-old", "status=active"], "deep": marks}


def test_secrets_and_private_notes_stay_out(box):
    for _ in range(3):
        box.ok("memory", "event", "The login failed, and my password is Kiln2026Glaze", "--type", "error")
    box.write("memory/2026-12-23.md", "---\nprivate: true\n---\n" + "- 09:00 The diary crashed\n" * 3)
    shown = box.ok("memory", "reflect", "deep", "--json", "--message", "Use the password: Hunter2Kiln").out
    assert "BLOCKER_HELP" in shown
    assert not re.search("Kiln|diary", shown)


@pytest.mark.slow
@pytest.mark.parametrize("language", ["en", "zh"])
def test_ordinary_months_raise_no_alarm(box, language):
    shutil.copytree(REPOSITORY / "suites/notes" / language, box.root, dirs_exist_ok=True)
    for day in (date(2026, 7, 3), date(2026, 8, 20), date(2026, 9, 9), date(2026, 9, 30)):
        reply = reflect(box, "deep", QMD_NOW=f"{day}T15:00")
        assert reply["level"] == 1
        assert {each["tag"] for each in reply["triggers"]} <= {"TASK_CHECK"}
        assert 1500 < reply["tokens"] <= 1800


@pytest.mark.models
def test_the_commands_of_the_jobs_run(box):
    box.ok("init", "--layout", "brain")
    jobs = box.json("setup", "brain")
    assert [job["schedule"]["expr"] for job in jobs] == ["0 9-21 * * *", "30 22 * * *"]
    prompts = "\n".join(job["payload"]["message"] for job in jobs)
    commands = [command for quoted in re.findall("`(.*?)`", prompts) for command in quoted.split(" && ")]
    assert len(commands) == 12
    for command in commands:
        words = shlex.split(command)
        program = next(place for place, word in enumerate(words) if "=" not in word)
        assert os.access(words[program], os.X_OK)
        box.ok(*words[program + 1 :], **dict(word.split("=", 1) for word in words[:program]))
    assert "one full sentence" in box.recalled("sentence")
