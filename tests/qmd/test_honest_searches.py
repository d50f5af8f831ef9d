"""A search says what it left out or guessed, and never passes old text for new."""

import os

import pytest

from retrieval.reply.text_form import NO_ANSWER

LOG = "memory/2026-12-21.md"


@pytest.mark.parametrize(
    ("fact", "question", "dates"),
    [
        ("The boiler is serviced in March", "when is the boiler serviced", ["--since", "7d"]),
        ("牙医诊所在人民路十二号", "牙医诊所在哪里", ["--since", "上周"]),
        ("The staging port is 8443", "staging port", ["--until", "2026-12-22"]),
    ],
)
def test_a_filter_on_dates_says_that_it_left_out_undated_matches(box, fact, question, dates):
    box.index({"MEMORY.md": f"- {fact}\n", LOG: "- Glazed six bowls\n"})
    reply = box.ok("memory_search", question, *dates)
    assert NO_ANSWER not in reply.out
    assert "undated matches were left out" in reply.out
    assert "MEMORY.md#L1" in reply.err
    assert "undated" in box.json("memory_search", question, *dates)["warningCodes"]
    assert "MEMORY.md#L1" in box.ok("search", question, *dates).err


def test_undated_matches_are_named_beside_dated_ones_and_only_if_there_are_any(box):
    box.index({"MEMORY.md": "- The boiler is serviced in March\n", LOG: "- The boiler hummed\n- Glazed six bowls\n"})
    assert "undated" in box.json("memory_search", "boiler", "--since", "7d")["warningCodes"]
    assert "undated" not in box.json("memory_search", "bowls", "--since", "7d")["warningCodes"]


@pytest.mark.parametrize(
    ("written", "typed"), [("tables", "tablets"), ("invoices", "invoces"), ("kubernetes", "kubern")]
)
def test_a_guess_scores_less_than_a_match(box, written, typed):
    box.index({"a.md": f"- We counted the {written}\n", "b.md": "- Glazed six bowls\n"})
    (match,), (guess,) = box.json("search", written), box.json("search", typed)
    assert guess["score"] <= match["score"] / 2 + 0.01


@pytest.mark.parametrize(
    ("path", "content"), [("orchard-plan.md", ""), ("plans/orchard-plan.md", " \r\n\n"), ("果园计划.md", "\ufeff")]
)
def test_an_empty_note_is_found_by_its_name(box, path, content):
    box.index({path: content, "other.md": "- The orchard plan is late, 果园计划迟了\n"})
    assert box.files(path.rpartition("/")[2])[0] == path
    assert box.ok("get", path).out.startswith(f"qmd://workspace/{path}")
    assert all(hit["snippet"] for hit in box.json("memory_search", "orchard plan 果园计划")["results"])


@pytest.mark.parametrize(
    "folder", ["memory/session-transcripts", "memory/Chat_Logs", "memory/old-transcripts-2025", "raw transcripts"]
)
def test_a_folder_of_transcripts_is_the_raw_layer(box, folder):
    box.index({f"{folder}/2026-12-20.md": "- amber flange\n", "memory/transcription/a.md": "- amber kiln\n"})
    assert box.recalled("amber") == "- amber kiln"
    assert box.recalled("amber", "--layer", "raw") == "- amber flange"


@pytest.mark.parametrize("edit", ["- The gate code is on the fridge\n", "- The gate is red\n", None])
def test_search_warns_of_an_edit_to_any_note(box, edit):
    old = box.write("memory/old.md", "- The gate is tan\n")
    os.utime(old, (0, 1_000_000_000))
    box.index({f"memory/{number}.md": "- Glazed six bowls\n" for number in range(60)})
    assert box.ok("search", "gate").err == ""
    if edit:
        old.write_text(edit)
    else:
        old.unlink()
    assert "the index is behind" in box.ok("search", "gate").err
