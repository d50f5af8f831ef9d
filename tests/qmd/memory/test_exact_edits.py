"""The rule of `correct` and `forget`, held over generated entries, and the commands that their refusals print."""

import random
import re
import subprocess
from collections import Counter
from itertools import pairwise

import pytest

from indexer.errors import QmdError
from qmd.memory.editing.citations import Citation
from qmd.memory.editing.editor import NoteEditor, Request
from qmd.memory.editing.refusals import ways
from qmd.memory.notefile import NoteFile
from tests.helpers import QMD, commands_in
from tests.mcp_clients import talk

PASSWORD = "Kiln@2026xq"
ROUNDS = 1500
COMMANDS = 8
OPENING = "# Log\n\n- first\n\n"
CLOSING = "## Last\n\n- end\n"
VALUES = ["900", "-200", "5k", ".25", "€40", "12%", "3万", "10:30", "1,200", "2.5"]
LANGUAGES = {
    "English": {
        "subjects": ["Bo", "Cy's van", "The rent", "Our old kiln", "**The gate**", "`port`", "Budget:"],
        "verbs": ["is", "costs", "needs", "is not", "moved to"],
        "objects": ["green tea", "Leeds", "two keys", "a new roof", "oat milk"],
        "joints": [", ", "; ", ". ", " and ", " - ", ",\n  ", "! "],
        "space": " ",
        "stop": ".",
    },
    "Chinese": {
        "subjects": ["小王", "房租", "老窑", "**大门**", "预算：", "店里的车"],
        "verbs": ["是", "需要", "不要", "搬到", "喜欢"],
        "objects": ["绿茶", "杭州", "两把钥匙", "新屋顶", "燕麦奶"],
        "joints": ["，", "；", "。", " ", "、", "并且"],
        "space": "",
        "stop": "。",
    },
}
FRAMES = ["- {}", "{}", "1. [ ] {}", "> - {}", "- **{}**", "- 备注 ({}) kept", "| a | b |\n|---|---|\n| one | {} |"]


def words_in(text):
    return Counter(re.findall(r"\d+(?:[.,:]\d+)*|[a-z]+|[\u4e00-\u9fff]", text.lower()))


def bare(text):
    return re.sub(r"[\s*`\\]", "", text)


def generated(rng, language):
    """A note, some of its words, and a new text or None."""

    def clause():
        return [rng.choice(language[kind]) for kind in ("subjects", "verbs")] + [
            rng.choice([*language["objects"], *VALUES])
        ]

    space = language["space"]
    clauses = [clause() for _ in range(rng.randint(1, 3))]
    frame = rng.choice(FRAMES)
    joints = [joint for joint in language["joints"] if "\n" not in joint or frame == "- {}"]
    entry = "".join(rng.choice(joints) * bool(place) + space.join(each) for place, each in enumerate(clauses))
    entry += rng.choice(["", language["stop"]])
    chosen = rng.choice(clauses)
    first = rng.randrange(3)
    was = rng.choice([space.join(chosen), space.join(chosen[first:]), chosen[first], chosen[2].strip("-k.€%万")])
    value = clause()[2]
    restated = space.join([*chosen[:2], value])
    new = rng.choice([None, None, value, restated, restated + language["stop"], space.join(clause())])
    entry = frame.format(entry.replace("**", "") if "**" in frame else entry)
    return f"{OPENING}## Here\n\n{entry}\n\n{CLOSING}", was, new


def assert_the_rule(before, after, was, new, whole):
    case = f"--was {was!r}, {new!r}\n{before}\n{after}"
    assert after != before, case
    assert after.startswith(OPENING) and after.endswith(CLOSING), case
    assert bare(new or "") in bare(after), case
    assert not words_in(after) - words_in(before) - words_in(new or ""), case
    assert whole or not words_in(before.replace("1. [ ] ", "")) - words_in(was) - words_in(after), case
    assert (after.count("**") % 2, after.count("`") % 2, after.count("(")) == (0, 0, after.count(")")), case


@pytest.mark.slow
@pytest.mark.parametrize("language", LANGUAGES)
def test_no_word_leaves_unless_it_was_named_or_said_again(language):
    rng = random.Random(language)
    outcomes = Counter()
    for _ in range(ROUNDS):
        before, was, new = generated(rng, LANGUAGES[language])
        editor = NoteEditor(NoteFile("note.md", before.encode()))
        requests = [Request(Citation("note.md", None), was, new, whole=False)]
        matches = editor.matches(requests[0])
        if not matches:
            continue
        try:
            editor.change(requests[0])
            outcomes["made"] += 1
        except QmdError as error:
            outcomes["refused"] += 1
            if "says that already" in str(error):
                continue
            requests = [way for _, way in ways(editor, requests[0], matches[0])]
            assert requests or len(matches) > 1, (before, was, new)
        for request in requests:
            after = editor.change(request).note.text
            assert_the_rule(before, after, request.was, request.text, request.whole)
    assert min(outcomes["made"], outcomes["refused"]) > ROUNDS / 5


@pytest.mark.slow
@pytest.mark.parametrize("language", LANGUAGES)
def test_every_command_that_a_refusal_prints_works(box, language):
    rng = random.Random(language)
    path = "memory/2026-12-01.md"
    box.index({path: "- start\n"})
    tried = 0
    while tried < COMMANDS:
        before, was, new = generated(rng, LANGUAGES[language])
        box.index({path: before})
        verb = ["correct", new] if new else ["forget"]
        result = box.call("memory", verb[0], f"--was={was}", "--apply", "--", path, *verb[1:])
        assert (box.read(path) == before) == bool(result.status)
        for command in commands_in(result.err):
            box.index({path: before})
            box.ok(*command)
            options = dict(pairwise(part for each in command for part in each.replace("--was=", "--was\0").split("\0")))
            assert_the_rule(
                before, box.read(path), options["--was"], new and options[path_in(command)], "--whole" in command
            )
            tried += 1


def path_in(command):
    return next(each for each in command if ".md#L" in each)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "arguments", "expected"),
    [
        ("- Balance -200", ["correct", "150", "--was", "200"], "- Balance 150"),
        ("- Balance 5k", ["correct", "--was", "5", "--", "-150"], "- Balance -150"),
        ("- Cy's van costs $5k, he says", ["forget", "--was", "van"], "- he says"),
        ("- Cy's van is red, he says", ["forget", "--was", "van", "--erase"], "- he says"),
        ("- Port 80, proxy 80", ["correct", "81", "--was", "80"], "- Port 81, proxy 80"),
        ("* No pets\n* Quiet", ["forget", "--was", "- No pets"], "* Quiet"),
        (f"- Open late. NAS password: {PASSWORD}", ["forget", "--was", "NAS password"], "- Open late."),
    ],
)
def test_a_shell_can_run_the_printed_command(box, line, arguments, expected):
    path = "memory/2026-12-01 day's log.md"
    box.index({path: f"{line}\n"})
    refusal = box.fails("memory", arguments[0], "--apply", path, *arguments[1:])
    assert PASSWORD not in refusal
    command = next(line for line in refusal.split("\n") if line.startswith("  qmd "))
    assert ("--erase" in command) == ("--erase" in arguments)
    subprocess.run(command.replace("qmd", QMD, 1), shell=True, cwd=box.root, env=box.env, check=True)
    assert box.read(path) == f"{expected}\n"


@pytest.mark.slow
def test_an_mcp_caller_can_follow_a_refusal(box):
    box.index({"memory/2026-12-01.md": "- Budget 5k\n"})

    async def conversation(client):
        arguments = {"citation": "memory/2026-12-01.md", "text": "8000", "was": "5", "apply": True}
        refusal = await client.call_tool("memory_correct", arguments)
        assert refusal.is_error
        _, _, citation, text, _, was, _ = commands_in(refusal.content[0].text)[0]
        await client.call_tool("memory_correct", {"citation": citation, "text": text, "was": was, "apply": True})

    talk(box, conversation, "--write")
    assert box.read("memory/2026-12-01.md") == "- Budget 8000\n"


@pytest.mark.slow
def test_a_refusal_does_not_print_a_new_secret(box):
    box.index({"MEMORY.md": f"## NAS\n\n- password: {PASSWORD}\n"})
    refusal = box.fails("memory", "correct", "MEMORY.md#L1", "Glaze#77zq", "--was", PASSWORD, "--apply")
    assert (PASSWORD in refusal, "Glaze#77zq" in refusal) == (False, False)
    (command,) = commands_in(refusal)
    assert box.run(*command, input="Glaze#77zq").status == 0
    assert box.read("MEMORY.md").endswith("password: Glaze#77zq\n")
