"""The benchmark's rows and their targets, in groups that can each run alone."""

import json
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice, tee
from pathlib import Path

from benchmarks import corpora, interleaving, table
from benchmarks.bench import MANY_FILES, YEAR, Bench
from benchmarks.cpu import has_vnni
from benchmarks.mcp_session import server_after_a_search
from benchmarks.peaks import peak_megabytes
from benchmarks.programs import Program, in_child, pss_megabytes
from indexer.models.local.manifest import read_manifest

_MOST_FIRST_UPDATES = 3
_NEW_ENTRIES = 100
_TEN_YEARS_ENTRIES = 75_000
_QUESTIONS_FOR_RECALL = 50
_SECONDS_FOR_A_JOB_TO_START = 5


def update(bench: Bench) -> None:
    folder = bench.many_files()
    peaks = []

    def our_first_update() -> float:
        run = bench.first_update(folder)
        peaks.append(run.peak_megabytes)
        return run.seconds

    table.compare(
        "first update, 10,000 files / the peer's",
        our_first_update,
        lambda: bench.peer.first_update(folder).seconds,
        min(bench.repeats, _MOST_FIRST_UPDATES),
        limit=0.5,
        aim=0.3,
    )
    table.megabytes("  its peak memory, with the workers'", max(peaks))
    table.megabytes("  its peak memory for a year", bench.first_update(bench.scratch / YEAR).peak_megabytes)
    table.compare(
        "update, 10,000 files, nothing changed / the peer's",
        lambda: bench.ours.on(MANY_FILES, "update").seconds,
        lambda: bench.peer.on(MANY_FILES, "update").seconds,
        bench.repeats_if_slow,
        limit=0.2,
    )


def embed(bench: Bench) -> None:
    # The native run comes last, since the other groups search its vectors.
    if bench.without_vnni:
        _first_embed(bench, "first embed, a year, VNNI hidden from both / float32", bench.without_vnni)
    _first_embed(bench, "first embed, a year / float32", {})
    table.remark("float32 is sentence-transformers, timed on every eighth batch and without its loading")


def _first_embed(bench: Bench, label: str, variables: dict[str, str]) -> None:
    bench.first_update(bench.scratch / YEAR)
    manifest = read_manifest(Path(bench.models.embedder.location))
    assert manifest
    float32 = Program([sys.executable, "-m", "benchmarks.float32"], bench.ours.home, variables)
    batches = interleaving.steps_of(float32.start(manifest["weights"], bench.ours.paths(YEAR).catalog))
    program = bench.ours_cold.with_variables(**variables)
    ours, float32_seconds = interleaving.interleave(program, ["--index", YEAR, "embed"], batches)
    limit = 0.15 if has_vnni() and not variables else 0.24
    table.compare(label, lambda: ours.seconds, lambda: float32_seconds, 1, limit, aim=0.1)
    table.megabytes("  the peak memory of its largest process", ours.peak_megabytes)


def search(bench: Bench) -> None:
    bench.embed_the_year()
    bench.index_for_both(bench.many_files())
    _keyword_searches(bench, "nothing resident", limit=0.8)
    hybrid = bench.search(bench.ours, YEAR, "query", "--no-rerank")
    hybrid()  # starts the resident process
    _keyword_searches(bench, "resident", limit=0.5)

    for_masked, for_revealed = tee(islice(bench.questions, bench.repeats))
    table.compare(
        "search, a year, resident / itself with --reveal",
        lambda: bench.ours.on(YEAR, "search", next(for_masked), "-n", 5).seconds,
        lambda: bench.ours.on(YEAR, "search", next(for_revealed), "-n", 5, "--reveal").seconds,
        bench.repeats,
        limit=1.2,
    )
    _against_the_peers_search(bench, "query --no-rerank, a year, resident", hybrid, bench.repeats, limit=0.6)

    def after_an_append(program: Program, *commands: str) -> float:
        bench.append_line()
        return sum(program.on(YEAR, command).seconds for command in commands)

    table.compare(
        "append a line, update && embed, resident / the peer's update",
        lambda: after_an_append(bench.ours, "update", "embed"),
        lambda: after_an_append(bench.peer, "update"),
        bench.repeats,
        limit=1,
    )


def _keyword_searches(bench: Bench, state: str, limit: float) -> None:
    for index, corpus in ((YEAR, "a year"), (MANY_FILES, "10,000 files")):
        ours = bench.search(bench.ours, index, "search")
        peer = bench.search(bench.peer, index, "search")
        table.compare(f"search, {corpus}, {state} / the peer's", ours, peer, bench.repeats, limit)


def _against_the_peers_search(bench: Bench, label: str, ours: table.Timed, repeats: int, **targets: float) -> None:
    table.compare(f"{label} / the peer's search", ours, bench.search(bench.peer, YEAR, "search"), repeats, **targets)


def memory_search(bench: Bench) -> None:
    bench.embed_the_year()
    _cold(bench, bench.ours, "memory_search, nothing resident", limit=3.5, aim=2)
    _resident(bench, bench.ours, "memory_search, a year, resident", limit=0.6, aim=0.4)

    # Both sides get the same questions, since some need five times as much reranking as others.
    for_changed, for_unchanged = tee(islice(bench.questions, bench.repeats))

    def after_a_change() -> float:
        bench.append_line()
        return bench.ours.on(YEAR, "memory_search", next(for_changed)).seconds

    def with_no_change() -> float:
        bench.memory_search(bench.ours)  # pays for any work that the change left behind
        return bench.ours.on(YEAR, "memory_search", next(for_unchanged)).seconds

    label = "first memory_search after a line is appended / with no change"
    table.compare(label, after_a_change, with_no_change, bench.repeats, limit=1.5, aim=1.2)
    _resident(bench, bench.ours, "memory_search, two wordings, resident", wordings=2, limit=1)
    table.remark("each wording is the text of another question")
    if bench.without_vnni:
        bench.start_afresh()
        ours = bench.ours.with_variables(**bench.without_vnni)
        _cold(bench, ours, "memory_search, nothing resident, VNNI hidden")
        _resident(bench, ours, "memory_search, a year, resident, VNNI hidden")


def _cold(bench: Bench, ours: Program, label: str, **targets: float) -> None:
    def search_and_stop() -> float:
        seconds = bench.memory_search(ours)
        ours.stop_resident()
        return seconds

    _against_the_peers_search(bench, label, search_and_stop, bench.repeats_if_slow, **targets)


def _resident(bench: Bench, ours: Program, label: str, *, wordings: int = 0, **targets: float) -> None:
    bench.memory_search(ours)  # starts the resident process
    _against_the_peers_search(bench, label, partial(bench.memory_search, ours, wordings), bench.repeats, **targets)


def background(bench: Bench) -> None:
    """The job embeds another index, so that the timed searches find all their vectors."""
    bench.embed_the_year()
    questions = list(islice(bench.questions, bench.repeats))
    unembedded = bench.index_with_front_matter()
    bench.memory_search(bench.ours)  # starts the resident process
    alone = iter([bench.ours.on(YEAR, "memory_search", question).seconds for question in questions])
    bench.ours.stop_resident()  # which may have cached those questions
    bench.memory_search(bench.ours)
    bench.ours.start("--index", unembedded, "vsearch", questions[0]).communicate()  # which warns, and starts the job
    time.sleep(_SECONDS_FOR_A_JOB_TO_START)
    beside_the_job = (bench.ours.on(YEAR, "memory_search", question).seconds for question in questions)
    label = "memory_search, a year, while vectors are made / with no job"
    table.compare(label, lambda: next(beside_the_job), lambda: next(alone), bench.repeats)
    status = json.loads(bench.ours.on(unembedded, "status", "--json").output)
    table.remark(f"by then the job had made {status['vectors']:,} vectors, with {status['needsEmbedding']:,} to go")


def where(bench: Bench) -> None:
    index = bench.index_with_front_matter()
    bench.ours.run("daemon", "start")
    for program, state in ((bench.ours_cold, "nothing resident"), (bench.ours, "resident")):
        filtered = bench.search(program, index, "search", "--where", "status=published")
        label = f"search --where, half of 10,000 files, {state} / without"
        table.compare(label, filtered, bench.search(program, index, "search"), bench.repeats)


def footprint(bench: Bench) -> None:
    bench.embed_the_year()
    for _ in range(bench.repeats):
        bench.memory_search(bench.ours)
    for _ in range(_NEW_ENTRIES):
        bench.append_line()
    bench.ours.on(YEAR, "update")
    bench.ours.on(YEAR, "embed")
    bench.memory_search(bench.ours)
    table.megabytes("the resident process, PSS", pss_megabytes(bench.ours.resident_pid()), limit=450, aim=350)
    table.remark(f"on a year, after {bench.repeats + 1} memory_searches and an embed of {_NEW_ENTRIES} new entries")
    with server_after_a_search(bench.ours, YEAR, next(bench.questions)) as server:
        table.megabytes("a qmd mcp server after a memory_search, PSS", pss_megabytes(server), limit=120)


def ten_years(bench: Bench) -> None:
    _larger_against_a_year(bench, _TEN_YEARS_ENTRIES, limit=3)
    bench.memory_search(bench.ours)
    table.megabytes("  peak memory of the resident process, both models", peak_megabytes(bench.ours.resident_pid()))


def million(bench: Bench) -> None:
    index = _larger_against_a_year(bench, bench.largest, limit=4)
    _recall_against_a_year(bench, index)
    table.megabytes("  peak memory of the resident process", peak_megabytes(bench.ours.resident_pid()), limit=1500)
    questions = list(islice(bench.questions, _QUESTIONS_FOR_RECALL))
    recall = in_child(corpora.index_recall, bench.ours.paths(index), bench.models, questions)
    table.share(f"  share of exact search's top 20, for {len(questions)} questions", recall, least=0.95)


def _recall_against_a_year(bench: Bench, larger: str) -> None:
    def compare(
        label: str, commands: Sequence[tuple[str, ...]], before: Callable[[str], None] = _nothing, **targets: float
    ) -> None:
        def timer(index: str) -> table.Timed:
            remaining = iter(commands)

            def timed() -> float:
                before(index)
                return bench.ours.on(index, *next(remaining)).seconds

            timed()  # which may load the reranker
            return timed

        label = f"{label} / on a year"
        table.compare(label, timer(larger), timer(YEAR), len(commands) - 1, **targets)

    size = f"{bench.largest:,} entries"
    searches = [("memory_search", question) for question in islice(bench.questions, bench.repeats + 1)]
    compare(f"memory_search, {size}, resident", searches, limit=3, aim=2)
    compare("  the first after a line is appended", searches, bench.append_line)
    days = sorted(log.stem for log in (bench.scratch / YEAR).rglob("????-??-??.md"))
    outlines = [("memory_search", days[number * len(days) // len(searches)]) for number in range(len(searches))]
    compare(f"a day's outline, {size}, resident", outlines, limit=3, aim=1.5)
    with bench.open_tasks(YEAR), bench.open_tasks(larger):
        compare(f"memory todo, {size}", [("memory", "todo")] * (bench.repeats_if_slow + 1), limit=3, aim=1.5)


def _nothing(_: str) -> None:
    pass


def _larger_against_a_year(bench: Bench, entries: int, limit: float) -> str:
    """Returns the name of the larger index."""
    bench.embed_the_year()
    index = bench.index_with_synthetic_vectors(entries)
    on_a_year = bench.search(bench.ours, YEAR, "query", "--no-rerank")
    on_the_larger = bench.search(bench.ours, index, "query", "--no-rerank")
    on_a_year()  # starts the resident process
    table.seconds(f"first query --no-rerank, {entries:,} entries, resident", on_the_larger())
    label = f"query --no-rerank, {entries:,} entries, resident / on a year"
    table.compare(label, on_the_larger, on_a_year, bench.repeats, limit)
    table.remark("those entries are varied copies of the year's, and their vectors are perturbed real ones")
    return index


GROUPS: dict[str, Callable[[Bench], None]] = {
    group.__name__: group
    for group in (update, embed, search, memory_search, background, where, footprint, ten_years, million)
}
