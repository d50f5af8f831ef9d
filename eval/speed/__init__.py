"""The speed benchmark. Run it as `python -m eval.speed --help`."""
