"""`qmd update`, and its report."""

from typing import Annotated

from typer import Context, Option

from indexer.errors import QmdError
from indexer.monitor import code_of
from indexer.store import vector_records
from indexer.store.catalog import Catalog
from indexer.writers.changes import Tally
from qmd.cli import options as shared
from qmd.cli.invocation import Invocation
from qmd.cli.typer_bridge import invocation_of, new_app
from qmd.config import trust
from qmd.index.freshness import warn_of_problems
from qmd.index.opened import NO_COLLECTIONS, Index
from qmd.operations.maintenance import run_hooks

app = new_app()

_MOST_PROBLEMS = 100


@app.command()
def update(
    context: Context,
    collections: shared.Collections = None,
    rebuild: Annotated[bool, Option("--rebuild", help="Read every file again. Vectors are kept.")] = False,
) -> int:
    """Run the update hooks, then index new, changed, moved and deleted files. Loads no model."""
    out = invocation_of(context)
    if rebuild and collections:
        raise QmdError("--rebuild makes the whole index anew, so it takes no -c")
    index = out.open()
    chosen = [each for name, each in index.config.collections.items() if not collections or name in collections]
    if not index.is_trusted or any(each.hook for each in chosen):
        out.needs_caller()
    if not index.is_trusted:
        _ask_for_trust(out, index)
    index.adopt_workspace()
    index.adopt_conversations()
    only = index.scope(collections) if collections else None
    if not index.collections:
        if index.location.config.exists():
            index.update()
        out.print(NO_COLLECTIONS)
        return 0
    out.print(f"Updating {len(set(only or index.collections))} collection(s)...", "")
    run_hooks(index, lambda line: out.print(f"    {line}"), only)
    tallies = index.update(only, rebuild=rebuild) or []
    for number, tally in enumerate(tallies, 1):
        out.print(f"[{number}/{len(tallies)}] {tally.collection.name} ({tally.collection.mask})")
        print_tally(out, index, tally)
    if any(tally.error for tally in tallies):
        return 1
    if len(tallies) == len(index.collections):
        out.print("✓ All collections updated.")
    else:
        out.print(f"✓ Updated {', '.join(tally.collection.name for tally in tallies)}.")
    remind_to_embed(out, index, tallies)
    return 0


def _ask_for_trust(out: Invocation, index: Index) -> None:
    asked = "\n  ".join([f"{index.location.config} asks for:", *trust.requests(index.location, index.declared)])
    if out.confirm(f"{asked}\nTrust it?"):
        trust.approve(index.location, index.declared, index.environment)
        index.warnings.clear()
        index.reload()


def print_tally(out: Invocation, index: Index, tally: Tally) -> None:
    out.print(f"Collection: {tally.collection.root} ({tally.collection.mask})")
    if tally.error:
        out.error(tally.error)
        return
    out.print(
        f"Indexed: {tally.new} new, {tally.updated} updated, {tally.unchanged} unchanged, {tally.removed} removed", ""
    )
    warn_of_problems(index, tally.problems, _MOST_PROBLEMS)
    skipped = sum(code_of(problem) == "skipped" for problem in tally.problems)
    if skipped:
        index.warn(f"Skipped {skipped} file(s) in '{tally.collection.name}'", "skipped")


def remind_to_embed(out: Invocation, index: Index, tallies: list[Tally]) -> None:
    def pending(catalog: Catalog) -> str:
        space = index.space
        if not vector_records.has_any(catalog, space):
            return "no entry has a vector yet" if catalog.has_entries() else ""
        # Counting takes a pass over all entries, which an update that changed nothing is spared.
        count = vector_records.counts(catalog, space)[1] if any(tally.new or tally.updated for tally in tallies) else 0
        return f"{count} entries need vectors" if count else ""

    reason = index.read(pending)
    if reason:
        out.print(f"Run 'qmd embed' to update embeddings ({reason})")
