"""How often a corrected fact leads, in the notes suite. It runs only with QMD_TEST_CORRECTIONS=1."""

import json
import os
import shutil
from collections import Counter

import pytest

import qmd
from tests.helpers import REPOSITORY, Sandbox

# For each question whose fact is outdated in MEMORY.md, the old value and the new one. They are model-written.
CORRECTIONS = {
    "en-1": ("£30", "£35"),
    "en-2": ("Parcelfinch", "Greenhaul"),
    "en-3": ("03:30", "04:45"),
    "en-4": ("24 °C", "28 °C"),
    "en-6": ("Mon / Wed / Fri", "Wednesdays only"),
    "en-7": ("allowed outdoors, ferric phosphate only", "banned everywhere"),
    "en-8": ("suspended, appeal pending", "open again"),
    "en-9": ("the UK and Ireland", "the UK only"),
    "en-10": ("160 g", "140 g"),
    "en-11": ("Tuesday", "Friday"),
    "en-13": ("Postgres 15", "Postgres 17"),
    "en-14": ("35%", "25%"),
    "en-15": ("£20", "£45"),
    "en-16": ("12 minutes", "6 minutes"),
    "en-17": ("06:30", "07:45"),
    "en-18": ("3 公斤", "1 公斤"),
    "zh-1": ("11:00", "11:30"),
    "zh-2": ("洁云洗涤", "白鹭清洗"),
    "zh-3": ("03:30", "04:45"),
    "zh-4": ("Tingsong-Guest", "SongYard-Stay"),
    "zh-5": ("300 元", "0 元"),
    "zh-6": ("50℃", "58℃"),
    "zh-7": ("30 天", "60 天"),
    "zh-8": ("channel 20", "channel 25"),
    "zh-9": ("880", "760"),
    "zh-13": ("80 元", "70 元"),
    "zh-14": ("7 天", "48 小时"),
    "zh-16": ("暂停中，客人要发票转给会计手工开", "已恢复"),
    "zh-18": ("云端对象存储", "店主县城家里的小主机"),
}


def leads(memory, question, places):
    first = memory.memory_search(question["question"]).results[:1]
    return any(
        hit.path == at["path"] and hit.start_line <= at["line"] <= hit.end_line for hit in first for at in places
    )


def outdated_fact(question):
    return next(place for place in question["stale"] if place["path"] == "MEMORY.md")


@pytest.mark.models
@pytest.mark.skipif(not os.environ.get("QMD_TEST_CORRECTIONS"), reason="takes minutes")
def test_the_new_value_leads_and_other_questions_do_not_suffer(tmp_path, variables):
    counts = Counter()
    for language in ("en", "zh"):
        box = Sandbox(tmp_path / language, **variables, QMD_NOW="2026-10-01T10:00")
        shutil.copytree(REPOSITORY / "suites/notes" / language, box.root, dirs_exist_ok=True)
        questions = [json.loads(line) for line in box.read("questions.jsonl").splitlines()]
        changed = [each for each in questions if each["id"] in CORRECTIONS]
        others = [each for each in questions if each["evidence"] and each not in changed]
        memory = box.memory
        box.index({}, embed=True)
        counts["changed, before"] += sum(leads(memory, each, each["evidence"]) for each in changed)
        counts["others, before"] += sum(leads(memory, each, each["evidence"]) for each in others)
        for question in changed:
            old, new = CORRECTIONS[question["id"]]
            qmd.memory.correct(memory, f"MEMORY.md#L{outdated_fact(question)['line']}", new, was=old, apply=True)
        box.ok("embed")
        counts["changed, after"] += sum(
            leads(memory, each, [outdated_fact(each), *each["evidence"]]) for each in changed
        )
        counts["others, after"] += sum(leads(memory, each, each["evidence"]) for each in others)
        counts.update(changed=len(changed), others=len(others))
    print(counts)
    assert counts["changed, after"] >= 0.8 * len(CORRECTIONS)
    assert counts["others, after"] >= counts["others, before"] - 2
