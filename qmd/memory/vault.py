"""Credentials, encrypted under a key that lies outside the workspace. Only the command line uses it."""

import json
import re
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from indexer.errors import QmdError
from indexer.sources.decode import decode
from indexer.support.atomic import make_private_folder, write_atomically
from indexer.support.locks import file_lock
from qmd.config.layouts import ENCRYPTED_VAULT, EVOLUTION, PLAIN_VAULT, TREE
from qmd.memory import plaintext, shared_file
from qmd.memory.workspace import Workspace
from qmd.secrets.masking import Masker

FORMAT = 1
_HEAD = "qmd-vault"
_LONGEST_FIELD = 4000
_FIELD = re.compile(r"[-*\s]*([^:：=|#]{1,80}?)[*\s]*[:：=][*\s]*`?(.+?)`?\s*$")


class Vault:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        environment = workspace.index.environment
        self.key_file = environment.path(environment.get("QMD_VAULT_KEY_FILE") or environment.data_folder / "vault.key")
        if self.key_file.resolve().is_relative_to(workspace.root.resolve()):
            raise QmdError(
                f"the vault's key {self.key_file} is inside the workspace; set QMD_VAULT_KEY_FILE to one outside"
            )
        self.log_path = f"{EVOLUTION}/vault-access.log" if workspace.has_layout(TREE) else "vault-access.log"

    def _cipher(self) -> Fernet:
        if not self.key_file.exists():
            if self._workspace.exists(ENCRYPTED_VAULT):
                raise QmdError(
                    f"the vault's key is not at {self.key_file}; restore it there, or set QMD_VAULT_KEY_FILE"
                )
            make_private_folder(self.key_file.parent)
            with file_lock(self.key_file.parent):
                if not self.key_file.exists():
                    write_atomically(self.key_file, Fernet.generate_key(), 0o600)
            self._workspace.index.warn(
                f"made the key {self.key_file}; back it up, as the vault cannot be opened without it"
            )
        try:
            return Fernet(self.key_file.read_bytes().strip())
        except ValueError as error:
            raise QmdError(f"{self.key_file} is not a vault key; restore it from a backup") from error

    def items(self) -> dict[str, str]:
        if not self._workspace.exists(ENCRYPTED_VAULT):
            return {}
        try:
            head, version, token = self._workspace.notes.read(ENCRYPTED_VAULT)[0].decode().split()
            if head == _HEAD and int(version) > FORMAT:
                raise QmdError(
                    f"{ENCRYPTED_VAULT} has format {version}, but this qmd reads up to {FORMAT}; upgrade qmd"
                )
            items: dict[str, str] = json.loads(self._cipher().decrypt(token))
        except (ValueError, InvalidToken) as error:
            raise QmdError(
                f"{ENCRYPTED_VAULT} is damaged, or {self.key_file} is not its key; it was left as it is"
            ) from error
        return items

    def get(self, name: str) -> str:
        items = self.items()
        if name not in items:
            raise QmdError(f"the vault has no '{name}'; `qmd memory vault list` shows the names")
        return items[name]

    def change(self, changes: dict[str, str | None]) -> None:
        """Set items, or remove those given as None. The old vault is kept, encrypted, as a backup."""
        with self._workspace.locked():
            items = {name: value for name, value in (self.items() | changes).items() if value is not None}
            token = self._cipher().encrypt(json.dumps(items).encode())
            old = self._workspace.bytes_of(ENCRYPTED_VAULT)
            if old is not None:
                write_atomically(self._workspace.file_at(f"{ENCRYPTED_VAULT}.bak"), old, 0o600)
            new = f"{_HEAD} {FORMAT}\n".encode() + token + b"\n"
            write_atomically(self._workspace.file_at(ENCRYPTED_VAULT), new, 0o600)

    def log(self, action: str, name: str, outcome: str) -> None:
        workspace = self._workspace
        subject = Masker(enabled=True).mask(plaintext.label(name or "-"))
        with workspace.locked():
            line = f"[{workspace.now.isoformat(timespec='seconds')}] {action} {subject} ({outcome})\n"
            shared_file.append(workspace.file_at(self.log_path), line.encode(), b"\n", mode=0o600)

    def plain_file(self) -> Path | None:
        """The unencrypted 30-VAULT.md, if there is one. qmd never changes it."""
        file = self._workspace.root / PLAIN_VAULT
        return file if file.is_file() else None

    def import_plain(self) -> list[str]:
        """Each `name: value` line becomes an item, and the whole file one more, so that nothing is missed."""
        file = self.plain_file()
        if not file:
            raise QmdError(f"there is no {PLAIN_VAULT} to import")
        text, _, _, doubt = decode(file.read_bytes())
        if doubt:
            raise QmdError(f"{PLAIN_VAULT} was not imported: {doubt}")
        heading = ""
        found = [(PLAIN_VAULT, text)]
        for line in text.split("\n"):
            field = _FIELD.fullmatch(line[:_LONGEST_FIELD])
            if line.startswith("##"):
                heading = line.strip("# ")
            elif field:
                found.append(("/".join(filter(None, [heading, field[1]])), field[2]))
        with self._workspace.locked():
            items = self.items()
            added = []
            for name, value in found:
                while items.get(name, value) != value:
                    name += "+"
                items[name] = value
                added.append(name)
            self.change(dict(items))
        return added
