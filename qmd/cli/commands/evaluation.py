"""`eval` and `bench`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from indexer.errors import QmdError
from indexer.store.paths import IndexPaths
from qmd.cli import options as shared
from qmd.cli.typer_bridge import invocation_of, new_app
from qmd.config.environment import Environment
from qmd.config.layouts import CONVENTIONS
from qmd.config.location import nearest_project
from qmd.index.masked_entries import masked_entry
from qmd.index.opened import Index
from qmd.operations.search_files import search
from qmd.search_options import QueryOptions
from retrieval.query.question import read_query

app = new_app()


@app.command("eval")
def evaluate(
    context: Context,
    suite: Annotated[str, Argument(metavar="<suite>", help="A folder of workspaces, or one workspace.")],
    presets: Annotated[
        list[str] | None, Option("-p", "--preset", help="full, hybrid, vector, keyword, rank-fusion or blink.")
    ] = None,
    sweeps: Annotated[list[str] | None, Option("--set", help="FIELD=A,B: also try these values. Repeatable.")] = None,
    grid: Annotated[bool, Option("--grid", help="Try the --set values in every combination.")] = False,
    budget: shared.Budget = None,
    every: Annotated[int, Option("--every", min=1, help="Take every Nth question.")] = 1,
    replies_only: Annotated[
        bool, Option("--replies-only", help="Skip the measures over files, which need a second ranking.")
    ] = False,
    json: shared.Json = False,
    html: Annotated[str | None, Option("--html", help="Also write a report page to this file.")] = None,
    locomo: Annotated[
        str | None, Option("--from-locomo", help="Only create the suite, from LoCoMo's JSON file.")
    ] = None,
) -> None:
    """Compare recall settings on labelled questions.

    Example: qmd eval examples -p full -p keyword --set rerank_depth=8,32 --html report.html
    """
    from eval import reports, runner
    from eval.engines import Indexing
    from eval.locomo import convert
    from eval.suites import load_suite
    from eval.summary import summarise
    from eval.variants import make_variants

    out = invocation_of(context)
    index = out.open(progress="Evaluating")
    environment = index.environment
    settings = index.config.settings
    folder = environment.path(suite)
    if locomo:
        workspace_count, kept, left_out = convert(environment.path(locomo), folder)
        out.print(f"✓ Wrote {workspace_count} workspaces with {kept} questions; {left_out} were left out")
        return
    if budget is not None and budget < 1:
        raise QmdError("the budget must be at least 1")
    if html and not environment.path(html).parent.is_dir():
        raise QmdError(f"cannot write {html}: its folder does not exist")
    workspaces = load_suite(folder, environment.now().date(), every)
    variants = make_variants(presets or ["full"], sweeps or [], settings, index.models, grid=grid)
    tokens = budget or sum(settings.shares)
    indexing = Indexing(CONVENTIONS, environment.cache_folder / "eval", partial(_donors, index), masked_entry)
    answers = runner.run(workspaces, variants, tokens, indexing, index.monitor, with_files=not replies_only)
    summary = summarise(folder.name, tokens, answers, index.masker.mask_passage)
    if html:
        environment.path(html).write_text(
            reports.as_html(index.masker.mask_all(summary)), encoding="utf-8", errors="replace"
        )
    if json:
        out.print_json(index.masker.mask_all(summary))
    else:
        out.print(reports.as_tables(summary))


def _donors(index: Index, workspace: Path) -> list[IndexPaths]:
    """The index that a command run in the workspace would find there, and the one that this command opened."""
    project = nearest_project(Environment(workspace, {}))  # the caller's variables name its own workspace
    return [project.paths, index.paths] if project else [index.paths]


@app.command()
def bench(
    context: Context,
    file: Annotated[str, Argument(metavar="<fixture.json>")],
    collections: shared.Collections = None,
    json: shared.Json = False,
) -> None:
    """Run a tobi/qmd bench fixture against this index."""
    from eval.peer_bench import BACKENDS, as_table, load_fixture, run_fixture

    out = invocation_of(context)
    index = out.open()
    fixture = load_fixture(index.environment.path(file))
    now = index.environment.now()
    scope = collections or fixture.get("collection") or ()

    def find(backend: str, text: str, count: int) -> list[str]:
        options = QueryOptions(collections=scope, limit=count, min_score=0.0, rerank=backend == "full")
        return [hit.uri for hit in search(index, read_query(text, now.date()), BACKENDS[backend], options)]

    report = {"timestamp": now.isoformat(timespec="seconds"), "fixture": file, **run_fixture(fixture, find)}
    if json:
        out.print_json(report)
    else:
        out.print(as_table(report))
