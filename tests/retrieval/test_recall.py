import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.store import snapshots, vectors
from indexer.text.token_cost import count_tokens
from retrieval.candidates import cosines as similarity


@pytest.mark.models
@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("why did we choose PostgreSQL", "must commit together"),
        ("登录页面的问题是怎么解决的？", "SameSite"),
        ("备用钥匙放在哪里？", "spare key"),
        ("is it OK to send the promotional emails?", "促销邮件"),
        ("where are user sessions kept?", "stop keeping"),
    ],
)
def test_the_answer_comes_first_and_memory_get_gives_its_lines(example, question, words):
    reply = example.json("memory_search", question)
    assert words in reply["results"][0]["snippet"]
    assert reply["warnings"] == []
    for hit in reply["results"]:
        count = hit["endLine"] - hit["startLine"] + 1
        assert (
            example.json("memory_get", hit["path"], "--from", hit["startLine"], "--lines", count)["text"]
            == hit["snippet"]
        )
        assert example.json("memory_get", hit["citation"])["text"] == hit["snippet"]
        assert 0 < hit["score"] <= 1


def test_a_question_that_is_only_a_date_returns_that_day(keyword_example):
    assert {hit["path"] for hit in keyword_example.json("memory_search", "上周三我做了什么")["results"]} == {
        "memory/2026-12-16.md"
    }
    assert "游泳" in keyword_example.recalled("what did I do last Wednesday?")
    assert keyword_example.recalled("what did I do yesterday", "--layer", "episodic") == ""


def test_a_date_in_a_question_is_a_boost_not_a_filter(box):
    box.index({f"memory/2026-{day}.md": f"fired the kiln to {heat}" for day, heat in (("03-07", 900), ("09-01", 1200))})
    assert box.files("how hot was the kiln on March 5") == ["memory/2026-03-07.md", "memory/2026-09-01.md"]


@pytest.mark.models
def test_a_weak_line_of_another_section_does_not_open_the_answer(example):
    assert example.recalled("备用钥匙放在哪里？", "-n", 1).startswith("- The spare key")


@pytest.mark.models
def test_a_rare_identifier_leads_among_many_notes(box):
    notes = {f"{number}.md": f"Routine note {number} about the weekly schedule." for number in range(200)}
    box.index({**notes, "77.md": "The part number is zq81xv."}, embed=True)
    assert (
        box.files("zq81xv", command="query")[0] == box.json("memory_search", "zq81xv")["results"][0]["path"] == "77.md"
    )


@pytest.mark.models
@pytest.mark.parametrize("command", ["search", "query"])
def test_the_newer_of_two_conflicting_notes_leads(box, command):
    old, new = "We chose Redis for the session cache.", "We chose Memcached for the session cache, instead of Redis."
    box.index({"memory/2026-10-05.md": old, "memory/2026-12-05.md": new}, embed=True)
    assert [hit["date"] for hit in box.json(command, "session cache choice")] == ["2026-12-05", "2026-10-05"]
    assert box.json(command, "session cache in October")[0]["date"] == "2026-10-05"


def test_duplicates_collapse_to_the_newest_but_differing_numbers_stay(box):
    paths = ["memory/2031-03-02.md", "memory/old/2030-01-05.md", "memory/2030-01-05-studio.md"]
    box.index(
        {
            **dict.fromkeys(paths, "- The kiln fires at 900 degrees."),
            "memory/2029-01-01.md": "The kiln fires at 950 degrees.",
        }
    )
    assert [hit["path"] for hit in box.json("memory_search", "kiln")["results"]] == [paths[0], "memory/2029-01-01.md"]
    assert [hit["date"] for hit in box.json("search", "kiln")][:3] == ["2031-03-02", "2030-01-05", "2030-01-05"]


def test_each_layer_keeps_its_share_and_unused_shares_flow(box):
    log = "".join(
        f"## Run {number}\n\n- kiln glaze firing run {number} went as planned, kiln glaze {'fine ' * 9}\n\nfiller\n\n"
        for number in range(60)
    )
    box.index(
        {
            "memory/2026-12-01.md": log,
            "MEMORY.md": "The kiln glaze is blue.",
            "state/HOLD.md": "- no kiln glaze orders",
            ".brain/RAW.md": "kiln glaze",
        }
    )
    results = box.json("memory_search", "kiln glaze")["results"]
    assert {hit["layer"] for hit in results} == {"working", "semantic", "episodic"}
    assert 700 < sum(hit["tokens"] for hit in results if hit["layer"] == "episodic") <= 900
    assert box.recalled("kiln glaze", "--layer", "raw") == "kiln glaze"


def test_a_hold_outranks_an_equally_good_note(box):
    box.index({"MEMORY.md": "Deploy the shop daily.", "state/HOLD.md": "Deploy of the shop is blocked."})
    assert box.json("memory_search", "deploy shop")["results"][0]["path"] == "state/HOLD.md"


@pytest.mark.models
def test_a_table_row_comes_with_its_header(example):
    hit = example.json("memory_search", "when is the search box due?")["results"][0]
    assert (hit["header"].startswith("| Entity | Type"), "February" in hit["snippet"]) == (True, True)


@pytest.mark.models
def test_what_was_just_written_is_found_across_languages(example):
    example.write("memory/2026-12-23.md", "- The passport expires in March 2031.\n")
    reply = example.json("memory_search", "护照什么时候过期")
    assert ("passport" in reply["results"][0]["snippet"], reply["warnings"]) == (True, [])


@pytest.mark.models
def test_an_entry_without_a_vector_does_not_sink(example):
    example.index({"new.md": "The spare tyre is in the garage."})
    result = example.ok("query", "where is the spare tyre", "--files")
    assert "new.md" in result.out.split("\n")[0]
    assert "1 entries have no vector" in result.err


def test_without_vectors_hybrid_commands_answer_from_keywords_and_say_so(box):
    box.index({"a.md": "why is the warm-up 5-10 minutes"})
    for argv in (
        ["vsearch", "why is the warm-up 5-10 minutes"],
        ["query", "warm-up"],
        ["query", "vec: warm-up"],
        ["memory_search", "warm-up"],
    ):
        result = box.ok(*argv)
        assert ("a.md" in result.out, "keywords alone" in result.err) == (True, True)


@pytest.mark.models
def test_explained_parts_add_up(example):
    explain = example.json("query", "why did we drop Redis?", "--explain")[0]["explain"]
    assert {"keyword", "vector", "rerank"} <= explain["signals"].keys()
    assert [each["source"] for each in explain["rrf"]["contributions"]] == ["fts", "vec"]
    assert sum(explain["signals"].values()) == pytest.approx(explain["relevance"], abs=0.02)


@pytest.mark.models
def test_vectors_left_in_lancedb_rank_as_held_ones_do(example, monkeypatch):
    monkeypatch.setattr(similarity, "CENTRING_PRIOR", 0)  # which counts for nothing in a large table
    held = example.json("vsearch", "database")
    monkeypatch.setattr(vectors, "MOST_HELD_BYTES", 1)
    monkeypatch.setattr(snapshots, "_snapshots", {})
    example.ok("embed")
    assert not list(example.catalog.parent.glob("*.lance/*.copy"))
    assert example.json("vsearch", "database") == held


@pytest.mark.models
def test_no_budget_is_ever_exceeded(example):
    example.index({"long.md": "A long line about the database. " * 40 + "数据库很大。" * 60}, embed=True)

    @settings(max_examples=150)
    @given(st.integers(1, 1200), st.sampled_from(["database", "数据库", "checkout", "last week", "search box due"]))
    def check(budget, question):
        reply = example.memory.memory_search(question, budget=budget, rerank=False)
        assert sum(count_tokens(hit.snippet) + 8 for hit in reply.results) <= reply.tokens <= budget
        assert not reply.results or count_tokens(reply.as_text()) <= budget
        for hit in reply.results:
            assert hit.snippet.strip("…") in example.memory.memory_get(hit.citation).text

    check()


@pytest.mark.models
def test_no_query_raises(example):
    odd = st.sampled_from(
        [
            '"',
            "-",
            "--",
            " ",
            "(",
            ":",
            "*",
            "\\",
            "'",
            "AND ",
            "9999年",
            "月",
            "31日",
            "0天前",
            "last ",
            "May ",
            "上周",
            "\0",
            "\ud800",
            "İ",
            "到",
        ]
    )

    @settings(max_examples=400)
    @given(st.lists(odd | st.text(max_size=5), max_size=8).map("".join))
    def check(text):
        assert isinstance(example.memory.search(text), list)
        assert example.memory.memory_search(text, rerank=False).tokens <= 900

    check()
