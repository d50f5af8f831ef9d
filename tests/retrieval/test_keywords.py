import pytest

from retrieval.rank import model


@pytest.mark.parametrize(
    ("query", "wanted", "rival"),
    [
        ("KILN-2047", "Ticket KILN-2047 is closed", "kiln 2046"),
        ('"KILN-2047"', "Ticket KILN-2047 is closed", "2047 kiln"),
        ("when does our glaze order arrive", "Glaze order ships Friday", "nothing here"),
        ("备份", "周五把仓库的备份迁到NAS上", "别的事"),
        ("仓", "周五把仓库的备份迁到NAS上", "别的事"),
        ("NAS", "周五把仓库的备份迁到NAS上", "别的事"),
        ("濾網", "下週更換倉庫的濾網", "别的事"),
        ("备份", "每日備份", "别的事"),
        ("上海", "去上海出差", "晚上海鲜"),
        ("目的地", "目的地是杭州", "地上的项目"),
        ("API限流", "ＡＰＩ限流已开启", "API"),
        ("C++", "we use C++ here", "C C C#"),
        ("C#", "we use C# here", "C C C++"),
        ("v2.3.1", "released v2.3.1 at noon", "v2.3.10"),
        ("发布v2.3.1", "今天发布v2.3.1版本", "发布v2.3.10"),
        ("UserProfile", "call getUserProfile first", "a user"),
        ("10.0.3.17", "it is at 10.0.3.17:8443", "10.0.17.3"),
        ("kuber", "Kubernetes upgrade", "other"),
        ("what did I buy", "bought a lamp", "other"),
        ("Friday", "Glaze order ships Friday", "other"),
        ("the who", "The Who played", "other"),
        ("a94a8fe5ccb19ba61c4c0873d391e987982fbbd3", "commit a94a8fe5ccb19ba61c4c0873d391e987982fbbd3", "a 94"),
    ],
)
def test_the_right_note_leads(box, query, wanted, rival):
    box.index({"rival.md": rival, "wanted.md": wanted})
    assert box.files(query)[0] == "wanted.md"


def test_quotes_and_exclusions_bind_in_search_alone(box):
    box.index({"a.md": "pinned 3.14.2\n\ncache miss", "b.md": "order 3142\n\nmiss the cache\n\nredis"})
    assert box.files('"3.14.2"') == box.files('"cache miss"') == box.files("cache -redis") == ["a.md"]
    assert box.files('cache -"cache miss"') == ["b.md"]
    assert box.files("-redis") == []
    assert len(box.files('"cache miss" -redis', command="query")) == len(box.files('"cache miss')) == 2


def test_passages_are_separate_hits_with_true_lines(box):
    lines = ["---", "a: 1", "b: 2", "c: 3", "d: 4", "---", *(f"- routine {number}" for number in range(894))]
    for number in (83, 412, 850):
        lines[number - 1] = f"- the gasket leaked, time {number}"
    box.index({"log.md": "\n".join(lines)})
    assert len(box.json("search", "gasket")) == 1
    hits = box.json("search", "gasket", "--passages")
    assert sorted(hit["line"] for hit in hits) == [83, 412, 850]
    for hit in hits:
        assert hit["snippet"].split("\n")[1:] == lines[hit["startLine"] - 1 : hit["endLine"]]


def test_one_long_file_does_not_hide_the_others(box):
    box.index(
        {"long.md": "- gasket\n" * 2000, **{f"{number}.md": "a gasket among other words" for number in range(30)}}
    )
    assert len(box.files("gasket", "--all")) == 31


@pytest.mark.models
@pytest.mark.parametrize("mode", ["keyword", "hybrid"])
def test_long_files_are_looked_past_and_not_scored_whole(box, monkeypatch, mode):
    notes = {f"long{copies}.md": f"- {'gasket ' * copies}\n" * 3000 for copies in (1, 2, 3)}
    box.index({**notes, "short.md": "a gasket among other words"}, embed=mode == "hybrid")
    scored, as_hits = [], model.as_hits
    monkeypatch.setattr(model, "as_hits", lambda parts, found: scored.append(found) or as_hits(parts, found))
    argv = ("search",) if mode == "keyword" else ("query", "--no-rerank")
    assert len(box.json(*argv, "gasket", "-n", 5)) == 4
    assert max(len(candidates.ids) for candidates in scored) < 400


def test_a_match_in_a_heading_is_shown(box):
    box.index(
        {"a.md": "# Notes\n\nintro\n\n## Anvil\n\n- a rather long first line about nothing much\n- b\n- c\n- d\n"}
    )
    assert "## Anvil" in box.json("search", "anvil")[0]["snippet"]


@pytest.mark.models
def test_filters(box):
    box.index(
        {"MEMORY.md": "kiln #clay", "memory/2026-12-01.md": "kiln #clay #hot", "memory/2026-12-22.md": "kiln"},
        embed=True,
    )
    for command in ("search", "query"):
        assert box.files("kiln", "--since", "7d", command=command) == ["memory/2026-12-22.md"]
        assert box.files("kiln", "--until", "2026-12-10", command=command) == ["memory/2026-12-01.md"]
        assert box.files("kiln", "--tag", "clay", "--tag", "#HOT", command=command) == ["memory/2026-12-01.md"]
        assert box.files("kiln", "--layer", "semantic", command=command) == ["MEMORY.md"]


@pytest.mark.models
def test_a_filter_applies_before_the_cut(box):
    box.index(
        {
            "memory/2026-01-01.md": "".join(f"- kiln {number}\n" for number in range(300)),
            "memory/2026-12-22.md": "an oven for pots",
        },
        embed=True,
    )
    assert box.files("kiln", "--since", "7d", "--min-score", "0", command="vsearch") == ["memory/2026-12-22.md"]
