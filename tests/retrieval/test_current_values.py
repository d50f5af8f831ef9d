"""With the real models: later notes, the other language, and questions that the memory cannot answer."""

import pytest

from tests.helpers import Sandbox

pytestmark = pytest.mark.models

NOTES = {
    "MEMORY.md": (
        "## Studio (updated 2026-09-01)\n\n- Evening class fee: $30 a session\n- The kiln is electric\n\n"
        "## 供应商\n\n- 釉料每月从景德镇的老周那里进货，要先付三成定金\n"
    ),
    "memory/2026-09-01.md": "## Classes\n\n- Set the evening class fee at $30\n- Eight wheels are working\n",
    "memory/2026-09-14.md": "## 服务器\n\n- 数据库每天 02:00 备份\n",
    "memory/2026-09-20.md": "## Post\n\n- The landlord wants the gutter cleared\n",
    "memory/2026-10-02.md": "## Money\n\n- Paid the landlord his deposit\n- Clay costs $18 a bag\n",
    "memory/2026-11-03.md": (
        "## Prices\n\nThe evening class has not paid its way.\n\n- From today a seat at the wheel costs $42\n"
    ),
    "memory/2026-11-20.md": "## 夜间任务\n\n- 数据库备份总和结算撞车\n- 推迟到 04:30 再跑\n",
    "memory/2026-10-20.md": "## Gallery site\n\n- Port: 2291\n",
    "memory/2026-12-12.md": "## Updates\n\n- The gallery site was upgraded and now looks tidier\n",
    "memory/2026-12-10.md": "## House\n\n- Moved the spare key to the blue jug\n- The cat has a new bed\n",
}


@pytest.fixture(scope="module")
def studio(tmp_path_factory, model_variables):
    box = Sandbox(tmp_path_factory.mktemp("studio"), **model_variables)
    box.index(NOTES, embed=True)
    return box


@pytest.mark.parametrize(
    ("question", "new", "old"),
    [
        ("what is the evening class fee?", "$42", "$30"),
        ("what is the evening class fee now?", "$42", "$30"),
        ("数据库几点备份？", "04:30", "02:00"),
    ],
)
def test_a_later_value_in_other_words_leads(studio, question, new, old):
    text = studio.ok("memory_search", question).out
    assert 0 < text.find(new) < text.find(old)


@pytest.mark.parametrize("question", ["what was the evening class fee before?", "the evening class fee in September"])
def test_a_question_about_the_past_gets_the_old_value(studio, question):
    assert "$30" in studio.recalled(question, "-n", 1)


@pytest.mark.parametrize(
    ("question", "words"),
    [("what does clay cost now?", "$18"), ("how many wheels work?", "Eight")],
)
def test_a_later_note_on_another_subject_does_not_lead(studio, question, words):
    assert words in studio.recalled(question, "-n", 1)


def test_a_later_note_on_the_subject_does_not_displace_the_value(studio):
    assert "2291" in studio.recalled("gallery site port", "-n", 2)


def test_stray_words_do_not_bury_an_answer_in_the_other_language(studio):
    assert "三成定金" in studio.recalled("what deposit does our glaze supplier want?", "-n", 2)


def test_a_known_subject_with_an_unknown_fact_gets_low_confidence(studio):
    reply = studio.json("memory_search", "what is the cat's microchip number?")
    assert (reply["confidence"], reply["unknownTerms"][0]) == ("low", "microchip")
    assert studio.json("memory_search", "where is the spare key?")["confidence"] == "high"


def test_a_few_keywords_that_an_entry_holds_are_not_doubted(studio):
    assert studio.json("memory_search", "gutter")["confidence"] != "low"
