import random

from indexer.notes import blocks

OPENINGS = ["", "", "", "- ", "- ", "* ", "+ ", "1. ", "2) ", "> ", ">", " ", "  ", "   ", "    ", "\t", "# "]
ENDS = [
    "",
    "",
    "kiln",
    "kiln",
    "窑炉",
    "**bold**",
    "`code`",
    "```",
    "~~~",
    "---",
    "===",
    "- -",
    "a | b",
    "|-|-|",
    "[ ] x",
]


def test_the_shortcut_for_paragraphs_of_one_line_changes_no_block(monkeypatch):
    chance = random.Random(0)

    def line():
        return "".join(chance.choices(OPENINGS, k=chance.randrange(4))) + chance.choice(ENDS)

    notes = [[line() for _ in range(chance.randrange(1, 9))] for _ in range(3000)]
    with_it = [list(blocks.parse_blocks(lines, 0)) for lines in notes]
    assert blocks._ONE_LINE in {token.type for token in blocks._parser().parse("- kiln\n- glaze\n  more\n")}
    without = blocks._parser.__wrapped__().disable(blocks._ONE_LINE)
    monkeypatch.setattr(blocks, "_parser", lambda: without)
    for lines, found in zip(notes, with_it, strict=True):
        assert list(blocks.parse_blocks(lines, 0)) == found, lines
