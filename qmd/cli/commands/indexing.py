"""Upkeep of the index and the models: `embed`, `pull`, `cleanup`, `status`, `doctor`, `init` and `trust`."""

import os
import time
from collections.abc import Iterable
from itertools import chain
from typing import Annotated, Any

from typer import Argument, Context, Option

from indexer.errors import QmdError
from indexer.models.model import Model
from qmd.cli import options as shared
from qmd.cli.output.status import status_lines
from qmd.cli.typer_bridge import invocation_of, new_app
from qmd.config import editing, trust
from qmd.config.layouts import LAYOUTS, create_layout
from qmd.config.location import is_redirected, start_folder
from qmd.operations import maintenance

app = new_app()

_SECONDS_FOR_THE_LAST_BATCH = 10


def _server_problems(models: Iterable[Model[Any]]) -> list[str]:
    return list(filter(None, (model.damage() for model in models if model.spec.server)))


def _require_servers(models: Iterable[Model[Any]]) -> None:
    problems = _server_problems(models)
    if problems:
        raise QmdError("; ".join(problems))


@app.command()
def embed(
    context: Context,
    force: Annotated[bool, Option("-f", "--force", help="Embed everything again.")] = False,
    collections: shared.Collections = None,
    timeout: Annotated[float, Option("--timeout", min=0, help="Stop after this many minutes; 0 for never.")] = 0,
) -> None:
    """Embed the entries that lack a vector. The first run fetches the models; a stopped run resumes."""
    out = invocation_of(context)
    index = out.open(progress="Embedding")
    if timeout and index.models.session:
        index.models.session.embed_until = time.monotonic() + timeout * 60 + _SECONDS_FOR_THE_LAST_BATCH
    if force and collections:  # the new vectors must suit those of the other collections
        _require_servers([index.models.embedder])
    counts = maintenance.embed(index, collections or (), force=force, seconds=timeout * 60)
    if counts.pending:
        index.warn(f"{counts.pending} entries still lack a vector; run `qmd embed` again", "vectors_missing")
    if any(counts):
        out.print(f"✓ Done! Embedded {counts.embedded} entr{'y' if counts.embedded == 1 else 'ies'}.")
    else:
        out.print("✓ All content hashes already have embeddings.")


@app.command()
def pull(
    context: Context, refresh: Annotated[bool, Option("--refresh", help="Fetch and export them again.")] = False
) -> None:
    """Fetch the models and prepare them. After this, nothing but a model server needs the network."""
    out = invocation_of(context)
    index = out.open()
    maintenance.pull(index, refresh=refresh)
    _require_servers(index.models.both)
    out.print(*(f"✓ {model.spec.source} -> {model.location}" for model in index.models.both))


@app.command()
def cleanup(
    context: Context, dry_run: Annotated[bool, Option("--dry-run", help="Only say what would be done.")] = False
) -> None:
    """Erase removed notes and unused vectors from the index files, and compact them."""
    out = invocation_of(context)
    orphans = maintenance.cleanup(out.open(), dry_run=dry_run)
    if dry_run:
        out.print("Dry run — no changes made.", "")
    if not orphans:
        out.print("No orphaned embeddings to remove")
    elif dry_run:
        out.print(f"Would remove {orphans} orphaned embeddings")
    else:
        out.print(f"✓ Removed {orphans} orphaned embeddings")
    out.print("Would compact FTS and vacuum the database" if dry_run else "✓ FTS compacted, database vacuumed")


@app.command()
def status(context: Context, json: shared.Json = False) -> None:
    """Show what is indexed, skipped and pending, and the models."""
    out = invocation_of(context)
    index = out.open()
    for problem in _server_problems(index.models.both):
        index.warn(problem, "model_unavailable")
    report = maintenance.status(index)
    if json:
        out.print_json(report)
    else:
        out.print(*status_lines(index, report))


@app.command()
def doctor(context: Context) -> int:
    """Check the config, the index and the models, run each client's hooks and server, and say what to mend."""
    from qmd.operations.doctor import examine
    from qmd.setup.checks import examine_clients

    out = invocation_of(context)
    is_broken = False
    out.print("QMD Doctor", "")
    for finding in chain(examine(out.open), examine_clients(out.environment)):
        out.print(f"{finding.mark} {finding.subject}: {finding.detail}")
        is_broken |= finding.is_damage
    return int(is_broken)


@app.command()
def init(
    context: Context,
    layout: Annotated[
        str | None, Option("--layout", help=f"Also create the files of one of: {', '.join(LAYOUTS)}.")
    ] = None,
) -> None:
    """Set up an index for this folder, in .qmd/. With --layout, a collection keeps its index. Overwrites nothing."""
    out = invocation_of(context)
    folder = start_folder(out.environment)
    editing.refuse_home(out.environment, folder)
    if layout:
        for path in create_layout(folder, layout):
            out.print(f"created {path}")
        index = out.open()
        roots = [os.path.realpath(each.root) for each in index.collections.values()]
        if not index.location.project and os.path.realpath(folder) in roots:
            index.update()
            out.print(f"ready to go; this folder is a collection of {index.location.config}, so it gets no .qmd/")
            return
    editing.init_project(out.environment, folder, share_config=True)
    if is_redirected(out.environment, out.index_name):
        out.notice("QMD_CONFIG_DIR, INDEX_PATH or --index is set, and outranks this folder's .qmd/ while it is")
    out.environment = out.environment._replace(
        directory=folder, variables={**out.environment.variables, "QMD_CONFIG_DIR": "", "INDEX_PATH": ""}
    )
    out.index_name = None
    out.open().update()
    out.print("ready to go with new local index")


@app.command("trust")
def manage_trust(context: Context, action: Annotated[str, Argument(metavar="[list|revoke]")] = "") -> None:
    """Approve the hooks, outside paths, links, models and servers of this project's .qmd/index.yml."""
    out = invocation_of(context)
    index = out.open()
    index.warnings.clear()
    location = index.location
    asked = trust.requests(index.location, index.declared)
    if action == "list":
        approved = [
            f"{path} (trusted {record.get('trustedAt')})" for path, record in trust.approvals(index.environment).items()
        ]
        out.print(*(approved or ["No trusted project configs."]))
    elif action not in ("", "revoke"):
        raise QmdError("Usage: qmd trust [list|revoke]")
    elif action == "revoke":
        was_trusted = trust.revoke(location, index.environment)
        out.print(f"✓ Revoked trust for {location.config}" if was_trusted else f"{location.config} was not trusted.")
    elif not asked:
        reason = (
            "asks for nothing that needs approval" if location.project else "is your own config — it is never gated"
        )
        out.print(f"{location.config} {reason}. Nothing to trust.")
    else:
        trust.approve(location, index.declared, index.environment)
        out.print(*(f"  {index.masker.mask(each)}" for each in asked))
        out.print(f"✓ Trusted {location.config}", "Changing any of these will ask again.")
