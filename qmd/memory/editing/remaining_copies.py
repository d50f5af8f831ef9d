"""Where erased text may still be, as far as can be known: files of the workspace, git, and other indexes."""

import html
import mmap
import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

from indexer.errors import QmdError
from indexer.limits import MAX_FILE_BYTES
from indexer.notes.frontmatter import is_private
from indexer.notes.statements import folded
from indexer.sources.conflicts import is_conflict_copy
from indexer.sources.decode import decode
from indexer.store.catalog import Catalog
from indexer.store.lexical import LexicalReader, any_of
from indexer.support.strings import encodable
from indexer.text.analysis import analyse
from qmd.clients import CLIENTS
from qmd.config.layouts import PLAIN_VAULT
from qmd.memory import plaintext
from qmd.memory.editing import finding
from qmd.memory.editing.spans import Span
from qmd.memory.workspace import Workspace

_UNSEARCHED_FOLDERS = (".git", ".qmd", "node_modules", ".venv", "__pycache__")
_PACKED = (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".rar", ".bundle")
_SNIFFED_BYTES = 4096
_GIT_SECONDS = 20
_MOST_COMMITS_NAMED = 3
_EVERY_COMMIT = ("log", "--all", "--reflog", "--no-textconv", "--format=%h")
_OPENCLAW_INDEXES = ("qmd/*/*.sqlite*", "agents/*/qmd/xdg-cache/qmd/*.sqlite*", "memory/*.sqlite*")


class Copy(NamedTuple):
    place: str
    kind: str
    """note, backup, conflict copy, file, file name, history, private, unsearched, git or index."""
    remark: str

    def __str__(self) -> str:
        return f"{self.place}: {self.remark}"


class Erased(NamedTuple):
    path: str
    traces: list[str]
    """What a copy would hold, as the note spells it. The named words come first."""
    encoding: str
    planned: dict[str, str]
    """The text that each changed note has afterwards."""


def find(workspace: Workspace, erased: Erased) -> list[Copy]:
    """The places that hold a trace. Notes come last, since a search finds those too."""
    notes = workspace.documents()
    copies = [
        *_in_files(workspace, notes, erased),
        *_in_other_collections(workspace, {document.id for document in notes.values()}, erased.traces),
        *_in_git(workspace, erased),
        *_in_other_indexes(workspace, erased.traces),
    ]
    return sorted(dict.fromkeys(copies), key=lambda copy: copy.kind in ("note", "file"))


def _files(root: Path) -> Iterator[str]:
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(name for name in subfolders if name not in _UNSEARCHED_FOLDERS)
        yield from (Path(folder, name).relative_to(root).as_posix() for name in sorted(names))


def _text_of(file: Path) -> str:
    """A file's text, or nothing if it is binary. Raises `OSError` if it cannot be searched."""
    if not file.is_file():
        return ""
    with file.open("rb") as stream:
        head = stream.read(_SNIFFED_BYTES)
        if b"\0" in head and not head.startswith((b"\xff\xfe", b"\xfe\xff")) and ".md" not in file.name:
            return ""
        if file.stat().st_size > MAX_FILE_BYTES:
            raise OSError(0, "it is too large")
        try:
            return decode(head + stream.read()).text
        except QmdError:
            return ""


def _trace_in(text: str, traces: list[str]) -> Span | None:
    folded_text = folded(text)
    likely = [trace for trace in traces if finding.sought(trace) in folded_text]
    return next((span for trace in likely for span in finding.find(text, trace)), None)


def _in_files(workspace: Workspace, notes: Iterable[str], erased: Erased) -> Iterator[Copy]:
    # The index's own notes too, as some may lie behind links.
    paths = dict.fromkeys([*_files(workspace.root), *notes])
    name = plaintext.slug(erased.traces[0])
    for path in paths:
        shown = encodable(path)
        if path.lower().endswith(_PACKED):
            yield Copy(shown, "unsearched", "a packed file, which was not searched")
            continue
        try:
            text = erased.planned[path] if path in erased.planned else _text_of(workspace.root / path)
        except OSError as error:
            yield Copy(shown, "unsearched", f"not searched: {error.strerror}")
            continue
        if path == erased.path and f"-{name}-" in re.sub(r"[\W_]", "-", f"/{path.lower()}"):
            yield Copy(
                shown, "file name", "its name has it, and so the index; use `qmd memory move`, then `qmd cleanup`"
            )
        if path.endswith((".json", ".jsonl")):
            text = text.replace('\\"', '"').replace("\\n", " ")
        elif path.lower().endswith((".html", ".htm")):
            text = html.unescape(text)
        trace = _trace_in(text, erased.traces)
        if trace is None:
            continue
        if is_private(text) or path.rpartition("/")[2].startswith(PLAIN_VAULT):
            yield Copy("a private note", "private", "qmd does not name or change it")
        elif is_conflict_copy(path, paths):
            yield Copy(shown, "conflict copy", "a sync tool's copy; delete it by hand")
        elif workspace.is_served(path):
            line = text.count("\n", 0, trace.start) + 1
            yield Copy(f"{shown}#L{line}", "note", "a note, so the index has it too; erase it there as well")
        elif ".bak" in path.lower() or path.endswith(("~", ".qmd-tmp")):
            yield Copy(shown, "backup", "a backup; delete it by hand")
        else:
            yield Copy(shown, "file", "a file that is not indexed; edit or delete it by hand")


def _in_other_collections(workspace: Workspace, own: set[int], traces: list[str]) -> list[Copy]:
    """The copies in conversations, and in notes outside the workspace."""
    index = workspace.index

    def work(catalog: Catalog) -> list[Copy]:
        reader = LexicalReader(index.paths.lexical, catalog)
        phrases = [reader.phrase(terms) for terms in (analyse(trace).sequence for trace in traces) if terms]
        likely = reader.documents_matching(any_of(phrases)) - own
        found = []
        for document in catalog.documents_by_id(likely).values():
            entries = (stored.entry for stored in catalog.entries_of(document.id))
            entry = next((each for each in entries if _trace_in(each.lead + each.text, traces)), None)
            if entry and index.is_visible(document):
                place = f"{document.uri}#L{entry.start_line}"
                remedy = "`qmd memory forget --erase` takes it" if document.is_a_transcript else "remove it by hand"
                found.append(Copy(place, "note", f"in another collection, so the index has it too; {remedy}"))
        return found

    return index.read(work)


def _longest_line(words: str) -> str:
    return max(words.split("\n"), key=len).strip()


def _git(workspace: Workspace, *arguments: str | bytes) -> list[str]:
    """The words that a git command prints. A repository's config may name programs, and none of them is run."""
    done = subprocess.run(
        ["git", "--no-pager", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false", *arguments],
        cwd=workspace.root,
        env=workspace.index.environment.variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=_GIT_SECONDS,
        check=False,
    )
    if done.returncode > 1:  # grep says 1 when it finds nothing
        raise OSError(done.stderr.decode(errors="replace").strip().partition("\n")[0])
    return done.stdout.decode(errors="replace").split()


def _in_git(workspace: Workspace, erased: Erased) -> Iterator[Copy]:
    root = workspace.root.resolve()
    repository = next((folder / ".git" for folder in (root, *root.parents) if (folder / ".git").exists()), None)
    if repository is None:
        return
    commits: list[str] = []
    is_staged = False
    try:
        for trace in erased.traces:
            words = _longest_line(trace).encode(erased.encoding, "replace")
            if b"\0" in words:
                raise OSError(f"git cannot search {erased.encoding}")
            commits = _git(workspace, *_EVERY_COMMIT, b"-S" + words, "--", ".")
            if commits:
                break
            is_staged |= bool(_git(workspace, "grep", "--cached", "-lF", "-e", words, "--", "."))
    except (OSError, subprocess.TimeoutExpired) as error:
        reason = error if isinstance(error, OSError) else "it took too long"
        yield Copy(str(repository), "unsearched", f"git's history may have it, and was not searched ({reason})")
        return
    if commits:
        named = ", ".join(commits[-_MOST_COMMITS_NAMED:])
        yield Copy(str(repository), "git", f"git's history has it ({named}), and so has any clone")
    elif is_staged:
        yield Copy(str(repository), "git", "git has it staged")


def _holds_bytes(file: Path, traces: list[str]) -> bool:
    """Search a catalog's file, which has its text in UTF-8, without opening it as a database."""
    if not file.is_file() or not file.stat().st_size:
        return False
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return any(data.find(_longest_line(trace).encode(errors="replace")) >= 0 for trace in traces)


def in_the_catalogs_log(workspace: Workspace, traces: list[str]) -> list[Copy]:
    """SQLite cannot empty its log while another program reads an older state."""
    catalog = workspace.index.paths.catalog
    if _holds_bytes(Path(f"{catalog}-wal"), traces):
        return [Copy(str(catalog), "index", "another program was reading it; run `qmd cleanup` once that has ended")]
    return []


def _in_other_indexes(workspace: Workspace, traces: list[str]) -> Iterator[Copy]:
    """The copies in the usual folders of qmd's and OpenClaw's indexes, and in catalogs that qmd has set aside."""
    environment = workspace.index.environment
    own = workspace.index.paths.catalog
    # The plugin keeps its indexes in the default folder, whatever the profile.
    openclaw_folders = {CLIENTS["openclaw"].home(environment), environment.home / ".openclaw"}
    files = [*own.parent.glob(f"{own.name}.*")]
    for folder in (own.parent, environment.cache_folder, workspace.root / ".qmd"):
        files += folder.glob("*.sqlite*")
    for folder, pattern in product(openclaw_folders, _OPENCLAW_INDEXES):
        files += folder.glob(pattern)
    for file in sorted(set(files)):
        catalog = file.with_name(file.name.removesuffix("-wal").removesuffix("-shm"))
        if catalog.resolve() == own.resolve():
            continue
        try:
            if not _holds_bytes(file, traces):
                continue
        except OSError as error:
            yield Copy(str(catalog), "unsearched", f"another index, which was not searched: {error.strerror}")
            continue
        if catalog.suffix == ".sqlite":
            yield Copy(str(catalog), "index", "another index; run `qmd cleanup` for it, or delete it")
        else:
            yield Copy(str(catalog), "backup", "an old catalog; delete it by hand")
