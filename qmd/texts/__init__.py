"""Longer texts that the command prints: help, the skill, rules and prompts for agents."""

from pathlib import Path


def text(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
