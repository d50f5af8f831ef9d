"""The keys and types of every command's JSON, as a workspace of all layouts gives them."""

import inspect
import json
import shlex

from qmd.memory import VERBS
from tests.helpers import TOKEN

NOTES = {
    "MEMORY.md": "- The kiln fires at 900 degrees ⚠️ 待验证(2026-01-01)\n- The kiln fires at 950 degrees\n"
    "- The shop opens on Monday\n- the shop opens on Monday\n",
    "memory/2026-01-05.md": "- Bought the kiln.\n",
    "memory/2026-12-22.md": f"# Log\n\n- Fired the kiln.\n- The kiln's token is {TOKEN}\n- Swept the floor.\n",
    "20-BRANCHES/tech/glaze.md": "---\ndate: 2026-01-01\n---\n| Glaze | Cone |\n|---|---|\n| celadon kiln | 10 |\n",
    ".brain/SEMANTIC.md": "## Facts\n\n| Fact | Evidence Count | Confidence | Last Verified |\n|---|---|---|---|\n"
    '| "Clay is cheap" | 1 | 0.9 | 2026-12-01 |\n',
    "TODO.md": "- [ ] Mix the glaze\n- [ ] Order cones\n- Clay costs 10\n- The spare key is under the pot\n",
    "memory/2026-12-21.md": "- The spare key is under the pot\n",
    "memory/old.md": "~~The kiln fires at 800 degrees~~\n",
    "long.md": "x" * 13_000,
}
QUESTIONS = [
    {"question": "kiln", "type": "a", "evidence": [{"path": "memory/2026-01-05.md", "line": 1}]},
    {"question": "shop", "type": "a", "evidence": [{"path": "memory/2026-12-22.md", "line": 5}]},
    {"question": "volcano", "type": "b", "evidence": []},
]
BENCH = {"queries": [{"id": "a", "type": "exact", "query": "kiln", "expected_files": ["MEMORY.md", "gone.md"]}]}
COMMANDS = """
search kiln --explain
search kiln --full
vsearch kiln
query kiln --explain
memory_search kiln --explain
memory_search celadon
memory_search token
memory_get memory/2026-12-22.md --from 4 --lines 1
memory_get long.md
memory_get memory/2030-01-01.md
multi-get MEMORY.md,long.md --max-bytes 1000
status
collection list
setup claude
setup codex
setup cursor
setup gemini
setup opencode
setup agents-md
setup openclaw
setup openclaw --legacy
setup sync --model any
setup brain
setup tree
eval . -p keyword,blink
bench bench.json
daemon start
daemon status
daemon stop
memory search kiln
memory get MEMORY.md
memory sparks celadon
memory heat
memory load celadon
memory save text
memory save text --score 0,0,0,0
memory save "celadon kiln 10" --title Celadon
memory daily_append text
memory longterm_append text
memory day yesterday
memory day 2020-01-01
memory daily_get
memory longterm_search kiln
memory decide Title --reason why
memory checkpoint text
memory recent
memory review --report
memory active words
memory boot
memory done
memory hold item
memory stage draft
memory release item
memory event text --entity Kiln
memory entity Kiln --property heat=900
memory entity Kiln --property heat=950
memory relation Kiln in Shop
memory fact "Clay is dear" --contradicts cheap
memory decay
memory recall kiln
memory reflect deep
memory propose lesson
memory pending
memory approve lesson --branch tech
memory reject lesson
memory expire
memory list
memory stats
memory report --html ../report.html
memory index
memory move long.md tech
memory merge long.md MEMORY.md
memory archive
memory todo
memory todo --tick TODO.md#L1 --was glaze
memory correct TODO.md#L3 "Clay costs 12" --was "costs 10" --apply
memory forget TODO.md#L4 --was spare --whole --erase
memory forget TODO.md#L4 --was spare --whole --apply
memory export --output ../export.json
memory export
memory import ../export.json
"""
KEYED_BY_DATA = ("signals", "memory_search: .results[].explain", ".byType", "memory stats: .layers", "stats: .heat")
"""Objects whose keys are names from the notes or the settings."""
JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}


def calls():
    """`COMMANDS`, and a call of each verb that they leave out, with "kiln" or 1 for what it needs."""
    listed = [shlex.split(line) for line in COMMANDS.strip().split("\n")]
    called = {argv[1] for argv in listed if argv[0] == "memory"}
    return listed + [derived_call(verb) for name, verb in VERBS.items() if name not in called]


def derived_call(verb):
    argv = ["memory", verb.name]
    for parameter, kind, _ in verb.parameters():
        if parameter.default is parameter.empty:
            if parameter.kind is inspect.Parameter.KEYWORD_ONLY:
                argv.append(f"--{parameter.name.replace('_', '-')}")
            argv.append("1" if kind in (int, float) else "kiln")
    return argv


def fill(box):
    for layout in ("daily", "sync", "dory", "brain", "tree"):
        box.ok("init", "--layout", layout)
    box.write("questions.jsonl", "\n".join(map(json.dumps, QUESTIONS)))
    box.write("bench.json", json.dumps(BENCH))
    box.index(NOTES)
    box.ok("context", "add", "/", "Pottery")


def describe(box):
    fill(box)
    for argv in calls():
        name = " ".join(argv[: 2 if argv[0] in ("memory", "collection", "setup", "daemon") else 1])
        # These two need the installed command: one prints its path, and the other starts a process.
        run = box.run if argv[0] in ("setup", "daemon") else box.call
        yield from describe_value(f"{name}: ", run(*argv, "--json").json)
    # Only an export that is printed is masked, and only at a terminal does it come as a reply.
    yield from describe_value("memory export: ", box.json("memory", "export", terminal=True))
    (box.root / "long.md").chmod(0o600)
    printed = box.json("memory", "export")
    (box.base / "printed.json").write_text(json.dumps(printed), encoding="utf-8")
    yield from describe_value("memory export: ", printed)
    yield from describe_value("memory import: ", box.json("memory", "import", "../printed.json"))


def describe_value(path, value):
    if value is None:
        return
    yield f"{path} {JSON_TYPES[type(value)]}"
    if isinstance(value, list):
        for item in value:
            yield from describe_value(f"{path}[]", item)
    elif isinstance(value, dict):
        for key, item in value.items():
            inner = f"{path}.{'*' if path.endswith(KEYED_BY_DATA) else key}"
            yield from describe_value(inner, item) if item is not None else [f"{inner} may be null"]
