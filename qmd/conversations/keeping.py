"""Bringing the copies in line with the clients' transcripts, the newest first."""

import json
import os
import time
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

from indexer.errors import CancelledError, QmdError
from indexer.monitor import Monitor
from indexer.support.locks import file_lock
from qmd.clients import CLIENTS
from qmd.clients.base import Client, Transcript
from qmd.config.environment import Environment
from qmd.config.project import project_of
from qmd.conversations import Backlog, copies, folders, under_way
from qmd.conversations.choices import Choices, read_choices
from qmd.conversations.copies import Copy
from qmd.conversations.ledger import Ledger, Row, open_ledger

_CHARS_MASKED_IN_A_SECOND = 3_000_000


class Keeper:
    """Copies the transcripts of one project, or with None of all projects, until `stop_at`."""

    def __init__(
        self,
        environment: Environment,
        choices: Choices,
        project: Path | None,
        monitor: Monitor,
        warn: Callable[[str], None],
        stop_at: float | None = None,
    ) -> None:
        self._environment = environment
        self._project = project
        self._monitor = monitor
        self._warn = warn
        self._stop_at = stop_at
        self._left_here = self._left_elsewhere = 0
        self._skipped: list[Row] = []
        self._project_of = cache(lambda folder: str(project_of(folder, environment)) if folder else "")
        self._folder_of = cache(lambda project: folders.conversations_of(Path(project), environment))
        self._is_excluded = cache(lambda project: choices.excludes(Path(project)))

    def run(self, clients: Mapping[str, Environment], left_out: list[str]) -> Backlog:
        """`left_out` names the conversations to skip."""
        with open_ledger(self._environment) as ledger:
            rows = ledger.rows()
            self._detach_from_deleted(ledger, rows)
            changed = [
                (client, each)
                for client, each in self._transcripts_of(clients)
                if not under_way.is_among(each.name, left_out) and self._has_changed(each, rows.get(each.place))
            ]
            changed.sort(key=lambda pair: -pair[1].modified)
            for done, (client, transcript) in enumerate(changed):
                self._monitor.progress(done, len(changed))
                try:
                    self._visit(ledger, client, transcript, rows.get(transcript.place) or Row(transcript.place, ""))
                except FileNotFoundError:
                    continue
                except OSError as error:  # the next run tries again
                    self._warn(f"Skipped {transcript.place}: {error}")
            self._monitor.progress(len(changed), len(changed))
            ledger.save(self._skipped)
        return Backlog(self._left_here, self._left_elsewhere)

    def _visit(self, ledger: Ledger, client: Client, transcript: Transcript, row: Row) -> None:
        try:
            if not row.project and not self._is_late():
                row = Row(row.place, self._project_of(self._starting_folder(client, transcript)))
                if not self._is_wanted(row):
                    self._skipped.append(row if row.project else row._replace(signature=transcript.signature))
                    self._left_elsewhere += bool(row.project)
                    return
            if row.project and not self._is_wanted(row):
                self._left_elsewhere += 1
            elif not self._keep(ledger, client, transcript, row):
                self._left_here += 1
        except CancelledError:
            raise
        except QmdError as error:  # it is tried again when it changes
            self._warn(f"Skipped {transcript.place}: {error}")
            self._skipped.append(row._replace(signature=transcript.signature))

    def _transcripts_of(self, clients: Mapping[str, Environment]) -> list[tuple[Client, Transcript]]:
        listed = []
        for name, environment in clients.items():
            client = CLIENTS[name]
            try:
                listed += [(client, each) for each in client.transcripts(environment)]
            except (QmdError, OSError) as error:
                self._warn(f"cannot list the conversations of {client.title}: {error}")
        return listed

    def _is_late(self, seconds_needed: float = 0) -> bool:
        self._monitor.check()
        return self._stop_at is not None and time.monotonic() + seconds_needed > self._stop_at

    def _is_wanted(self, row: Row) -> bool:
        is_in_scope = self._project is None or row.project == str(self._project)
        return bool(row.project) and is_in_scope and not self._is_excluded(row.project)

    def _has_changed(self, transcript: Transcript, row: Row | None) -> bool:
        if row is None or row.signature != transcript.signature:
            return not (row and row.project and self._is_excluded(row.project))
        return bool(row.copy) and self._is_wanted(row) and not os.path.exists(self._folder_of(row.project) / row.copy)

    def _starting_folder(self, client: Client, transcript: Transcript) -> str:
        head = Copy(client, transcript)
        if not transcript.folder:
            head.read(lambda: head.conversation.folder)
        return head.conversation.folder

    def _keep(self, ledger: Ledger, client: Client, transcript: Transcript, row: Row) -> bool:
        """Writes the copy. Returns False if time ran out; older ones then wait too, lest they pass for the latest."""
        copy = Copy(client, transcript)
        if self._is_late() or not copy.read(self._is_late):
            return False
        if self._is_late(sum(len(each.text) for each in copy.messages) / _CHARS_MASKED_IN_A_SECOND):
            self._stop_at = 0.0
            return False
        markdown = copy.masked()
        folder = self._folder_of(row.project)
        folders.make(folder)
        with file_lock(folder):
            choices = read_choices(self._environment)  # the user may have chosen anew meanwhile
            is_erased = copy.conversation.key in choices.erased or choices.excludes(Path(row.project))
            name = None if is_erased or copy.conversation.is_left_out else copy.name
            if name:
                copies.write(folder / name, markdown, transcript.modified)
            if row.copy and copy.conversation.is_left_out:
                (folder / row.copy).unlink(missing_ok=True)
            elif row.copy and row.copy != name:
                copies.detach(folder / row.copy, row.place)
            is_cited = bool(name and copy.conversation.source)
            ledger.save(
                [Row(row.place, row.project, transcript.signature, name or "", is_cited, json.dumps(copy.unknown))]
            )
        return True

    def _detach_from_deleted(self, ledger: Ledger, rows: dict[str, Row]) -> None:
        for row in rows.values():
            if row.is_cited and self._is_wanted(row) and not os.path.exists(row.place):
                folder = self._folder_of(row.project)
                folders.make(folder)
                with file_lock(folder):
                    copies.detach(folder / row.copy, row.place)
                    ledger.drop(row.place)
