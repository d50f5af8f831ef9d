"""The speed benchmark: whole processes, ours and tobi/qmd's in turn, with another question each time."""

import shlex
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks import cpu, table
from benchmarks.bench import Bench
from benchmarks.groups import GROUPS
from benchmarks.programs import Program
from eval.installed import QMD
from indexer.models.backends import Models
from indexer.models.spec import Host

_MODEL_FOLDER = Path.home() / ".cache/qmd/models"


def main(
    year: Annotated[Path, typer.Argument(exists=True, help="A workspace with a year of logs and a questions.jsonl.")],
    peer_command: Annotated[str, typer.Option("--peer", help="How to run tobi/qmd.")],
    scratch: Annotated[Path, typer.Option(help="Keeps the corpora between runs. Empty it for another year.")],
    only: Annotated[str, typer.Option(help=f"Some of {', '.join(GROUPS)}, with commas between them.")] = "",
    reuse: Annotated[bool, typer.Option("--reuse", help="Keep our indexes of the last run.")] = False,
    repeats: Annotated[int, typer.Option(min=1)] = 21,
    largest: Annotated[int, typer.Option(min=1, help="The entries of the group million.")] = 1_000_000,
    model_folder: Annotated[Path, typer.Option("--models")] = _MODEL_FOLDER,
) -> None:
    """Print our time, the time of its baseline, and their ratio. Each time is a median."""
    chosen = only.replace(",", " ").split() or list(GROUPS)
    for name in chosen:
        if name not in GROUPS:
            raise typer.BadParameter(f"'{name}' is none of {', '.join(GROUPS)}", param_hint="--only")
    scratch = scratch.resolve()
    models = Models(Host(model_folder.resolve(), environ={}))  # os.environ could not be sent to a child
    started = time.monotonic()
    print(f"CPU: {cpu.description()}")
    with TemporaryDirectory() as runtime:  # for the socket of a resident process that is not the user's
        variables = {"QMD_MODEL_DIR": str(models.host.folder), "XDG_RUNTIME_DIR": runtime}
        ours = Program([QMD], scratch / "ours", variables)
        peer = Program(shlex.split(peer_command), scratch / "peer", {})
        bench = Bench(year, scratch, ours, peer, models, repeats, largest, reuse)
        ours.run("pull")
        table.heading()
        try:
            for name in chosen:
                print(f"\n[{name}]", flush=True)
                bench.start_afresh()
                GROUPS[name](bench)
        finally:
            ours.stop_resident()
    print(f"\nThis took {(time.monotonic() - started) / 60:.1f} minutes.")


typer.run(main)
