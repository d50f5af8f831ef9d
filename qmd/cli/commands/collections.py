"""`collection` and `context`."""

import shlex
from typing import Annotated

from typer import Argument, Context, Option

from indexer.sources.globs import DEFAULT_MASK
from indexer.store.catalog import Catalog
from qmd.cli import options as shared
from qmd.cli.commands.update import print_tally, remind_to_embed
from qmd.cli.output.status import age
from qmd.cli.typer_bridge import invocation_of, new_app
from qmd.index.opened import NO_COLLECTIONS, Index
from qmd.operations import collections, maintenance

app = new_app()
collection = new_app("Manage the folders that are indexed.")
contexts = new_app("Describe folders; the description comes with their hits.")
app.add_typer(collection, name="collection")
app.add_typer(contexts, name="context")

Name = Annotated[str, Argument(metavar="<name>")]


@collection.command("add")
def add(
    context: Context,
    path: Annotated[str, Argument(metavar="<path>")],
    name: Annotated[str | None, Option("--name", help="[default: the folder's name]")] = None,
    mask: Annotated[str, Option("--mask", "--glob", help="A glob; braces and comma lists work.")] = DEFAULT_MASK,
    transcripts: Annotated[
        bool, Option("--transcripts", help="It holds an agent's conversations (**/*.jsonl).")
    ] = False,
) -> None:
    """Add a folder and index it."""
    out = invocation_of(context)
    index = out.open()
    folder = index.environment.path(path)
    name = name or collections.default_name(folder, transcripts=transcripts)
    tallies = collections.add(index, folder, name, mask, out.print, transcripts=transcripts)
    for tally in tallies:
        print_tally(out, index, tally)
    remind_to_embed(out, index, tallies)
    out.print(f"✓ Collection '{name}' created successfully")
    if transcripts:
        out.print(*_how_to_search(index, name))


def _how_to_search(index: Index, name: str) -> list[str]:
    if not index.read(lambda catalog: catalog.documents(name)):
        return ["No conversation was found there yet; `qmd status` shows what was passed over."]
    return [
        "memory_search leaves conversations out unless it is asked for them:",
        f'  qmd memory_search "QUESTION" -c {shlex.quote(name)}',
        '  qmd memory_search "QUESTION" --layer raw',
        'An agent passes corpus: "sessions", or "all" to search the notes too.',
    ]


@collection.command("list")
def list_collections(context: Context, json: shared.Json = False) -> None:
    """List the collections."""
    out = invocation_of(context)
    index = out.open()
    listed = index.read(lambda catalog: maintenance.collection_rows(index, catalog))
    if json:
        out.print_json(listed)
        return
    out.print(f"Collections ({len(listed)}):\n" if listed else NO_COLLECTIONS)
    for row in listed:
        ignore = index.collections[row["name"]].ignore
        mark = "" if row["includeByDefault"] else " [excluded]"
        out.print(f"{row['name']} (qmd://{row['name']}/){mark}", f"  Pattern:  {row['pattern']}")
        if ignore:
            out.print(f"  Ignore:   {', '.join(ignore)}")
        out.print(f"  Files:    {row['documents']}", f"  Updated:  {age(row['lastUpdated'], index)}\n")


@collection.command()
def show(context: Context, name: Name) -> None:
    """Show a collection's settings."""
    out = invocation_of(context)
    index = out.open()
    shown = index.declared.collections.get(name) or index.config.collections[index.collection(name).name]
    out.print(f"Collection: {name}", f"  Path:     {shown.collection.root}", f"  Pattern:  {shown.collection.mask}")
    out.print(f"  Include:  {'yes (default)' if shown.is_default else 'no'}")
    if shown.collection.transcripts:
        out.print("  Holds:    transcripts")
    if shown.hook:
        out.print(f"  Update:   {index.masker.mask(shown.hook)}")
    if shown.contexts:
        out.print(f"  Contexts: {len(shown.contexts)}")


@collection.command()
def remove(context: Context, name: Name) -> None:
    """Drop a collection from the index. Its files stay."""
    out = invocation_of(context)
    index = out.open()
    count = index.read(Catalog.collection_summaries).get(name, (0,))[0]
    collections.remove(index, name)
    out.print(f"✓ Removed collection '{name}'", f"  Deleted {count} documents")


@collection.command()
def rename(
    context: Context,
    old: Annotated[str, Argument(metavar="<old-name>")],
    new: Annotated[str, Argument(metavar="<new-name>")],
) -> None:
    """Rename a collection."""
    out = invocation_of(context)
    collections.rename(out.open(), old, new)
    out.print(f"✓ Renamed collection '{old}' to '{new}'", f"  Virtual paths updated: qmd://{old}/ → qmd://{new}/")


@collection.command("include", help="Search a collection by default.")
@collection.command("exclude", help="Search a collection only when -c names it.")
def include(context: Context, name: Name) -> None:
    out = invocation_of(context)
    is_included = context.command.name == "include"
    collections.search_by_default(out.open(), name, is_included=is_included)
    out.print(f"✓ Collection '{name}' {'included in' if is_included else 'excluded from'} default queries")


@collection.command("update-cmd")
def update_command(
    context: Context, name: Name, words: Annotated[list[str] | None, Argument(metavar="[command]")] = None
) -> None:
    """Set the command that `update` runs first in the folder, or clear it."""
    out = invocation_of(context)
    command = " ".join(words or [])
    index = out.open()
    collections.set_hook(index, name, command)
    command = index.masker.mask(command)
    out.print(f"✓ Set update command for '{name}': {command}" if command else f"✓ Cleared update command for '{name}'")


@contexts.command("add")
def add_context(context: Context, words: Annotated[list[str], Argument(metavar='[path] "text"')]) -> None:
    """Describe a path: / for everything, qmd://collection/folder, or a folder on disk. [default: this one]"""
    out = invocation_of(context)
    if len(words) == 1:
        words = [".", *words]
    text = " ".join(words[1:])
    index = out.open()
    place = collections.add_context(index, words[0], text)
    done = "Set global context" if place == collections.EVERYWHERE else f"Added context for: {place}"
    out.print(f"✓ {done}", f"Context: {index.masker.mask(text)}")


@contexts.command("list")
def list_contexts(context: Context) -> None:
    """List the descriptions."""
    out = invocation_of(context)
    index = out.open()
    config = index.config
    groups = {"*": {"/": config.global_context} if config.global_context else {}}
    groups |= {name: each.contexts for name, each in config.collections.items()}
    if not any(groups.values()):
        out.print("No contexts configured. Use 'qmd context add' to add one.")
        return
    out.print("\nConfigured Contexts\n")
    for name, described in groups.items():
        if described:
            out.print(
                name,
                *(f"  {prefix or '/ (root)'}\n    {index.masker.mask(text)}" for prefix, text in described.items()),
            )


@contexts.command("rm")
@contexts.command("remove", hidden=True)
def remove_context(context: Context, where: Annotated[str, Argument(metavar="<path>")]) -> None:
    """Remove a description."""
    out = invocation_of(context)
    place = collections.remove_context(out.open(), where)
    out.print("✓ Removed global context" if place == collections.EVERYWHERE else f"✓ Removed context for: {place}")
