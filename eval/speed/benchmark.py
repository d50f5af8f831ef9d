"""The speed benchmark: whole processes, ours and tobi/qmd's in turn, with another question each time."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import cycle
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from eval.speed import corpora
from eval.suites import QUESTIONS
from indexer.models.backends import Models
from indexer.models.reference import load_reference
from indexer.models.spec import Host
from indexer.notes.entry import embedded_text
from indexer.store.catalog import open_catalog
from indexer.store.paths import IndexPaths
from indexer.store.vectors import import_lancedb
from retrieval import dense

Timed = Callable[[], float]

_MODEL_FOLDER = Path.home() / ".cache/qmd/models"
_NEAREST = 20
_FLOAT32_SAMPLE = 4  # every fourth entry is timed, which saves minutes


class Program:
    """One command, with scratch folders of its own."""

    def __init__(self, command: list[str], home: Path, **variables: str) -> None:
        self._command = command
        self.home = home
        folders = {f"XDG_{name.upper()}_HOME": str(home / name) for name in ("config", "cache", "data")}
        self._environment = {**os.environ, **folders, **variables}
        self.output = ""
        self.peak_megabytes = 0.0

    def run(self, *argv: object, **variables: str) -> float:
        started = time.perf_counter()
        command = [*self._command, *map(str, argv)]
        environment = self._environment | variables
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as process:
            self.output = process.stdout.read() if process.stdout else ""
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        self.peak_megabytes = usage.ru_maxrss / 1024
        if status or "warning:" in self.output:
            sys.exit(f"{shlex.join(command)} failed, or was degraded: {self.output[-500:]}")
        return seconds

    def first_update(self, index: str, folder: Path) -> float:
        for path in self.home.glob(f"*/qmd/{index}.*"):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
        return self.run("--index", index, "collection", "add", folder, "--name", "notes")

    def paths(self, index: str) -> IndexPaths:
        return IndexPaths(self.home / f"cache/qmd/{index}.sqlite")


def compare(label: str, ours: Timed, beside: Timed, limit: float, repeats: int) -> None:
    times = [(ours(), beside()) for _ in range(repeats)]
    own, other = (median(column) for column in zip(*times, strict=True))
    verdict = "ok" if own / other <= limit else "OVER"
    print(f"{label:52} {own:8.3f} s {other:8.3f} s {own / other:6.2f}×  at most {limit:g}×  {verdict}", flush=True)


def _embed_in_float32(models: Models, paths: IndexPaths) -> float:
    weights = (models.host.manifest(models.embedder.spec) or {})["weights"]
    # Linux counts a parent's peak memory in its children's, so torch must stay out of this process.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_time_reference, weights, paths).result()


def _time_reference(weights: str, paths: IndexPaths) -> float:
    with open_catalog(paths.catalog) as catalog:
        texts = {
            each.key: embedded_text(each.entry)
            for document in catalog.documents()
            for each in catalog.entries_of(document.id)
        }
    model = load_reference("embed", weights, "cpu").model
    started = time.perf_counter()  # its import and loading are left out, while ours are counted
    model.encode(list(texts.values())[::_FLOAT32_SAMPLE])
    return (time.perf_counter() - started) * _FLOAT32_SAMPLE


def _share_of_exact_top(models: Models, paths: IndexPaths, questions: list[str]) -> float:
    """Our nearest rows, against LanceDB's. Both searches are exact, so this checks our arithmetic and no more."""
    table = import_lancedb().connect(paths.vectors).open_table(models.embedder.spec.id)
    snapshot = dense.snapshot(paths.vectors, models.embedder.spec.id)
    shares = []
    for vector in map(models.embedder.load().result().embed_query, questions):
        exact = table.search(vector).distance_type("cosine").limit(_NEAREST).to_arrow()["key"].to_pylist()
        _, cosines = snapshot.similarities(vector)
        ours = snapshot.keys[cosines.argsort()[-_NEAREST:]].tolist()
        shares.append(len(set(ours) & set(exact)) / _NEAREST)
    return fmean(shares)


def _resident_megabytes(ours: Program) -> float:
    ours.run("daemon", "status", "--json")
    pid = json.loads(ours.output)["pid"]
    tokenizers = [child for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()]
    statuses = (Path(f"/proc/{each}/status").read_text() for each in (pid, *tokenizers))
    return sum(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) / 1024


@contextmanager
def _our_program(scratch: Path, models: Models) -> Iterator[Program]:
    with TemporaryDirectory() as runtime:
        command = [str(Path(sys.executable).with_name("qmd"))]
        ours = Program(command, scratch / "ours", QMD_MODEL_DIR=str(models.host.folder), XDG_RUNTIME_DIR=runtime)
        ours.run("pull")
        try:
            yield ours
        finally:
            ours.run("daemon", "stop")


def main(
    year: Annotated[Path, typer.Argument(help="A workspace with a year of daily logs and a questions.jsonl.")],
    peer_command: Annotated[str, typer.Option("--peer", help="How to run tobi/qmd.")],
    scratch: Annotated[Path, typer.Option(help="Keeps the corpora, and the ten years' vectors, between runs.")],
    model_folder: Annotated[Path, typer.Option("--models")] = _MODEL_FOLDER,
    repeats: int = 21,
    first_runs: Annotated[bool, typer.Option(help="Also time the first update and embed, which take minutes.")] = True,
) -> None:
    """Print our time, the time beside it, and their ratio. Each time is a median."""
    scratch = scratch.resolve()
    models = Models(Host(model_folder))
    rows = [json.loads(line) for line in (year / QUESTIONS).read_text(encoding="utf-8").splitlines()]
    os.environ["QMD_NOW"] = rows[0]["now"]
    questions = cycle(row["question"] for row in rows)
    if not (scratch / "ten").exists():
        corpora.write_many_files(year, scratch / "many", 10_000)
        corpora.write_years(year, scratch / "ten", 10)
    shutil.rmtree(scratch / "year", ignore_errors=True)
    shutil.copytree(year, scratch / "year", copy_function=shutil.copyfile)
    peer = Program(shlex.split(peer_command), scratch / "peer")
    with _our_program(scratch, models) as ours:

        def asking(program: Program, index: str, *argv: str) -> Timed:
            return lambda: program.run("--index", index, *argv, next(questions), "-n", 5)

        def recalling() -> float:
            return ours.run("--index", "year", "memory_search", next(questions))

        def recalling_from_cold() -> float:
            ours.run("daemon", "stop")
            time.sleep(0.3)
            return recalling()

        def appending(program: Program, *commands: str) -> float:
            with max((scratch / "year").rglob("*.md")).open("a", encoding="utf-8") as log:
                log.write(f"\n{next(questions)} {time.time()}\n")
            return sum(program.run("--index", "year", command) for command in commands)

        def catch_up(index: str) -> None:
            ours.run("--index", index, "update")
            ours.run("--index", index, "embed")

        if first_runs or not ours.paths("many").catalog.exists():
            many = scratch / "many"
            compare(
                "first update, 10,000 files",
                lambda: ours.first_update("many", many),
                lambda: peer.first_update("many", many),
                1,
                3,
            )
            print(f"  peak memory: {ours.peak_megabytes:.0f} MB")
            for program in (peer, ours):
                program.first_update("year", scratch / "year")
            print(f"  and for a year: {ours.peak_megabytes:.0f} MB")
        if first_runs:
            compare(
                "first embed, a year / sentence-transformers",
                lambda: ours.run("--index", "year", "embed", QMD_DAEMON="0"),
                lambda: _embed_in_float32(models, ours.paths("year")),
                0.35,
                1,
            )
            print(f"  peak memory: {ours.peak_megabytes:.0f} MB")
        peer.run("--index", "year", "update")
        catch_up("year")
        ours.run("daemon", "stop")

        peer_search = asking(peer, "year", "search")
        hybrid = asking(ours, "year", "query", "--no-rerank")
        compare("search, a year, nothing resident", asking(ours, "year", "search"), peer_search, 0.5, repeats)
        compare(
            "search, 10,000 files, nothing resident",
            asking(ours, "many", "search"),
            asking(peer, "many", "search"),
            0.5,
            repeats,
        )
        compare(
            "update with nothing changed, 10,000 files",
            lambda: ours.run("--index", "many", "update"),
            lambda: peer.run("--index", "many", "update"),
            0.2,
            repeats,
        )
        compare("memory_search, nothing resident", recalling_from_cold, peer_search, 16, repeats // 3)
        compare("search, a year, resident", asking(ours, "year", "search"), peer_search, 0.5, repeats)
        compare(
            "search, 10,000 files, resident",
            asking(ours, "many", "search"),
            asking(peer, "many", "search"),
            0.5,
            repeats,
        )
        compare("query --no-rerank, resident, a year", hybrid, peer_search, 0.6, repeats)
        compare("memory_search, resident, a year", recalling, peer_search, 2, repeats)
        compare(
            "append, update && embed, resident / update",
            lambda: appending(ours, "update", "embed"),
            lambda: appending(peer, "update"),
            1,
            repeats,
        )
        if not ours.paths("ten").catalog.exists():
            ours.first_update("ten", scratch / "ten")
            seconds = ours.run("--index", "ten", "embed", QMD_DAEMON="0")
            print(f"  first embed of ten years: {seconds:.0f} s, {ours.peak_megabytes:.0f} MB")
        for index in ("year", "ten"):
            catch_up(index)
        recalling()  # the resident process may have left meanwhile, and its peak must count both models
        compare(
            "query --no-rerank, ten years / one year", asking(ours, "ten", "query", "--no-rerank"), hybrid, 3, repeats
        )
        share = _share_of_exact_top(models, ours.paths("ten"), [next(questions) for _ in range(20)])
        print(f"  agreement of our exact top {_NEAREST} with LanceDB's exact one: {share:.3f}")
        print(f"  peak memory of the resident process and its children: {_resident_megabytes(ours):.0f} MB")
