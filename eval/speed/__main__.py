import typer

from eval.speed.benchmark import main

typer.run(main)
