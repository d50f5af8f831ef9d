"""Making and undoing edits in a client's files, first in memory, so that one bad file leaves them all as they were."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

from indexer.errors import QmdError
from indexer.sources.decode import Decoded, decode_verbatim
from indexer.support.atomic import write_atomically
from qmd.clients.base import Edit, Item, OwnFile, Section, Setting
from qmd.config import json_text, toml_text

EditRecord = dict[str, Any]
"""An edit as JSON, with what its undoing needs."""

_MISSING = object()
_BEGIN = "<!-- qmd: `qmd setup --remove` takes these lines out -->"
_END = "<!-- /qmd -->"
_KINDS = {kind.__name__: kind for kind in (Setting, Item, Section, OwnFile)}


def as_json(edit: Edit) -> EditRecord:
    done: EditRecord = json.loads(json.dumps({"kind": type(edit).__name__, **edit._asdict()}, default=str))
    return done


def edit_in(done: EditRecord) -> Edit:
    kind: Any = _KINDS[done["kind"]]
    edit: Edit = kind(
        Path(done["file"]), *(tuple(done[name]) if name == "keys" else done[name] for name in kind._fields[1:])
    )
    return edit


def nested(keys: Sequence[str], value: Any) -> Any:
    return reduce(lambda inner, key: {key: inner}, reversed(keys), value)


class Files:
    """The old and new text of each file that is edited. A text of None stands for no file."""

    def __init__(self) -> None:
        self._old: dict[Path, str | None] = {}
        self._new: dict[Path, str | None] = {}
        self._forms: dict[Path, Decoded] = {}

    def _text(self, file: Path) -> str | None:
        if file not in self._new:
            self._old[file] = None
            with suppress(FileNotFoundError):
                decoded = decode_verbatim(file.read_bytes())
                if decoded.doubt:
                    raise QmdError(f"{file} was not changed: {decoded.doubt}")
                self._old[file], self._forms[file] = decoded.text, decoded
            self._new[file] = self._old[file]
        return self._new[file]

    def _at(self, file: Path, keys: Sequence[str]) -> Any:
        text = self._text(file) or ""
        try:
            value = toml_text.parsed(text) if file.suffix == ".toml" else json_text.parsed(text.strip() or "{}")
        except (ValueError, RecursionError) as error:
            raise QmdError(f"{file} cannot be parsed ({error}), so nothing was changed; correct it") from None
        for depth, key in enumerate(keys):
            if not isinstance(value, dict):
                what = ".".join(keys[:depth]) or "it"
                raise QmdError(f"{file}: {what} is not an object, so nothing was changed; correct it")
            value = value.get(key, _MISSING)
            if value is _MISSING:
                break
        return value

    def holds(self, edit: Edit) -> bool:
        if isinstance(edit, Setting):
            return bool(self._at(edit.file, edit.keys) == edit.value)
        if isinstance(edit, Item):
            return edit.value in self._items(edit)
        text = (self._text(edit.file) or "").replace("\r\n", "\n")
        return text == edit.text if isinstance(edit, OwnFile) else _section(edit) in text

    def _items(self, edit: Item) -> list[Any]:
        items = self._at(edit.file, edit.keys)
        if items is not _MISSING and not isinstance(items, list):
            raise QmdError(f"{edit.file}: {'.'.join(edit.keys)} is not a list, so nothing was changed; correct it")
        return items if isinstance(items, list) else []

    def make(self, edit: Edit) -> EditRecord:
        done = as_json(edit)
        file = edit.file
        old = self._text(file)
        if self.holds(edit) and isinstance(edit, Setting | Item):
            return done | {"was_there": True}
        if old is None:
            done["new_folders"] = [str(folder) for folder in file.parents if not folder.exists()]
        if not (old or "").strip():
            done["blank"] = old
        if isinstance(edit, OwnFile):
            if old and old != edit.text:
                raise QmdError(f"{file} is not qmd's, so nothing was changed; move it away")
            self._new[file] = edit.text
        elif isinstance(edit, Section):
            old = _without_section(old or "")
            addition = f"\n{_section(edit)}" if old else _section(edit)
            self._new[file] = old + (addition.replace("\n", "\r\n") if "\r\n" in old else addition)
        else:
            done |= self._put(edit)
            if file.suffix == ".toml":
                done["lines"] = toml_text.difference(old or "", self._new[file] or "")
        return done

    def _put(self, edit: Setting | Item) -> EditRecord:
        file, keys = edit.file, edit.keys
        depth = next((at for at in range(len(keys)) if self._at(file, keys[: at + 1]) is _MISSING), len(keys))
        if depth < len(keys):
            self._set(
                file,
                keys[: depth + 1],
                nested(keys[depth + 1 :], [edit.value] if isinstance(edit, Item) else edit.value),
            )
            return {"depth": depth}
        if isinstance(edit, Setting):
            place: json_text.Keys = keys
            old = self._at(file, keys)
        else:
            items = self._items(edit)
            rivals = (
                at for at, each in enumerate(items) if edit.replaces and re.search(edit.replaces, json.dumps(each))
            )
            at = next(rivals, None)
            if at is None:
                self._set(file, (*keys, len(items)), edit.value)
                return {"depth": depth}
            place, old = (*keys, at), items[at]
        spelling = "" if file.suffix == ".toml" else json_text.spelled(self._text(file) or "", place)
        self._set(file, place, edit.value)
        return {"depth": depth, "replaced": old, "spelling": spelling}

    def _set(self, file: Path, keys: json_text.Keys, value: Any, spelling: str = "") -> None:
        """Sets a value, or with `_MISSING` takes its key out."""
        text = self._text(file) or ""
        if file.suffix == ".toml":
            self._new[file] = (
                toml_text.without(text, keys) if value is _MISSING else toml_text.with_value(text, keys, value)
            )
        elif value is _MISSING:
            self._new[file] = json_text.without(text, keys)
        else:
            self._new[file] = json_text.with_value(text if text.strip() else "{}\n", keys, value, spelling)
        self._at(file, ())  # never write what cannot be parsed

    def undo(self, done: EditRecord) -> None:
        """Reverts one edit. A value that the user has changed since stays, unless all of its key is qmd's."""
        edit = edit_in(done)
        file = edit.file
        text = self._text(file)
        if text is None or done.get("was_there"):
            return
        if isinstance(edit, OwnFile):
            self._new[file] = ""
        elif isinstance(edit, Section):
            self._new[file] = _without_section(text)
        else:
            self._take_out(edit, done)
            if "lines" in done:
                self._new[file] = toml_text.as_typed(self._new[file] or "", text, done["lines"])
        if "blank" in done and (self._new[file] or "").strip() in ("", "{}"):
            self._new[file] = done["blank"]

    def _take_out(self, edit: Setting | Item, done: EditRecord) -> None:
        file, keys = edit.file, edit.keys
        place: json_text.Keys = keys
        is_ours = any(key.startswith("qmd") for key in keys) and self._at(file, keys) is not _MISSING
        if isinstance(edit, Item) and self.holds(edit):
            place = (*keys, self._items(edit).index(edit.value))
        elif not (isinstance(edit, Setting) and (is_ours or self.holds(edit))):
            return
        self._set(file, place, done.get("replaced", _MISSING), done.get("spelling", ""))
        for end in range(len(keys), done["depth"], -1):
            if self._at(file, keys[:end]) in ({}, []):
                self._set(file, keys[:end], _MISSING)

    def changed(self) -> dict[Path, str]:
        """Each file, and what happens to it."""
        changes = {}
        for file, new in self._new.items():
            if new != (old := self._old[file]):
                changes[file] = "created" if old is None else "deleted" if new is None else "changed"
                if old is not None and not file.stat().st_mode & 0o200:
                    raise QmdError(f"{file} is read-only, so nothing was changed; `chmod u+w` makes it writable")
        return changes

    def write(self) -> None:
        """Writes the changed files. Links are followed, since many users link their settings to a repository."""
        for file in self.changed():
            text = self._new[file]
            if text is None:
                Path(os.path.realpath(file)).unlink()
            else:
                form = self._forms.get(file, Decoded("", "utf-8"))
                write_atomically(Path(os.path.realpath(file)), form.bom + text.encode(form.encoding), 0o600)


def _section(edit: Section) -> str:
    return f"{_BEGIN}\n{edit.text.strip()}\n{_END}\n"


def _without_section(text: str) -> str:
    return re.sub(rf"(?s)(?:\r?\n)?{re.escape(_BEGIN)}.*?{_END}(?:\r?\n|\Z)", "", text)
