import csv
import hashlib
import io
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest

from indexer.store.paths import IndexPaths
from indexer.support.locks import file_lock

README = "# Readme\n\nA test project.\nline four\nline five\n"
DOCID = "#" + hashlib.sha256(README.encode()).hexdigest()[:6]


@pytest.fixture
def docs(box):
    box.write("README.md", README)
    box.write("notes/meeting.md", '# =Meeting\n\n- roadmap & <plans> \x1b[31m\x9b "quoted"\n')
    assert "Indexed: 2 new, 0 updated, 0 unchanged, 0 removed" in box.ok("collection", "add", ".", "--name", "docs").out
    return box


def test_help_fits_a_screen_with_recall_first(box):
    lines = box.ok("--help").out.splitlines()
    assert len(lines) <= 24
    assert "memory_search" in lines[3]
    assert box.call().status == 1
    assert box.ok("-v").out.startswith("qmd 0.")
    assert "--budget" in box.ok("memory_search", "--help").out


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["bogus"], "Unknown command: bogus"),
        (["search"], "Usage: qmd search [options] <query>"),
        (["search", "a", "--bogus", "b"], "Unknown option: --bogus"),
        (["search", "a", "-n"], "-n needs a value"),
        (["search", "a", "-n", "many"], "Invalid value for '-n'"),
        (["mcp", "--port", "70000"], "Invalid value for '--port'"),
        (["get", "a", "b"], "unexpected extra argument(s) (b)"),
        (["--tag", "a", "serch", "b"], "Unknown command: serch"),
        (["context"], "Usage: qmd context"),
        (["search", "a", "-n", "-3"], "at least 1"),
        (["search", "a", "-c", "none"], "Collection not found: none"),
        (["search", "a", "--format", "pdf"], "Unknown --format value"),
        (["search", "a", "--since", "whenever"], "is not a date"),
        (["search", "a" * 10_001], "limit of 10,000"),
        (["query", "lex: a\nplain"], "Line 2 is missing"),
        (["query", "intent: a"], "cannot appear alone"),
        (["query", 'lex: "a'], "unmatched double quote"),
        (["query", "vec: a -b"], "Negation"),
        (["query", "a", "--deadline", "soon"], "number of seconds"),
        (["memory_search", "a", "--layer", "top"], "unknown layer"),
        (["memory_search", "a", "--budget", "0"], "at least 1"),
        (["memory_get", "README.md", "--from", "0"], "at least 1"),
        (["memory", "save", "a", "--dry-run"], "Unknown option: --dry-run"),
        (["get", "#abcdef"], "Document not found"),
        (["multi-get", "zz*"], "No files matched pattern: zz*"),
        (["collection", "add", ".", "--name", "docs"], "Collection 'docs' already exists"),
        (["collection", "add", ".", "--name", "again"], "already exists for this path and pattern"),
        (["collection", "add", "nowhere"], "does not exist"),
        (["collection", "bogus"], "Unknown subcommand"),
        (["context", "rm", "qmd://docs/none"], "No context found"),
        (["init", "--layout", "best"], "unknown layout"),
    ],
)
def test_a_mistake_gets_one_line(docs, argv, message):
    error = docs.fails(*argv)
    assert message in error
    assert error.count("\n") == 1


def test_flags_stand_anywhere_and_a_query_may_start_with_a_dash(docs):
    assert docs.call("-n", "1", "--json", "search", "test", "project").json[0]["docid"] == DOCID
    assert docs.files("-cache test") == docs.files("--test") == docs.files("-n1", "test") == ["README.md"]
    assert DOCID in docs.ok("search", "--", "--json", "test").out


@pytest.mark.parametrize("query", ["--dry-run", "--name", "--no-verify"])
def test_a_query_may_be_a_flag_of_another_command(box, query):
    """OpenClaw's older back end puts no `--` before the query."""
    box.index({"MEMORY.md": "Pass --dry-run, --name or --no-verify"})
    assert box.call("search", query, "--json", "-n", 1).json[0]["file"] == "qmd://workspace/MEMORY.md"


def test_a_heading_that_starts_with_none_is_shown(box):
    box.index({"MEMORY.md": "# Studio\n\n## None: of the shelves\n\n- The kiln is hot\n"})
    for flags in ([], ["--json"], ["--json", "--with-text"]):
        assert "None: of the shelves" in box.ok("memory_search", "hot", *flags, "kiln").out


def test_commands_that_run_at_once_keep_their_own_arguments(box):
    """They do so in the resident process."""
    formats = [f"format-{number}" for number in range(1000)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            errors = list(pool.map(lambda name: box.fails("query", "kiln", "--format", name), formats))
    finally:
        sys.setswitchinterval(interval)
    assert [error.split()[3] for error in errors] == [f"{name}." for name in formats]


def test_a_flag_of_the_peer_that_means_nothing_gets_one_notice(docs):
    assert (
        docs.ok("update", "--pull", "--chunk-strategy", "auto").err
        == "note: --pull, --chunk-strategy: no effect on `qmd update`\n"
    )


def test_the_default_format(docs):
    docs.ok("context", "add", "/", "Everything")
    docs.ok("context", "add", "qmd://docs/", "Docs")
    score = docs.json("search", "project")[0]["score"]
    assert score > 0.9
    assert docs.ok("search", "project", "--line-numbers").out == (
        f"qmd://docs/README.md:3 {DOCID}\nTitle: Readme\nContext: Everything\n\nDocs\nScore: {score:4.0%}\n\n"
        "@@ -2,4 @@ (1 before, 1 after)\n2: \n3: A test project.\n4: line four\n5: line five\n"
    )


@pytest.mark.parametrize(
    ("flag", "empty"),
    [
        ("--json", "[]\n"),
        ("--files", ""),
        ("--md", ""),
        ("--xml", "<results></results>\n"),
        ("--csv", "docid,score,file,title,context,line,snippet\n"),
    ],
)
def test_no_hits(docs, flag, empty):
    assert docs.ok("search", "absent", flag).out == empty


@pytest.mark.parametrize("argv", [["search", "roadmap"], ["multi-get", "notes/*"]])
def test_a_notes_text_stays_text(docs, argv):
    assert "roadmap & <plans>" in "".join(ElementTree.fromstring(docs.ok(*argv, "--xml").out).itertext())
    assert next(csv.DictReader(io.StringIO(docs.ok(*argv, "--csv").out)))["title"] == "'=Meeting"
    assert "\x1b[31m\x9b" in str(docs.json(*argv)[0].get("snippet") or docs.json(*argv)[0]["body"])
    for name in ("cli", "json", "csv", "md", "xml", "files"):
        assert not {"\x1b", "\x9b"} & set(docs.ok(*argv, "--format", name).out)


def test_a_terminal_gets_highlights_and_links_but_none_of_the_notes_escapes(docs):
    shown = docs.ok(
        "search", "roadmaps", terminal=True, TERM="xterm", NO_COLOR="", QMD_EDITOR_URI="ed://{path}:{line}"
    ).out
    assert "\x1b[1;33mroadmap\x1b[0m" in shown
    assert "meeting.md:3\x07" in shown
    assert "\x1b[31m" not in shown
    assert "\x1b" not in docs.ok("memory_search", "roadmap", terminal=True, NO_COLOR="1").out


def test_get_takes_every_form_of_path(docs):
    forms = [
        DOCID,
        DOCID[1:],
        "qmd://docs/README.md",
        "//docs/README.md",
        "docs/README.md",
        "README.md",
        "./README.md",
        "readme.md",
        docs.root / "README.md",
    ]
    for form in forms:
        assert (
            docs.ok("get", f"{form}:3:2").out
            == f"qmd://docs/README.md  {DOCID}\n---\n\n3: A test project.\n4: line four\n"
        )
    assert (
        docs.ok("get", "meeting.md", "-l", "1", "--no-line-numbers", "--full-path").out
        == "./notes/meeting.md\n---\n\n# =Meeting\n"
    )
    assert "Similar files:\n  README.md" in docs.fails("get", "EADME.md")


def test_a_full_path_is_absolute_unless_it_is_below_a_folder_that_the_caller_is_in(docs):
    file = docs.root / "README.md"
    for directory, shown in (
        (Path("/"), str(file)),
        (docs.root / "notes", str(file)),
        (docs.base, "./notes/README.md"),
    ):
        docs.root = directory
        assert docs.json("search", "project", "--full-path")[0]["file"] == shown
        assert docs.json("multi-get", "READ*", "--full-path")[0]["file"] == shown
        assert docs.ok("get", "README.md", "--full-path").out.startswith(f"{shown}\n")


def test_with_every_collection_excluded_a_search_during_an_update_finds_nothing(docs):
    docs.ok("collection", "exclude", "docs")
    with file_lock(IndexPaths(docs.catalog).update_lock):
        assert docs.json("memory_search", "project")["results"] == []


def test_multi_get(docs):
    result = docs.ok("multi-get", "README.md,gone.md", "-l", "1", "--json")
    assert result.json == [
        {
            "file": "qmd://docs/README.md",
            "docid": DOCID,
            "title": "Readme",
            "body": "1: # Readme\n\n[... truncated 5 more lines]",
        }
    ]
    assert "File not found: gone.md" in result.err
    assert docs.ok("multi-get", "docs/*.md", "--max-bytes", "3", "--files").out == f"{DOCID},README.md,[SKIPPED]\n"


def test_collections_can_be_listed_renamed_excluded_and_removed(docs):
    assert "  qmd://docs/  (2 files)" in docs.ok("ls").out
    assert docs.ok("ls", "docs/notes").out.endswith("qmd://docs/notes/meeting.md\n")
    docs.ok("collection", "mv", "docs", "no")
    docs.ok("collection", "exclude", "no")
    assert "no (qmd://no/) [excluded]" in docs.ok("collection", "list").out
    assert (docs.files("test"), docs.files("test", "-c", "no")) == ([], ["README.md"])
    assert "Deleted 2 documents" in docs.ok("collection", "rm", "no").out
    assert docs.json("status")["totalDocuments"] == 0


def test_contexts(docs):
    assert "✓ Added context for: qmd://docs/notes" in docs.ok("context", "add", "notes", "Meetings").out
    assert "Meetings" in docs.ok("context", "list").out
    assert (docs.json("search", "roadmap")[0]["context"], "context" in docs.json("search", "test")[0]) == (
        "Meetings",
        False,
    )
    docs.ok("context", "rm", "qmd://docs/notes")
    assert "No contexts" in docs.ok("context", "list").out


def test_a_named_index_is_apart_and_its_uris_lead_back_to_it(docs):
    docs.ok("--index", "work", "collection", "add", "notes")
    (hit,) = docs.json("search", "roadmap test", "--index", "work")
    assert hit["file"] == "qmd://notes/meeting.md?index=work"
    assert "roadmap" in docs.ok("get", hit["file"]).out


@pytest.mark.models
def test_typed_queries(example):
    assert example.files("lex: Redis -memory", "--no-rerank", command="query") == ["memory/2026-10-12.md"]
    document = "intent: travel\nLEX: train\n\nvec: when do I leave\nhyde: The train leaves at eight."
    assert (
        example.files(document, command="query")[0]
        == example.files("expand: train", command="deep-search")[0]
        == "memory/2026-12-21.md"
    )


def test_the_skill_installs_once_and_links(box):
    assert "name: qmd" in box.ok("--skill").out
    box.ok("skill", "install", "--yes")
    assert "memory_search" in box.read(".claude/skills/qmd/SKILL.md")
    assert "already exists" in box.fails("skill", "install")
    box.ok("skill", "install", "--global", "-f")
    assert (box.base / "home/.agents/skills/qmd/SKILL.md").is_file()


@pytest.mark.parametrize(
    "flags",
    [[], ["--json"], ["-n1"], ["-n", "0"], ["-n", ""], ["-n", "x"], ["-c", "docs", "--collection=none"], ["-c", ""]],
)
def test_a_plain_search_answers_as_it_does_through_typer(docs, flags):
    assert docs.call(*flags, "search", "test", "-cache") == docs.call("search", "test -cache", *flags, "--no-gpu")
