"""Lays out the public LoCoMo file (`locomo10.json`, from snap-research/locomo) as a suite."""

import json
import re
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from eval.suites import QUESTIONS, problem_in
from indexer.errors import QmdError

_TYPES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}


def convert(source: Path, destination: Path) -> tuple[int, int, int]:
    """Returns the counts of workspaces, of questions, and of those left out: adversarial, or with no evidence."""
    if destination.exists() and any(destination.iterdir()):
        raise QmdError(f"{destination} is not empty; name a new folder")
    try:
        samples = json.loads(source.read_bytes())
        workspaces = {re.sub(r"\W+", "-", str(sample["sample_id"])).removeprefix("conv-"): sample for sample in samples}
        laid_out = {name: _lay_out(name, sample) for name, sample in workspaces.items()}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise QmdError(f"{source} is not in LoCoMo's format ({problem_in(error)})") from error
    for name, files in laid_out.items():
        for path, lines in files.items():
            (destination / name / path).parent.mkdir(parents=True, exist_ok=True)
            (destination / name / path).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    kept = sum(len(files[QUESTIONS]) for files in laid_out.values())
    return len(laid_out), kept, sum(len(sample["qa"]) for sample in samples) - kept


def _lay_out(name: str, sample: Any) -> dict[str, list[str]]:
    conversation = sample["conversation"]
    talks = sorted(
        (datetime.strptime(conversation[f"{key}_date_time"], "%I:%M %p on %d %B, %Y"), key)
        for key in conversation
        if re.fullmatch(r"session_\d+", key)
    )
    files: dict[str, list[str]] = {}
    places = {}
    for moment, key in talks:
        path = f"memory/{moment.date()}.md"
        lines = files.setdefault(path, [f"# {moment.date()}"])
        lines += ["", f"## {moment:%H:%M}", ""]
        for turn in conversation[key]:
            photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            lines.append(" ".join(f"- {turn['speaker']}: {turn['text']}{photo}".split()))
            places[turn["dia_id"]] = {"path": path, "line": len(lines)}
    files[QUESTIONS] = []
    now = str(max(talks)[0].date() + timedelta(1))
    for number, item in enumerate(sample["qa"]):
        cited = dict.fromkeys(re.findall(r"D\d+:\d+", " ".join(item.get("evidence", []))))
        evidence = [places[turn] for turn in cited if turn in places]
        if evidence and item.get("category") in _TYPES:
            row = {
                "id": f"{name}-{number}",
                "question": item["question"],
                "type": _TYPES[item["category"]],
                "now": now,
                "evidence": evidence,
            }
            files[QUESTIONS].append(json.dumps(row, ensure_ascii=False))
    return files
