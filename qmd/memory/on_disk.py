"""The notes as the disk has them, for the verbs that read whole files and so need no index."""

from collections.abc import Callable, Iterator
from pathlib import Path

from indexer.errors import QmdError
from indexer.notes.frontmatter import is_private
from indexer.sources.decode import decode
from indexer.sources.scan import scan
from indexer.sources.skipped import link_problems
from indexer.support.strings import encodable
from qmd.memory.workspace import Workspace


def notes_on_disk(workspace: Workspace, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
    """The path and bytes of each wanted note that an update would index, in the order of their paths."""
    for path in sorted(filter(is_wanted, set(_paths(workspace)))):
        try:
            path.encode()
            data, _ = workspace.notes.read(path)
            text, _, _, doubt = decode(data)
        except (QmdError, OSError, UnicodeEncodeError) as error:
            shown = encodable(path)
            workspace.index.warn(f"Skipped {shown}: {getattr(error, 'strerror', None) or error}", "skipped")
            continue
        if text.strip() and not is_private(text):
            if doubt:
                workspace.index.warn(f"{path}: {doubt}", "doubtful_file")
            yield path, data


def _paths(workspace: Workspace) -> Iterator[str]:
    root = workspace.root.resolve()
    for collection in workspace.collections:
        try:
            listing = scan(collection)
        except OSError as error:
            workspace.index.warn(f"cannot read the folder {collection.root}: {error.strerror}", "skipped")
            continue
        for path, reason in listing.unreadable.items():
            workspace.index.warn(f"Skipped unreadable folder {path}: {reason}", "skipped")
        for problem in link_problems(collection, listing.links):
            workspace.index.warn(problem, "skipped")
        folder = Path(collection.root).resolve()
        files = (folder / path for path in listing.files)
        yield from (file.relative_to(root).as_posix() for file in files if file.is_relative_to(root))
