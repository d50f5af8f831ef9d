"""Reaching the resident process, which keeps the models loaded. It runs `qmd/cli/run_resident.py`."""
