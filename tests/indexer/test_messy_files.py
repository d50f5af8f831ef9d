import os
import subprocess
import sys
import unicodedata

import pytest

from indexer.sources.collection import Collection
from indexer.sources.decode import Decoded, decode

CHINESE = "# 仓库\n\n- 周五把仓库的备份迁到新的服务器上\n- 下周更换滤网，记得提前订货\n"
TRADITIONAL = "# 倉庫\n\n- 週五把倉庫的備份遷到新的伺服器上\n- 下週更換濾網，記得提前訂貨\n"
WESTERN = "# Café\n\n- The résumé is in the “blue” folder\n- Order a new filter for the crème machine\n"


@pytest.mark.parametrize(
    ("text", "encoding", "query"),
    [
        *(
            (CHINESE, encoding, "滤网")
            for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030")
        ),
        (TRADITIONAL, "big5", "滤网"),
        (TRADITIONAL, "gb18030", "濾網"),
        (WESTERN, "cp1252", "creme"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_give_the_clean_hit(box, text, encoding, query, newline):
    assert "warning" not in box.index({"a.md": text.replace("\n", newline).encode(encoding)}).err
    assert box.json("search", query)[0]["line"] == 4
    assert box.json("memory_get", "a.md")["text"] == text.rstrip()


@pytest.mark.parametrize("data", [b"valve \xff\xfe replaced", "valve 更换了滤网".encode()[:-1], b"valve\0 replaced"])
def test_damaged_bytes_are_named_and_the_rest_is_found(box, data):
    assert "a.md" in box.index({"a.md": data}).err
    assert box.files("valve") == ["a.md"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("- 更换滤网\n", "gb18030"),
        ("- 今天很开心😀，明天继续\n", "gb18030"),
        ("- Agreed the budget for the spring with 仓库的同事 on the phone\n", "gb18030"),
        ("- 颜色 \x1b[31m红色的警告\x1b[0m\n", "gb18030"),
        ("- 記得訂貨\n", "cp950"),
        ("- 價格三百～四百，記得提前訂貨\n", "cp950"),
        ("café crème", "cp1252"),
        ("Müller kommt zur Prüfung", "cp1252"),
        ("It’s done — paid €40", "cp1252"),
        ("# Plan\n- one\n", "utf-16-be"),
        ("# Plan\n- one\n", "utf-32-le"),
        ("é", "utf-8"),
        ("<meta charset=gbk> 滤网", "utf-8"),
        ("~{<:Ky~} +AGE- \x1b$B", "utf-8"),
    ],
)
@pytest.mark.parametrize("ascii_lines", [0, 30_000])
def test_a_few_words_are_read_without_doubt_however_late_they_come(text, encoding, ascii_lines):
    text = "plain line\n" * ascii_lines + text
    assert decode(text.encode(encoding)) == Decoded(text, encoding)


@pytest.mark.parametrize(
    ("text", "encoding"), [("Заменить прокладку в пятницу", "cp1251"), ("会議は火曜日に変更されました", "cp932")]
)
def test_an_unusual_encoding_is_read_with_a_warning_that_names_the_file(box, text, encoding):
    assert "a.md: its encoding is ambiguous" in box.index({"a.md": text.encode(encoding)}).err
    assert box.json("memory_get", "a.md")["text"] == text


@pytest.mark.parametrize("text", [CHINESE, WESTERN])
def test_one_bad_byte_garbles_no_other_character_of_utf_8(text):
    decoded = decode(text.encode() + "- café\n".encode("cp1252"))
    assert decoded.text == text + "- caf\ufffd\n"
    assert "not valid UTF-8" in decoded.doubt


def test_utf_8_needs_no_detector():
    script = (
        "import sys; from indexer.sources.decode import decode\n"
        "for encoding in ('utf-8', 'utf-8-sig'): decode('\\u6ee4\\r\\n'.encode(encoding))\n"
        "sys.exit('chardet' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_bom_hides_neither_front_matter_nor_title(box):
    box.index({"a.md": "\ufeff---\r\ntags: [clay]\r\n---\r\n# Kiln\r\n\r\nfired\r\n"})
    result = box.ok("search", "fired", "--tag", "clay", "--full")
    assert "Title: Kiln" in result.out
    assert "\ufeff" not in result.out


def test_broken_front_matter_is_left_alone_and_the_body_found(box):
    text = "---\ntitle: [kiln: notes\n---\nthe glaze cracked\n"
    assert "a.md" in box.index({"a.md": text}).err
    assert box.json("search", "glaze")[0]["line"] == 4
    assert box.read("a.md") == text


def test_every_name_is_a_document_of_its_own(box):
    names = [
        "🧱.md",
        "+++.md",
        "kiln log.md",
        "kiln_log.md",
        "kiln-log.md",
        "Plan.md",
        "plan.md",
        "what?.md",
        "t:12.md",
        "UP.MD",
        "long.markdown",
        "it's.md",
        "a%20b.md",
        "HOLD.md",
        "OLD.md",
    ]
    box.index({name: f"text number {number}" for number, name in enumerate(names)})
    for number, name in enumerate(names):
        assert box.ok("get", name).out.endswith(f"1: text number {number}\n")
        assert box.json("memory_get", name)["text"] == f"text number {number}"


def test_a_decomposed_name_is_found_by_either_spelling(box):
    box.index({unicodedata.normalize("NFD", "café.md"): "espresso"})
    assert box.json("memory_get", "café.md")["text"] == "espresso"
    assert "espresso" in box.ok("get", "café.md").out


def test_binary_files_and_bad_names_are_skipped_by_name(box):
    (box.root / os.fsdecode(b"bad\xff.md")).write_text("lost")
    result = box.index({"binary.md": bytes(301), "good.md": "kept"})
    assert "binary.md: it is binary" in result.err
    assert "not valid UTF-8" in result.err
    assert box.files("kept") == ["good.md"]


def test_an_unreadable_note_is_named_and_keeps_its_entries(box, monkeypatch):
    box.index({f"{number}.md": f"note{number}" for number in range(5)})
    real = Collection.read

    def read(self, path, **options):  # root can read any file, so a mode would not do
        if path == "3.md":
            raise PermissionError(13, "Permission denied")
        return real(self, path, **options)

    monkeypatch.setattr(Collection, "read", read)
    result = box.index({f"{number}.md": f"note{number} again" for number in range(5)})
    assert "4 updated" in result.out
    assert "Skipped unreadable file 3.md" in result.err
    assert "Skipped 1 file" in result.err
    assert box.files("note3")[0] == "3.md"


def test_trailing_spaces_change_no_hit_and_front_matter_is_no_neighbour(box):
    text = "---\ntags: [clay]\n---\n## 08:30 备份记录\n\n- gasket one\n\n## 09:30 备份记录\n\n- gasket two\n"
    ranges = []
    for variant in (text, text.replace("\n", "   \n")):
        box.write("a.md", variant)
        ranges.append([(hit["startLine"], hit["endLine"]) for hit in box.json("memory_search", "gasket")["results"]])
    assert ranges == [[(6, 10)]] * 2
