"""The `.gitignore` of a `.qmd/` folder. The index holds the text of every note, so git must never stage it."""

from contextlib import suppress

from indexer.support.atomic import make_private_folder
from qmd.config.location import Location

_EVERYTHING = b"*\n"
_ALL_BUT_THE_CONFIG = b"*\n!.gitignore\n!index.yml\n!index.yaml\n"


def ignore_the_index(location: Location, *, share_config: bool = False) -> None:
    """Only `qmd init` shares the config. The user's own rules stay, and being later they outrank ours."""
    if location.project is None:
        return
    file = location.config.with_name(".gitignore")
    rules = b""
    with suppress(FileNotFoundError):
        rules = file.read_bytes()
    if share_config and rules in (b"", _EVERYTHING):
        rules = _ALL_BUT_THE_CONFIG
    elif b"*" in rules.splitlines():
        return
    else:
        rules = _ALL_BUT_THE_CONFIG + rules if rules else _EVERYTHING
    make_private_folder(file.parent)
    file.write_bytes(rules)
