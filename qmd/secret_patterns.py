"""The documented name of `find_secrets`, which programs may import."""

from qmd.secrets.patterns import find_secrets

__all__ = ["find_secrets"]
