"""`qmd update`, and its report."""

import os
from collections.abc import Sequence

from indexer.errors import QmdError
from indexer.monitor import code_of
from indexer.store.catalog import Catalog
from indexer.writers.update import Tally
from qmd.cli.invocation import Invocation
from qmd.config import trust
from qmd.index.opened import NO_COLLECTIONS, Index
from qmd.operations.maintenance import run_hooks


def confirm(invocation: Invocation, question: str) -> bool:
    """False without a terminal: stdin may be a pipe that never closes."""
    if not (os.isatty(0) and invocation.terminals[1]):
        return False
    invocation.say(f"{question} [y/N]")  # nothing that is approved may be hidden
    try:
        return input().strip().lower() in ("y", "yes")
    except EOFError:
        return False


def run_update(invocation: Invocation, collections: Sequence[str] = (), *, rebuild: bool = False) -> int:
    if rebuild and collections:
        raise QmdError("--rebuild makes the whole index anew, so it takes no -c")
    index = invocation.open()
    chosen = [each for name, each in index.config.collections.items() if not collections or name in collections]
    if not index.is_trusted or any(each.hook for each in chosen):
        invocation.needs_caller()
    if not index.is_trusted:
        asked = "\n  ".join([f"{index.location.config} asks for:", *trust.requests(index.location, index.declared)])
        if confirm(invocation, f"{asked}\nTrust it?"):
            trust.approve(index.location, index.declared, index.environment)
            index.warnings.clear()
            index.reload()
    index.adopt_workspace()
    index.adopt_conversations()
    only = index.scope(collections) if collections else None
    if not index.collections:
        if index.location.config.exists():
            index.update()
        invocation.print(NO_COLLECTIONS)
        return 0
    invocation.print(f"Updating {len(set(only or index.collections))} collection(s)...", "")
    run_hooks(index, lambda line: invocation.print(f"    {line}"), only)
    tallies = index.update(only, rebuild=rebuild) or []
    for number, tally in enumerate(tallies, 1):
        invocation.print(f"[{number}/{len(tallies)}] {tally.collection.name} ({tally.collection.mask})")
        report(invocation, index, tally)
    if any(tally.error for tally in tallies):
        return 1
    if len(tallies) == len(index.collections):
        invocation.print("✓ All collections updated.")
    else:
        invocation.print(f"✓ Updated {', '.join(tally.collection.name for tally in tallies)}.")
    remind_to_embed(invocation, index, tallies)
    return 0


def report(invocation: Invocation, index: Index, tally: Tally) -> None:
    invocation.print(f"Collection: {tally.collection.root} ({tally.collection.mask})")
    if tally.error:
        invocation.error(tally.error)
        return
    invocation.print(
        f"Indexed: {tally.new} new, {tally.updated} updated, {tally.unchanged} unchanged, {tally.removed} removed", ""
    )
    index.warnings += tally.problems
    skipped = sum(code_of(problem) == "skipped" for problem in tally.problems)
    if skipped:
        index.warn(f"Skipped {skipped} file(s) in '{tally.collection.name}'", "skipped")


def remind_to_embed(invocation: Invocation, index: Index, tallies: list[Tally]) -> None:
    def pending(catalog: Catalog) -> str:
        space = index.space
        if not catalog.has_vectors(space):
            return "no entry has a vector yet" if catalog.has_entries() else ""
        # Counting takes a pass over all entries, which an update that changed nothing is spared.
        count = catalog.vector_counts(space)[1] if any(tally.new or tally.updated for tally in tallies) else 0
        return f"{count} entries need vectors" if count else ""

    reason = index.read(pending)
    if reason:
        invocation.print(f"Run 'qmd embed' to update embeddings ({reason})")
