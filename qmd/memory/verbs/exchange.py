"""Export and import, as one JSON or Markdown file that gives back every note's bytes."""

import codecs
import glob
import json
import os
import re
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from indexer.errors import QmdError
from indexer.limits import MAX_COLLECTION_BYTES, MAX_FILE_BYTES
from indexer.notes.listing import without_the_list
from indexer.sources.decode import decode, decode_verbatim
from indexer.support.atomic import create_atomically
from indexer.support.digests import sha256_hex
from qmd.config.layouts import PENDING, TITLES, TREE_INDEX, VAULT_STEM
from qmd.index.places import Place, as_served, refuse_if_indexed
from qmd.memory import tree
from qmd.memory.on_disk import notes_on_disk
from qmd.memory.registry import Group, Reply, verb
from qmd.memory.workspace import Workspace
from qmd.secrets.masking import MASK

FORMAT = 1
_OTHERS = 0o077
_MARKDOWN_HEAD = re.compile(r"<!-- qmd-export (\d+) ([0-9a-f]+) -->\n")


def _masked(workspace: Workspace, text: str) -> str:
    """Mask secrets. The masker is given plain line ends of the same length, and the file's own are put back."""
    masked = workspace.index.masker.mask(text.replace("\r\n", " \n").replace("\r", "\n"))
    if "\r" not in text:
        return masked
    return "".join(old if old == "\r" else new for old, new in zip(text, masked, strict=True))


def _exported(workspace: Workspace, path: str, data: bytes, *, is_printed: bool) -> dict[str, Any]:
    text, encoding, bom, _ = decode_verbatim(data)
    served = as_served(workspace.index, Place(workspace.notes, path), text)
    masked = _masked(workspace, served) if is_printed else served
    if masked != served:
        workspace.index.warn(f"the secrets in {path} are masked in this export; --output FILE keeps them")
        return {"path": path, "encoding": "utf-8", "masked": True, "text": masked}
    if served != text:
        return {"path": path, "encoding": "utf-8", "text": served}
    if bom + text.encode(encoding, "replace") != data:  # damaged bytes, which Latin-1 carries unchanged
        return {"path": path, "encoding": "latin-1", "text": data.decode("latin-1")}
    if bom:
        return {"path": path, "encoding": encoding, "bom": bom.hex(), "text": text}
    return {"path": path, "encoding": encoding, "text": text}


def _as_json(notes: list[dict[str, Any]]) -> str:
    return json.dumps({"qmdExport": FORMAT, "notes": notes}, ensure_ascii=False, indent=1) + "\n"


def _as_markdown(notes: list[dict[str, Any]]) -> str:
    # Derived from the notes, so that none of them can hold it.
    boundary = sha256_hex(json.dumps(notes))[:16]
    parts = [f"<!-- qmd-export {FORMAT} {boundary} -->\n"]
    for note in notes:
        fields = json.dumps({key: value for key, value in note.items() if key != "text"}, ensure_ascii=False).replace(
            ">", "\\u003e"
        )
        parts.append(f"\n<!-- {boundary} {fields} -->\n{note['text']}")
    return "".join(parts) + f"\n<!-- {boundary} end -->\n"


@verb(group=Group.TIDY)
def export(
    workspace: Workspace,
    format: Annotated[str, "json or markdown."] = "json",
    *,
    output: Annotated[
        str | None, "A new file, which keeps the secrets. If left out, it is printed without them."
    ] = None,
    branch: Annotated[str | None, "Only this branch or folder."] = None,
) -> Reply:
    """Export the notes as one file, without the vault and private notes."""
    if format not in ("json", "markdown", "md"):
        raise QmdError(f"cannot export as '{format}'; choose json or markdown")
    prefixes = tree.folder_prefixes(branch)
    found = notes_on_disk(workspace, lambda path: path.startswith(prefixes))
    notes = [_exported(workspace, path, data, is_printed=not output) for path, data in found]
    for note in notes:
        if not workspace.mode_of(note["path"]) & _OTHERS and os.name == "posix":
            note["ownerOnly"] = True
    if branch and not notes:
        raise QmdError(f"there are no notes in '{branch}'; `qmd memory list` shows the folders")
    content = _as_json(notes) if format == "json" else _as_markdown(notes)
    if not output:
        return Reply(content, {"notes": len(notes)}, is_file_content=True)
    file = workspace.index.environment.path(output)
    refuse_if_indexed(workspace.index, output, "export")
    try:
        create_atomically(file, content.encode(), 0o600)
    except FileExistsError:
        raise QmdError(f"{output} exists already; name a new file") from None
    return Reply(f"✓ Exported {len(notes)} notes to {output}", {"notes": len(notes), "path": str(file)})


def _read_export(text: str) -> list[Any]:
    head = _MARKDOWN_HEAD.match(text)
    if head:
        *parts, last = text[head.end() :].split(f"\n<!-- {head[2]} ")
        if last.strip() != "end -->":
            raise ValueError("it is cut short")
        split = [part.partition(" -->\n") for part in parts[1:]]
        version = int(head[1])
        notes = [{**json.loads(fields), "text": body} for fields, _, body in split]
    else:
        loaded = json.loads(text)
        version = loaded["qmdExport"]
        notes = loaded["notes"]
    if version > FORMAT:
        raise ValueError(f"it has format {version}, and this qmd reads up to {FORMAT}")
    return notes


def _bytes_of(note: Any) -> bytes:
    encoding = codecs.lookup(note.get("encoding", "utf-8")).name
    text: str = note["text"]
    return bytes.fromhex(note.get("bom", "")) + text.encode(encoding)


class _Content(NamedTuple):
    data: bytes
    mode: int
    is_masked: bool = False


def _content_of(note: Any) -> _Content:
    return _Content(_bytes_of(note), 0o600 if note.get("ownerOnly") else 0o666, bool(note.get("masked")))


def _contents(workspace: Workspace, file: str, branch: str | None) -> dict[str, _Content]:
    source = workspace.index.environment.path(file)
    if source.stat().st_size > MAX_COLLECTION_BYTES:
        raise QmdError(f"{file} is over the limit of {MAX_COLLECTION_BYTES / 1024**3:g} GB for a workspace")
    if source.resolve().name.casefold().startswith(VAULT_STEM.casefold()):
        raise QmdError("a vault is not imported as a note; use `qmd memory vault import`")
    data = source.read_bytes()
    try:
        text = decode_verbatim(data).text
        if source.suffix.lower() != ".json" and not text.startswith(("<!-- qmd-export", '{\n "qmdExport"')):
            decode(data)
            content = _Content(data, source.stat().st_mode & 0o666 | 0o600)
            if branch:
                return {tree.branch_path(workspace, branch, source.name): content}
            return {workspace.checked(f"{PENDING}/{source.name}"): content}
        return {workspace.checked(note["path"]): _content_of(note) for note in _read_export(text)}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise QmdError(f"{file} is not a whole qmd export ({error}); nothing was imported") from error


def _without_list(data: bytes) -> str:
    """A tree's index without its list, which is rebuilt after an import anyway."""
    return without_the_list(data.decode(errors="surrogateescape")).rstrip()


def _import_note(workspace: Workspace, path: str, data: bytes, mode: int) -> str | None:
    """Import one note. Returns where it went, or None if it is here already."""
    present = workspace.bytes_of(path)
    if present is None:
        workspace.create(path, data, mode)
        return path
    if present == data:
        return None
    if present == f"{TITLES.get(path)}\n".encode():  # `init` has only just started it, so it holds nothing to lose
        workspace.narrow(path, mode)
        workspace.rewrite(path, present, data)
        return path
    if path == TREE_INDEX and _without_list(present) == _without_list(data):
        return None
    stem, _, suffix = path.rpartition(".")
    copies = glob.glob(f"{glob.escape(stem)}.imported*.{suffix}", root_dir=workspace.root)
    if any(workspace.bytes_of(Path(copy).as_posix()) == data for copy in copies):
        return None
    target = workspace.free_path(f"{stem}.imported.{suffix}")
    workspace.create(target, data, mode)
    workspace.index.warn(f"{path} differs from the one here, so it was saved as {target}")
    return target


@verb("import", group=Group.TIDY, writes=True)
def import_notes(
    workspace: Workspace,
    file: Annotated[str, "An export, or one Markdown note."],
    *,
    branch: Annotated[str | None, "Where a single note goes. If left out, it waits in the queue."] = None,
) -> Reply:
    """Import notes. Nothing is overwritten: a note that differs from one here is saved beside it."""
    contents = _contents(workspace, file, branch)
    for path, content in contents.items():
        if len(content.data) > MAX_FILE_BYTES:
            raise QmdError(
                f"{path} is over the limit of {MAX_FILE_BYTES // 1024**2} MB for a file; nothing was imported"
            )
    written = []
    with workspace.locked():
        for path, content in contents.items():
            target = _import_note(workspace, path, content.data, content.mode)
            if target:
                written.append(target)
            if target and content.is_masked:
                workspace.index.warn(
                    f"{target} has {MASK} for its secrets, as the export was a printed one; `export --output FILE`"
                    " keeps them"
                )
        if TREE_INDEX not in written:
            tree.refresh_index(workspace)
    unchanged = len(contents) - len(written)
    return Reply(
        f"✓ Imported {len(written)} notes; {unchanged} were here already", {"paths": written, "unchanged": unchanged}
    )
