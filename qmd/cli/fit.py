"""`python -m qmd.cli.fit`, a developer's command: it hands the fit the models and conventions that qmd uses."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from eval.engines import Indexing
from eval.fit import fit
from eval.suites import read_prompts
from indexer.errors import QmdError
from indexer.models.backends import Models
from indexer.models.spec import Host
from indexer.store.masking import as_written
from qmd.config.environment import Environment
from qmd.config.layouts import CONVENTIONS
from retrieval.rank.weights import FILE


def main(
    suites: Annotated[list[Path], typer.Argument(help="The first of each kind counts as much as the rest of it.")],
    prompts: Annotated[Path, typer.Option(exists=True, help="Ordinary prompts, on which the hook is silent.")],
    output: Annotated[Path, typer.Option(help="Where to write the weights.")] = Path(FILE),
    folds: Annotated[Path | None, typer.Option(help="A folder for the weights that leave each workspace out.")] = None,
) -> None:
    """Fit the ranking's weights on suites of notes and of conversations, with the default models."""
    environment = Environment(Path.cwd(), os.environ)
    models = Models(Host(environment.model_folder, allow_gpu=False))
    indexing = Indexing(CONVENTIONS, environment.cache_folder / "eval", lambda _: (), as_written)
    try:
        fit([suite.resolve() for suite in suites], read_prompts(prompts), models, indexing, output, folds)
    except QmdError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    typer.run(main)
