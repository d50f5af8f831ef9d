"""Any part of a note is covered as it is in the whole note."""

import base64
import json
import random
import textwrap

import pytest

from qmd import secret_patterns
from qmd.secrets.masking import LONG_TEXT

pytestmark = pytest.mark.slow

FILLER_LINES = 1500


def base64_of(size):
    return base64.b64encode(random.Random(size).randbytes(size)).decode()


def private_key(size, width=64):
    lines = textwrap.wrap(base64_of(size), width)
    return "\n".join(["-----BEGIN PRIVATE KEY-----", *lines, "-----END PRIVATE KEY-----\n"])


def long_jwt(size):
    return f"eyJhbGciOiJSUzI1NiJ9.eyJ{base64_of(size)}.{base64_of(258)}".replace("+", "-").replace("/", "_")


def rows(count, row="| host{0} | opensesame{0} |\n"):
    return "".join(row.format(number) for number in range(count))


def long_filler(words):
    """Enough lines for `update` to record the note's secrets."""
    return rows(FILLER_LINES, f"- {words} {{0}} {'again ' * (LONG_TEXT // FILLER_LINES // 6)}\n")


def replies(box, word):
    """What each way of searching shows."""
    return [
        box.ok("memory_search", word).out,
        box.ok("memory_search", word, "--budget", 40).out,
        box.ok("search", word).out,
        box.ok("search", word, "--json", "--full").out,
    ]


def assert_no_piece_is_shown(secret, reply):
    assert not [secret[at : at + 8] for at in range(len(secret) - 8) if secret[at : at + 8] in reply]


@pytest.mark.parametrize(
    ("note", "secret"),
    [
        (json.dumps({"private_key": private_key(1218), "client_email": "zebra@example.com"}), base64_of(1218)),
        (f"- Signed in with {long_jwt(3000)} for the zebra", long_jwt(3000)),
        (f"- Signed in with {long_jwt(30_000)} for the zebra", long_jwt(30_000)[-3000:]),
        (f"{private_key(18_000, 40)}zebra", base64_of(18_000)[-3000:]),
    ],
    ids=["service account", "JWT", "long JWT", "long key"],
)
def test_the_end_of_a_long_secret_is_covered(box, note, secret):
    box.index({"a.md": note})
    for reply in replies(box, "zebra"):
        assert "zebra" in reply
        assert_no_piece_is_shown(secret, reply)


@pytest.mark.parametrize(
    "table",
    [
        "| host | password |\n|---|---|\n" + rows(2200),
        "| host | password |\n" + rows(2200),
        f"| host | password |\n|---|---|\n{rows(700)}\n{rows(2200)[len(rows(700)) :]}",
        "```\nhost,password\n" + rows(2200, "host{0},opensesame{0}\n"),
    ],
    ids=["table", "no rule", "after a gap", "CSV"],
)
def test_a_row_far_below_its_header_is_covered(box, table):
    box.index({"a.md": table})
    shown = [
        *replies(box, "host2100"),
        box.ok("memory_get", "a.md#L2100-L2105").out,
        box.ok("get", "a.md:2100:6").out,
    ]
    for reply in shown:
        assert "host2100" in reply
        assert "sesame" not in reply


def test_a_column_ends_with_its_table(box):
    rooms = rows(900).replace("opensesame", "westwing")
    box.index({"a.md": f"| host | password |\n|-|-|\n{rows(900)}\n| host | room |\n|-|-|\n{rooms}"})
    assert box.json("memory_get", "a.md#L1800")["text"] == "| host894 | westwing894 |"


@pytest.mark.parametrize(
    ("note", "secret"),
    [
        ("Passwords:\n\n- router: Blue42sky\n  - zebra room", "Blue42"),
        ("Passwords:\n\n- old   router: Blue42sky\n  - zebra room", "Blue42"),
        (f"- {'so ' * 13}we paid 4111 1111 1111 1111 for it\n  - zebra room", "4111"),
        (f"- {'so ' * 10}app password: qzvk mwpd rtxn hbjc\n  - zebra room", "qzvk"),
        (f"# {'so ' * 35}4111 1111 1111 1111\n\nzebra room", "4111"),
        (f"---\ntitle: {'so ' * 35}4111 1111 1111 1111\n---\n\nzebra room", "4111"),
        (f"| {'so ' * 128}| 4111 1111 1111 1111 |\n|-|-|\n| zebra | room |", "4111"),
    ],
    ids=["label above", "spaces", "cut number", "cut groups", "heading", "title", "table header"],
)
def test_what_stands_above_a_passage_is_covered(box, note, secret):
    box.index({"a.md": note})
    shown = [*replies(box, "zebra"), box.ok("multi-get", "*.md", "--json").out]
    assert "•" in shown[0]
    assert secret not in "".join(shown)
    assert box.json("memory_search", "zebra")["masked"]


def test_a_name_that_a_secret_happens_to_hold_is_shown(box):
    box.index({"sky.md": "### Blue\n\n- password: Blue42sky\n\n#### Zoo\n\nzebra"})
    assert box.json("memory_search", "zebra")["results"][0]["headings"] == ["Blue", "Zoo"]
    assert box.json("search", "zebra")[0]["title"] == "sky"


def test_a_label_that_is_added_later_counts(box):
    box.index({"a.md": "Devices:\n- zebra: Blue42sky"})
    assert "Blue42sky" in box.recalled("zebra")
    box.index({"a.md": "Passwords:\n- zebra: Blue42sky"})
    assert "zebra: •••••••••" in box.recalled("zebra")


def test_only_a_reply_that_hides_something_says_so(box):
    box.index({"a.md": "# Farm\n\npassword: hunter22\n\n# Zoo\n\nzebra"})
    assert "masked" not in box.json("memory_search", "zebra")
    assert "masked" not in box.json("memory_get", "a.md#Zoo")


# Secrets hold no other characters than these, and nothing else in the notes holds any of them.
SECRET_CHARACTERS = "QXZJqxzj6789"
WORDS = ["kiln", "fern", "otter", "plum", "birch", "窑炉", "水獭"]


def random_note(rng, blocks):
    def secret(length):
        return "Qx7" + "".join(rng.choices(SECRET_CHARACTERS, k=length))

    def words(most):
        return " ".join(rng.choices(WORDS, k=rng.randint(1, most)))

    def key(line_break):
        lines = [secret(45) for _ in range(rng.randint(1, 40))]
        return line_break.join(["-----BEGIN PRIVATE KEY-----", *lines, "-----END PRIVATE KEY-----"])

    def table():
        return "".join(f"\n| {words(2)} | {secret(6)} | {words(2)} |" for _ in range(rng.randint(1, 60)))

    shapes = [
        lambda: words(150),
        lambda: f"## {words(25)} password: {secret(9)}",
        lambda: f"{words(150)} password (prod): {secret(9)} {words(50)}",
        lambda: f"- {words(12)} 密码改成了 {secret(20)}\n  - {words(5)}",
        lambda: f"- {words(10)} card 6789 9876 6789 9876\n  - {words(5)}",
        lambda: f"Passwords:\n- {words(2)}: {secret(8)}\n  - {words(4)}\n- {words(2)}: {secret(8)}",
        lambda: f"Token:\n```\n{secret(900)}\n```\n{words(3)}",
        lambda: f"{words(3)} Bearer {secret(rng.randint(20, 3000))} {words(3)}",
        lambda: f"{words(3)}\n" + key("\n") + f"\n{words(3)}",
        lambda: '{"otter": "' + key("\\n") + f'", "plum": "{words(3)}"}}',
        lambda: f"| a | password | b |\n|-|-|-|{table()}",
    ]
    return "\n\n".join(f"{rng.choice(shapes)()}\n\n# {words(2)}" for _ in range(blocks))


@pytest.mark.parametrize("seed", range(4))
def test_no_passage_shows_what_the_whole_note_covers(box, seed):
    rng = random.Random(seed)
    note = random_note(rng, 25)
    box.index({"a.md": note})
    memory = box.memory
    whole = memory.memory_get("a.md", lines=100_000)
    assert not whole.truncated
    assert not set(whole.text) & set(SECRET_CHARACTERS)
    masked = 0
    for budget in [*rng.sample(range(15, 120), 10), 300, 900, 20_000]:
        for passage in memory.memory_search(" ".join(rng.sample(WORDS, 2)), budget=budget).results:
            shown = "".join([passage.snippet, passage.header or "", *passage.headings])
            assert not set(shown) & set(SECRET_CHARACTERS), shown
            masked += passage.masked
    assert masked


PASSWORDS = "Passwords:\n\n- zebra router in the north shed: Blue42sky\n- zebra router in the north shed: Blue42skz\n"
CARD_IN_A_TITLE = f"# {'so ' * 35}4111 1111 1111 1111\n\nzebra room\n"


@pytest.mark.parametrize(
    ("layout", "path", "text", "argv"),
    [
        ("daily", "MEMORY.md", PASSWORDS, ["review"]),
        ("dory", "state/HOLD.md", PASSWORDS, ["release", "sky"]),
        ("tree", "20-BRANCHES/a/x.md", CARD_IN_A_TITLE, ["list"]),
        ("tree", "40-EVOLUTION-LOG/pending/y.md", CARD_IN_A_TITLE, ["pending"]),
    ],
    ids=["review", "release", "list", "pending"],
)
def test_a_verb_covers_what_it_quotes(box, layout, path, text, argv):
    box.ok("init", "--layout", layout)
    box.index({path: text})
    shown = box.ok("memory", *argv, "--json").out
    assert "Blue42" not in shown
    assert "4111" not in shown
    assert path in shown


@pytest.mark.parametrize("label_is_first", [True, False])
def test_a_repeat_is_covered_however_far_its_label_is(box, label_is_first):
    parts = [
        "- NAS password: Kp4vT9xq2Lm7\n\n",
        long_filler("Fired kiln"),
        "- zebra used Kp4vT9xq2Lm7\n",
    ]
    box.index({"a.md": "".join(parts if label_is_first else parts[::-1])})
    line = FILLER_LINES + 3 if label_is_first else 1
    for reply in [*replies(box, "zebra"), box.ok("memory_get", "a.md", "--from", line).out]:
        assert "zebra used ••••••••••••" in reply


def test_update_spares_searches_the_reading_of_a_long_note(box, monkeypatch):
    filler = long_filler("Glazed bowl")
    box.index({"a.md": f"{filler}- zebra password: hunter22\n", "b.md": f"{filler}- zebra stripes\n"})
    lengths, find_secrets = [], secret_patterns.find_secrets
    monkeypatch.setattr(secret_patterns, "find_secrets", lambda text: lengths.append(len(text)) or find_secrets(text))
    assert "zebra password: ••••••••" in box.ok("search", "zebra").out
    assert max(lengths, default=0) < 1000
    (box.root / "a.md").unlink()
    box.ok("update")
    assert [file.read_text() for file in box.root.glob(".qmd/index.masks/*")] == ["[]"]
