"""Reaching the resident process, which keeps the models loaded. It runs `qmd/resident/server.py`."""
