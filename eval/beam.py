"""Lays out chats of BEAM as a suite of conversations: `python -m eval.beam CLONE FOLDER`. See docs/evaluation.md."""

import argparse
import json
import re
import subprocess
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from eval.suites import CONVERSATIONS, QUESTIONS, UNASKED
from indexer.notes.statements import content_terms
from indexer.notes.transcripts.markdown import as_markdown
from indexer.notes.transcripts.reader import Conversation, Message

_TYPES = {
    "information_extraction": "fact",
    "knowledge_update": "update",
    "multi_session_reasoning": "several",
    "temporal_reasoning": "time",
    "contradiction_resolution": "contradiction",
    "preference_following": UNASKED,
    "instruction_following": UNASKED,
    "abstention": "unanswerable",
}
_LONGEST_SPAN = 120


def _numbers(value: Any) -> Iterator[int]:
    if isinstance(value, int):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _numbers(each)


def _write_chat(batches: list[Any], folder: Path) -> tuple[dict[int, list[dict[str, Any]]], datetime]:
    """Returns the lines of each message, and the last day."""
    lines: dict[int, list[dict[str, Any]]] = {}
    day = datetime(2024, 1, 1, 9, tzinfo=UTC)
    for number, batch in enumerate(batches, 1):
        turns = [message for turn in batch["turns"] for message in turn]
        anchor = next(filter(None, (turn.get("time_anchor") for turn in turns)), None)
        day = datetime.strptime(f"{anchor} 9 Z", "%B-%d-%Y %H %z") if anchor else day + timedelta(7)
        messages = [
            Message(at, turn["role"].title(), re.sub(r"\s*->->.*$", "", turn["content"]), day + timedelta(minutes=at))
            for at, turn in enumerate(turns, 1)
        ]
        path = f"{CONVERSATIONS}/day{number}.md"
        markdown = as_markdown(Conversation(""), messages)
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(markdown, encoding="utf-8")
        identities = iter(turns)
        own: list[dict[str, Any]] = []
        for line, text in enumerate(markdown.split("\n"), 1):
            if text.startswith("## "):
                own = lines[next(identities)["id"]] = []
            elif text.startswith("> "):
                spans = (each[:_LONGEST_SPAN] for each in re.split(r"(?<=[.?!]) ", text[2:]))
                own += [{"path": path, "line": line, "span": span} for span in spans if content_terms(span)]
    return lines, day


def lay_out(clone: Path, chat: str, folder: Path) -> None:
    """BEAM labels whole messages. Of each, the sentence that is most like the question and its answer is taken."""

    def read(name: str) -> Any:
        return json.loads(subprocess.check_output(["git", "-C", clone, "show", f"HEAD:chats/100K/{chat}/{name}"]))

    sentences, last_day = _write_chat(read("chat.json"), folder)

    def labels(messages: Any, terms: set[str]) -> list[dict[str, Any]]:
        own = filter(None, map(sentences.get, dict.fromkeys(_numbers(messages))))
        return [max(each, key=lambda label: len(terms.intersection(content_terms(label["span"])))) for each in own]

    rows = []
    for kind, questions in read("probing_questions/probing_questions.json").items():
        for each in questions if kind in _TYPES else ():
            told = (value for name, value in each.items() if name in ("question", "answer") or name.endswith("tested"))
            terms = set(content_terms(" ".join(map(str, told))))
            sources = each.get("source_chat_ids")
            if kind == "knowledge_update":
                sources = [sources["updated_info"], sources["original_info"]]
            evidence = labels(sources, terms)
            if evidence or kind == "abstention":
                now = f"{last_day + timedelta(1):%Y-%m-%d}"
                rows.append({"question": each["question"], "type": _TYPES[kind], "now": now, "evidence": evidence})
    (folder / QUESTIONS).write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m eval.beam", description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--chats", default="3,4,5,8,9,10")
    arguments = parser.parse_args()
    for chat in arguments.chats.split(","):
        lay_out(arguments.clone, chat, arguments.folder / f"chat{chat}")


if __name__ == "__main__":
    main()
