"""Which memory a hook means. One set of hooks may run in every project, and most projects have none."""

from pathlib import Path

from qmd.hooks.payload import Payload
from qmd.index.opened import Index


def clients_own_memory(index: Index, payload: Payload) -> Path | None:
    """What Claude Code has noted is not handed to another client. Codex's transcripts are called rollouts."""
    transcript = Path(payload.transcript_path).name
    if not transcript or transcript.startswith("rollout-"):
        return None
    folder = index.claude_codes_memory()
    if folder and any(folder.rglob("*.md")):  # it makes the folder before it has anything to note
        return folder
    return None


def folder_of_paths(index: Index, collections: set[str]) -> Path | None:
    """Where the paths of those collections start, if that is one folder and not the agent's own."""
    roots = {Path(index.collections[name].root) for name in collections}
    if len(roots) != 1 or roots == {index.environment.directory}:
        return None
    return roots.pop()
