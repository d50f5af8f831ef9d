"""What the catalog knows of a transcript: whose it is, how far it was read, and the entries of each of its lines."""

import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from indexer.notes.transcripts.reader import Conversation
from indexer.notes.transcripts.speakers import ASSISTANT, COMMAND, USER, speaker_in
from indexer.sources.collection import TRANSCRIPT_MARK
from indexer.store import commits
from indexer.store.catalog import IN_LIST, Catalog, Document, id_range


class Bookmark(NamedTuple):
    conversation: Conversation
    bytes_read: int = 0
    newlines: int = 0
    sample: str = ""
    """A hash of a sample of the bytes that were read, which shows a rewritten file."""
    unknown: Mapping[str, int] = {}
    """How many lines of each kind were not understood."""
    undone: Sequence[Sequence[int]] = ()
    """The first and last line of each run of messages that the user took back."""


class Indexed(NamedTuple):
    """A conversation in the catalog."""

    document: int
    collection: str
    path: str
    key: str
    name: str
    folder: str


class Turn(NamedTuple):
    """One message."""

    line: int
    first_id: int
    last_id: int
    chars: int
    speaker: str
    is_a_conclusion: bool
    """True for the assistant's last message before the user speaks again."""
    follows_work: bool
    """True if the assistant has said or run anything since the user spoke."""


def bookmark_of(catalog: Catalog, document_id: int) -> Bookmark | None:
    sql = "SELECT conversation, bytes_read, newlines, sample, unknown, undone FROM qmd_bookmarks WHERE document = ?"
    for conversation, bytes_read, newlines, sample, *lists in catalog.execute(sql, document_id):
        return Bookmark(Conversation(**json.loads(conversation)), bytes_read, newlines, sample, *map(json.loads, lists))
    return None


def save_bookmark(catalog: Catalog, document_id: int, bookmark: Bookmark) -> None:
    conversation, *place, unknown, undone = bookmark
    identity = (conversation.key, conversation.name, conversation.folder, conversation.source)
    as_json = map(json.dumps, (unknown, undone, vars(conversation)))
    sql = "INSERT OR REPLACE INTO qmd_bookmarks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
    catalog.execute(sql, document_id, *identity, *place, *as_json)


def conversations_in(catalog: Catalog, collections: Collection[str]) -> list[Indexed]:
    """The conversations of these collections, newest first."""
    sql = (
        "SELECT id, collection, path, key, name, folder FROM qmd_bookmarks JOIN documents ON id = document"
        f" WHERE active AND collection {IN_LIST} ORDER BY modified_at DESC"
    )
    return list(map(Indexed._make, catalog.execute(sql, json.dumps(list(collections)))))


def read_again(catalog: Catalog, keys: Collection[str]) -> None:
    """Make the next survey count these conversations as changed, if they have entries."""
    listed = f"SELECT document FROM qmd_bookmarks WHERE key {IN_LIST}"
    sql = f"UPDATE documents SET recipe = ? WHERE active AND recipe != ? AND id IN ({listed})"
    with catalog.transaction():
        if catalog.execute(sql, TRANSCRIPT_MARK, TRANSCRIPT_MARK, json.dumps(list(keys))).rowcount:
            commits.mark_clean(catalog)  # for its new generation


def forget_bookmark(catalog: Catalog, document_id: int) -> None:
    catalog.execute("DELETE FROM qmd_bookmarks WHERE document = ?", document_id)


def unknown_lines(catalog: Catalog, collection: str) -> dict[str, int]:
    """How many lines of each kind were not understood, the most frequent kind first."""
    counts: Counter[str] = Counter()
    sql = "SELECT unknown FROM qmd_bookmarks JOIN documents ON id = document WHERE collection = ?"
    for (unknown,) in catalog.execute(sql, collection):
        counts.update(json.loads(unknown))
    return dict(counts.most_common())


def turns_of(catalog: Catalog, document_id: int) -> list[Turn]:
    sql = (
        "SELECT start_line, min(id), max(id), sum(length(lead) + length(text)), min(headings) FROM qmd_entries"
        " WHERE id BETWEEN ? AND ? GROUP BY start_line ORDER BY start_line"
    )
    turns: list[Turn] = []
    latest_answer = None
    follows_work = False
    for *place, headings in catalog.execute(sql, *id_range(document_id)):
        speaker = speaker_in(headings)
        if speaker == ASSISTANT and latest_answer is not None:
            turns[latest_answer] = turns[latest_answer]._replace(is_a_conclusion=False)
        if speaker != COMMAND:
            latest_answer = len(turns) if speaker == ASSISTANT else None
        turns.append(Turn._make([*place, speaker, speaker == ASSISTANT, follows_work]))
        follows_work = speaker != USER
    return turns


def last_moment(catalog: Catalog, document: Document) -> tuple[int, str]:
    """The day and time of a conversation's last message. Its file may have been copied or touched since."""
    sql = "SELECT coalesce(day, 0), coalesce(time, '') FROM qmd_entries WHERE id = ?"
    return catalog.execute(sql, document.last_entry_id).fetchone() or (0, "")
