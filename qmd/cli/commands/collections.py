"""`collection` and `context`."""

from typing import Annotated

from typer import Argument, Context, Option

from indexer.errors import QmdError
from indexer.sources.globs import DEFAULT_MASK
from indexer.store.catalog import Catalog
from qmd.cli import options as shared
from qmd.cli.output.status import age
from qmd.cli.plain.update import remind_to_embed, report
from qmd.cli.typer_bridge import invocation_of, new_app
from qmd.config import editing
from qmd.config.editing import collection_in, edited
from qmd.config.loading import check_name
from qmd.index.opened import NO_COLLECTIONS, Index
from qmd.index.places import places_on_disk
from qmd.operations import maintenance
from qmd.operations.get_document import split_uri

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
) -> None:
    """Add a folder and index it."""
    out = invocation_of(context)
    index = out.open()
    folder = index.environment.path(path)
    name = name or folder.name or "root"
    editing.add_collection(index.location, index.environment, folder, name, mask)
    out.print(f"Creating collection '{name}'...")
    index.reload()
    tallies = [tally for tally in index.update([name]) or [] if tally.collection.name == name]
    for tally in tallies:
        report(out, index, tally)
    remind_to_embed(out, index, tallies)
    out.print(f"✓ Collection '{name}' created successfully")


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
        out.print(
            f"{row['name']} (qmd://{row['name']}/){'' if row['includeByDefault'] else ' [excluded]'}",
            f"  Pattern:  {row['pattern']}",
            *([f"  Ignore:   {', '.join(ignore)}"] if ignore else []),
            f"  Files:    {row['documents']}",
            f"  Updated:  {age(row['lastUpdated'], index)}\n",
        )


@collection.command()
def show(context: Context, name: Name) -> None:
    """Show a collection's settings."""
    out = invocation_of(context)
    index = out.open()
    shown = index.declared.collections.get(name) or index.config.collections[index.collection(name).name]
    out.print(f"Collection: {name}", f"  Path:     {shown.collection.root}", f"  Pattern:  {shown.collection.mask}")
    out.print(f"  Include:  {'yes (default)' if shown.is_default else 'no'}")
    if shown.hook:
        out.print(f"  Update:   {shown.hook}")
    if shown.contexts:
        out.print(f"  Contexts: {len(shown.contexts)}")


@collection.command()
def remove(context: Context, name: Name) -> None:
    """Drop a collection from the index. Its files stay."""
    out = invocation_of(context)
    index = out.open()
    count = index.read(Catalog.collection_summaries).get(name, (0,))[0]
    editing.remove_collection(index.location, index.environment, name)
    index.update([])
    out.print(f"✓ Removed collection '{name}'", f"  Deleted {count} documents")


@collection.command()
def rename(
    context: Context,
    old: Annotated[str, Argument(metavar="<old-name>")],
    new: Annotated[str, Argument(metavar="<new-name>")],
) -> None:
    """Rename a collection."""
    out = invocation_of(context)
    index = out.open()
    check_name(new)
    with edited(index.location, index.environment) as data:
        collection_in(data, old)
        if new in data["collections"]:
            raise QmdError(f"Collection name already exists: {new}; choose another")
        data["collections"][new] = data["collections"].pop(old)
    index.update([new])
    out.print(f"✓ Renamed collection '{old}' to '{new}'", f"  Virtual paths updated: qmd://{old}/ → qmd://{new}/")


def _set_field(index: Index, name: str, field: str, value: object) -> None:
    with edited(index.location, index.environment) as data:
        fields = collection_in(data, name)
        if value is None:
            fields.pop(field, None)
        else:
            fields[field] = value


@collection.command("include", help="Search a collection by default.")
@collection.command("exclude", help="Search a collection only when -c names it.")
def include(context: Context, name: Name) -> None:
    out, is_included = invocation_of(context), context.command.name == "include"
    _set_field(out.open(), name, "includeByDefault", None if is_included else False)
    out.print(f"✓ Collection '{name}' {'included in' if is_included else 'excluded from'} default queries")


@collection.command("update-cmd")
def update_command(
    context: Context, name: Name, words: Annotated[list[str] | None, Argument(metavar="[command]")] = None
) -> None:
    """Set the command that `update` runs first in the folder, or clear it."""
    out, command = invocation_of(context), " ".join(words or [])
    _set_field(out.open(), name, "update", command or None)
    out.print(f"✓ Set update command for '{name}': {command}" if command else f"✓ Cleared update command for '{name}'")


def _context_place(index: Index, where: str) -> tuple[str, str]:
    if where.startswith(("qmd:", "//")):
        name, prefix = split_uri(where)
        return index.collection(name).name, prefix
    for place in places_on_disk(index, index.environment.path(where)):
        return place.collection.name, "" if place.path == "." else place.path
    raise QmdError(f"Path is not in any indexed collection: {where}; `qmd status` lists them")


@contexts.command("add")
def add_context(context: Context, words: Annotated[list[str], Argument(metavar='[path] "text"')]) -> None:
    """Describe a path: / for everything, qmd://collection/folder, or a folder on disk. [default: this one]"""
    out = invocation_of(context)
    index = out.open()
    where, text = (".", words[0]) if len(words) == 1 else (words[0], " ".join(words[1:]))
    with edited(index.location, index.environment) as data:
        if where == "/":
            data["global_context"], done = text, "Set global context"
        else:
            name, prefix = _context_place(index, where)
            fields = collection_in(data, name)
            fields["context"] = fields.get("context") or {}
            key = next((key for key in fields["context"] if str(key).strip("/") == prefix.strip("/")), prefix)
            fields["context"][key], done = text, f"Added context for: qmd://{name}/{prefix}"
    out.print(f"✓ {done}", f"Context: {text}")


@contexts.command("list")
def list_contexts(context: Context) -> None:
    """List the descriptions."""
    out = invocation_of(context)
    config = out.open().config
    groups = {"*": {"/": config.global_context} if config.global_context else {}}
    groups |= {name: each.contexts for name, each in config.collections.items()}
    out.print(
        "\nConfigured Contexts\n"
        if any(groups.values())
        else "No contexts configured. Use 'qmd context add' to add one."
    )
    for name, described in groups.items():
        if described:
            out.print(name, *(f"  {prefix or '/ (root)'}\n    {text}" for prefix, text in described.items()))


@contexts.command("rm")
@contexts.command("remove", hidden=True)
def remove_context(context: Context, where: Annotated[str, Argument(metavar="<path>")]) -> None:
    """Remove a description."""
    out = invocation_of(context)
    index = out.open()
    with edited(index.location, index.environment) as data:
        if where == "/":
            data.pop("global_context", None)
            done = "Removed global context"
        else:
            name, prefix = _context_place(index, where)
            described = collection_in(data, name).get("context") or {}
            keys = [key for key in described if str(key).strip("/") == prefix.strip("/")]
            if not keys:
                raise QmdError(f"No context found for: qmd://{name}/{prefix}; `qmd context list` shows them")
            for key in keys:
                del described[key]
            done = f"Removed context for: qmd://{name}/{prefix}"
    out.print(f"✓ {done}")
