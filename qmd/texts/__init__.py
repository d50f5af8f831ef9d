"""Longer texts that the command prints: help, the skill, rules and prompts for agents."""

NO_MEMORY = "there is no memory for "
HOOK_TOO_LATE = "the hook ran out of time, so nothing was recalled"
"""`qmd doctor` knows these two messages of a hook by their words."""


def text(name: str) -> str:
    from pathlib import Path  # too slow for a hook, which needs only the messages

    return Path(__file__).with_name(name).read_text(encoding="utf-8")
