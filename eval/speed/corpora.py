"""Larger corpora for the speed benchmark, made from the lines of one year of daily logs."""

import random
import re
from pathlib import Path

_FILE_BYTES = 2000


def _prose(year: Path) -> list[str]:
    lines = (line for file in sorted(year.rglob("*.md")) for line in file.read_text(encoding="utf-8").split("\n"))
    return [line for line in lines if line.strip() and not line.startswith("#")]


def write_many_files(year: Path, folder: Path, count: int) -> None:
    lines = _prose(year)
    chance = random.Random(0)
    for number in range(count):
        text = f"# Note {number}\n"
        while len(text.encode()) < _FILE_BYTES - 100:
            text += f"\n{chance.choice(lines)}\n"
        file = folder / f"{number // 100:03}/{number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")


def write_years(year: Path, folder: Path, count: int) -> None:
    """Each copy's entries get a few words from elsewhere, so that no two share a vector."""
    lines = _prose(year)
    chance = random.Random(0)
    for back in range(count):
        for source in sorted(year.rglob("*.md")):

            def earlier(text: str, back: int = back) -> str:
                return re.sub(r"\b\d{4}(?=-\d\d-\d\d)", lambda match: str(int(match[0]) - back), text)

            text = earlier(source.read_text(encoding="utf-8"))
            file = folder / f"memory/{back}" / earlier(source.name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(
                re.sub(r"(?m)^[^#\n].*", lambda line: f"{line[0]} {chance.choice(lines)[-8:]}", text), encoding="utf-8"
            )
