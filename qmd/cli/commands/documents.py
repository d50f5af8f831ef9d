"""`get`, `multi-get` and `ls`."""

from datetime import datetime, timedelta
from typing import Annotated

from typer import Argument, Context, Option

from indexer.sources.globs import is_glob
from indexer.store.catalog import Catalog, Document
from qmd.cli import options as shared
from qmd.cli.output.documents import Shown, print_documents, size_label
from qmd.cli.output.escaping import disk_path
from qmd.cli.typer_bridge import invocation_of, new_app
from qmd.index.opened import NO_COLLECTIONS, Index
from qmd.index.places import Place
from qmd.index.references import required_places
from qmd.operations import get_document

app = new_app()

_RECENT = timedelta(days=180)
"""As `ls -l` does, show the time of a recent file and the year of an older one."""


@app.command()
def get(
    context: Context,
    reference: Annotated[str, Argument(metavar="<file>[:from[:count]]", help="A path, a qmd:// URI or a #docid.")],
    from_line: shared.FromLine = None,
    lines: shared.MaxLines = None,
    line_numbers: shared.LineNumbers = True,
    full_path: shared.FullPath = False,
    reveal: shared.Reveal = False,
) -> None:
    """Print the indexed copy of a document."""
    out = invocation_of(context)
    reference, named_index = get_document.split_index_suffix(reference)
    out.index_name = named_index or out.index_name
    index = out.open(reveal=reveal)
    document = get_document.get(index, reference, from_line, lines)
    out.print(
        (full_path and disk_path(index, document.collection, document.path)) or f"{document.uri}  {document.docid}"
    )
    if document.context:
        out.print(f"Folder Context: {document.context}")
    out.print("---", "", document.with_numbers() if line_numbers else document.text)


@app.command("multi-get")
@shared.with_formats
def multi_get(
    context: Context,
    pattern: Annotated[str, Argument(metavar="<pattern>", help="A glob, or a comma list of paths and docids.")],
    lines: shared.MaxLines = None,
    max_bytes: Annotated[int, Option("--max-bytes", help="Skip larger files.")] = get_document.DEFAULT_MAX_BYTES,
    line_numbers: shared.LineNumbers = True,
    full_path: shared.FullPath = False,
    reveal: shared.Reveal = False,
    *,
    format_name: str = "cli",
) -> None:
    """Print several documents."""
    out = invocation_of(context)
    index = out.open(reveal=reveal)
    shown = []
    for document in get_document.multi_get(index, pattern, lines, max_bytes):
        body = document.body(line_numbers=line_numbers)
        on_disk = full_path and disk_path(index, document.collection, document.path)
        if on_disk:
            shown.append(Shown(on_disk, None, document, body))
        else:
            name = document.path if is_glob(pattern) else document.uri
            shown.append(Shown(name, document.docid, document, body))
    print_documents(out, shown, format_name)


@app.command("ls")
def list_files(context: Context, where: Annotated[str | None, Argument(metavar="[collection[/path]]")] = None) -> None:
    """List the collections, or the files of one."""
    out = invocation_of(context)
    index = out.open()
    if not where:
        counts = index.read(Catalog.collection_summaries)
        rows = [f"  qmd://{name}/  ({counts.get(name, (0,))[0]} files)" for name in index.collections]
        if rows:
            out.print("Collections:", "", *rows)
        else:
            out.print(NO_COLLECTIONS)
        return
    places = required_places(index, where)
    listed = index.read(lambda catalog: _documents_under(index, catalog, places))
    if not listed:
        name = places[0].collection.name
        prefix = places[0].path
        out.print(f"No files found under qmd://{name}/{prefix}" if prefix else f"No files in collection: {name}")
    now = index.environment.now()
    width = max((len(size_label(each.size)) for each in listed), default=0)
    for document in listed:
        modified = datetime.fromisoformat(document.modified_at).astimezone(index.environment.zone)
        detail = f"{modified:%H:%M}" if now - modified < _RECENT else f" {modified.year}"
        uri = document.uri
        out.print(f"{size_label(document.size):>{width}}  {modified:%b} {modified.day:2} {detail}  {uri}")


def _documents_under(index: Index, catalog: Catalog, places: list[Place]) -> list[Document]:
    """The documents of the first place that has any."""
    for collection, prefix in places:
        listed = [each for each in catalog.documents(collection.name) if each.path.startswith(prefix)]
        if listed:
            return [each for each in listed if index.is_visible(each)]
    return []
