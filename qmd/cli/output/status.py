"""The text of `qmd status`."""

from datetime import datetime
from typing import Any

from indexer.monitor import code_of
from qmd.cli.output.documents import size_label
from qmd.index.opened import NO_COLLECTIONS, Index
from qmd.mcp_server.background import running_pid
from qmd.operations import inventory


def age(moment: str | None, index: Index) -> str:
    if not moment:
        return "never"
    seconds = max(int((index.environment.now() - datetime.fromisoformat(moment)).total_seconds()), 0)
    units = ((86_400, "d"), (3600, "h"), (60, "m"))
    length, unit = next(((length, unit) for length, unit in units if seconds >= length), (1, "s"))
    return f"{seconds // length}{unit} ago"


def status_lines(index: Index, status: dict[str, Any]) -> list[str]:
    collections = status["collections"]
    lines = ["QMD Status", "", f"Index: {status['index']}", f"Size:  {size_label(status['bytes'])}"]
    pid = running_pid(index)
    if pid:
        lines.append(f"MCP:   running (PID {pid})")
    lines += ["", "Documents"]
    lines.append(f"  Total:    {status['totalDocuments']} files indexed")
    lines.append(f"  Entries:  {status['totalEntries']}")
    lines.append(f"  Vectors:  {status['vectors']} embedded")
    if status["needsEmbedding"]:
        lines.append(f"  Pending:  {status['needsEmbedding']} need embedding (run 'qmd embed')")
    updated = max((row["lastUpdated"] or "" for row in collections), default="")
    if updated:
        lines.append(f"  Updated:  {age(updated, index)}")
    lines += [f"  Behind:   {warning}" for warning in status["warnings"] if code_of(warning) == "index_behind"]
    lines += ["", "Collections" if collections else NO_COLLECTIONS]
    for row in collections:
        lines.append(f"  {row['name']} (qmd://{row['name']}/)")
        lines += [
            f"    Pattern:  {row['pattern']}",
            f"    Files:    {row['documents']} (updated {age(row['lastUpdated'], index)})",
        ]
        contexts = index.config.collections[row["name"]].contexts
        if contexts:
            lines += [
                f"    Contexts: {len(contexts)}",
                *(f"      /{key.lstrip('/')}: {index.masker.mask(text)[:60]}" for key, text in contexts.items()),
            ]
        lines += inventory.as_lines(row)
    lines += ["", "Models"]
    for label, role in (("Embedding:", "embed"), ("Reranking:", "rerank")):
        model = status["models"][role]
        lines.append(f"  {label:12} {model['source']} ({model['runtime'] or 'not fetched yet: run `qmd pull`'})")
    return lines
