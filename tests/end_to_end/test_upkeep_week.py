"""A week of sync jobs in a workspace of the notes suite: review finds an outdated fact, and `correct` mends it."""

import re
import shlex

import pytest

from tests.helpers import REPOSITORY

SUITE = REPOSITORY / "suites/notes/en"
# Embedding all of it takes a minute. These are the last month, and the older notes that hold the old value.
COPIED = ("MEMORY.md", "archive/*/MEMORY.md", "memory/2026-09-*", "memory/2026-07-14.md", "memory/2026-07-28.md")
QUESTION = "How much does a customer have to spend to get free shipping now?"
OLD_LINE = "- Free shipping threshold: £30"
NEW_LINE = "- [2026-10-11 corrected] Free shipping threshold: £35"
SAID = {
    "2026-10-05": "The packer finished bagging the garlic, and the first forty orders went out.",
    "2026-10-06": "The evening class has twelve names on its list.",
    "2026-10-07": "姨妈的签证材料已经寄出。",
    "2026-10-08": "Apple Day is booked, with a table by the west door.",
    "2026-10-09": "The catalogue copy for the tomatoes is drafted.",
    "2026-10-10": "Moved the dahlia tubers into the garage.",
    "2026-10-11": "A quiet day, with the shop closed.",
}


class Agent:
    """It runs the commands that a job's prompt names, in their order, and fills in their blanks."""

    def __init__(self, box):
        self.box = box
        self.review = ""
        jobs = box.run("setup", "sync", "--json").json
        self.prompts = {job["name"].removeprefix("Memory: "): job["payload"]["message"] for job in jobs}

    def commands(self, job):
        for code in re.findall(r"`([^`]+)`", self.prompts[job]):
            for command in code.split(" && "):
                words = shlex.split(command)
                program = [place for place, word in enumerate(words) if word.endswith("/qmd")]
                if program:
                    yield words[program[0] + 1 :]

    def run(self, job, now, act):
        """`act` gives what to put in a command's blanks: nothing to skip it, or several lists to repeat it."""
        self.box.env["QMD_NOW"] = now
        for argv in self.commands(job):
            blanks = [place for place, word in enumerate(argv) if is_a_blank(word)]
            for values in act(argv) if blanks else [[]]:
                filled = dict(zip(blanks, values, strict=True))
                printed = self.box.ok(*[filled.get(place, word) for place, word in enumerate(argv)]).out
                if argv[:2] == ["memory", "review"]:
                    self.review = printed


def is_a_blank(word):
    return word in ("…", "title") or " " in word or word.isupper()


def close_the_day(argv):
    return [["The hens were shut in by dusk.", "技术笔记"]] if argv[1] == "save" else []


@pytest.mark.models
def test_review_finds_an_outdated_fact_and_correct_mends_it(box):
    for pattern in COPIED:
        for file in SUITE.glob(pattern):
            box.write(file.relative_to(SUITE), file.read_bytes())
    box.ok("init", "--layout", "sync")
    agent = Agent(box)
    memory = box.read("MEMORY.md")
    for day, said in SAID.items():
        answers = {"save": [[said]], "checkpoint": [["- Nothing is left open."]]}
        agent.run("Micro-Sync", f"{day}T13:00", lambda argv, answers=answers: answers[argv[1]])
        if day != max(SAID):
            agent.run("Daily Sync", f"{day}T23:00", close_the_day)

    assert OLD_LINE in box.recalled(QUESTION)

    def mend(argv):
        finding = re.search(r"(?m)^(\S+) \(.*\) (Free shipping.*)(?:\n  .*)*? of (£\d+) or more", agent.review)
        assert finding, agent.review
        citation, words, amount = finding.groups()
        is_to_do = argv[1] == "correct" and OLD_LINE in box.read("MEMORY.md")
        return [[citation, f"Free shipping threshold: {amount}", words]] if is_to_do else []

    agent.run("Weekly Compound", f"{max(SAID)}T22:00", mend)
    agent.run("Daily Sync", f"{max(SAID)}T23:00", close_the_day)

    assert box.read("MEMORY.md") == memory.replace(OLD_LINE, NEW_LINE) != memory
    assert box.recalled(QUESTION).startswith(NEW_LINE)
    assert OLD_LINE in box.recalled(QUESTION, "--layer", "raw")
    assert not any("Free shipping" in each["fact"]["text"] for each in box.json("memory", "review")["findings"])
    assert SAID["2026-10-07"] in box.recalled("签证材料寄了吗")
