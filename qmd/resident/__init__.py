"""The process that keeps the models loaded between commands."""
