"""The output formats of `multi-get`."""

from typing import Any, NamedTuple

from indexer.support.strings import fence_for
from qmd.cli.invocation import Invocation
from qmd.cli.output.escaping import csv_row, quoted, xml_text
from qmd.operations.get_document import DocumentText


class Shown(NamedTuple):
    file: str
    docid: str | None
    document: DocumentText
    body: str


def size_label(size: float) -> str:
    for unit in ("B", "KB", "MB"):
        if size < 1024:
            return f"{size:.{0 if unit == 'B' else 1}f} {unit}"
        size /= 1024
    return f"{size:.1f} GB"


def print_documents(out: Invocation, documents: list[Shown], format_name: str) -> None:
    if format_name == "json":
        out.print_json([_fields(each) for each in documents])
    elif format_name == "xml":
        out.print('<?xml version="1.0" encoding="UTF-8"?>', "<documents>", *map(_xml, documents), "</documents>")
    elif format_name == "csv":
        out.print("docid,file,title,context,skipped,body", *map(_csv, documents))
    elif documents:
        out.print(*map({"files": _files, "md": _markdown, "cli": _terminal}[format_name], documents))


def _fields(shown: Shown) -> dict[str, Any]:
    document = shown.document
    content = {"skipped": True, "reason": document.skipped} if document.skipped else {"body": shown.body}
    fields = {"file": shown.file, "docid": shown.docid, "title": document.title, "context": document.context, **content}
    return {key: value for key, value in fields.items() if value is not None}


def _xml(shown: Shown) -> str:
    fields = {key: "true" if value is True else value for key, value in _fields(shown).items() if key != "docid"}
    children = [f"    <{key}>{xml_text(value)}</{key}>" for key, value in fields.items()]
    return "\n".join(
        [f'  <document docid="{shown.docid}">' if shown.docid else "  <document>", *children, "  </document>"]
    )


def _csv(shown: Shown) -> str:
    document = shown.document
    skipped = str(bool(document.skipped)).lower()
    return csv_row(shown.docid, shown.file, document.title, document.context, skipped, document.skipped or shown.body)


def _files(shown: Shown) -> str:
    context = shown.document.context
    skipped = shown.document.skipped
    return ",".join(filter(None, [shown.docid, shown.file, context and quoted(context), skipped and "[SKIPPED]"]))


def _markdown(shown: Shown) -> str:
    document = shown.document
    fence = fence_for(shown.body)
    parts = [
        f"## {shown.file}",
        shown.docid and f"**docid:** `{shown.docid}`",
        not document.skipped and f"**Title:** {document.title}",
        document.context and f"**Context:** {document.context}",
        f"> {document.skipped}" if document.skipped else f"{fence}\n{shown.body}\n{fence}",
    ]
    return "\n\n".join(part for part in parts if part) + "\n"


def _terminal(shown: Shown) -> str:
    document = shown.document
    rule = "=" * 60
    heading = f"\n{rule}\nFile: {'  '.join(filter(None, [shown.file, shown.docid]))}\n{rule}\n\n"
    if document.skipped:
        return f"{heading}[SKIPPED: {document.skipped}]"
    return heading + (f"Folder Context: {document.context}\n---\n\n" if document.context else "") + shown.body
