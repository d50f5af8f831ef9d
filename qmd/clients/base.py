"""What qmd must know of a client, and the helpers that the clients' files share.

Every command imports these files, so they compile no pattern and load no library until it is used.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from indexer.errors import QmdError
from indexer.notes.transcripts.reader import Conversation, Message, Reading, Unknown, moment_of, name_of
from indexer.notes.transcripts.speakers import ASSISTANT, COMMAND, USER
from indexer.sources.collection import signature
from indexer.sources.globs import TRANSCRIPT_MASK, matcher
from qmd.config.environment import Environment

if TYPE_CHECKING:
    from sqlite3 import Connection

Record = Mapping[str, Any]

SPEAKERS = {"user": USER, "assistant": ASSISTANT}
HOOK_SECONDS = 10
IS_WINDOWS = os.name == "nt"
_SERVER_DEADLINE = "20"  # the clients allow a tool a minute or more
_LONGEST_COMMAND = 2000
"""A longer one mostly holds the text of a file."""
_MOST_RUNNING_COMMANDS = 50
_DATABASE_WAIT_SECONDS = 0.2
_TEXT_BLOCKS = (None, "text", "input_text", "output_text")
_OF_A_PLUGIN = r"(?ms)^[ \t]*<((?:[a-z]+[-_]){1,3}memor(?:y|ies)|[a-z-]*mem(?:ory)?[-_]context)>.*?(?:</\1>|\Z)"
"""What another memory has recalled."""


class Setting(NamedTuple):
    """A value in a JSON or TOML file of settings."""

    file: Path
    keys: tuple[str, ...]
    value: Any


class Item(NamedTuple):
    """One more item of a list in such a file."""

    file: Path
    keys: tuple[str, ...]
    value: Any
    replaces: str = ""
    """A pattern for the JSON of an item that does the same, and so makes way."""


class Section(NamedTuple):
    """Lines in a Markdown file that is the user's."""

    file: Path
    text: str


class OwnFile(NamedTuple):
    file: Path
    text: str


Edit = Setting | Item | Section | OwnFile


class Launch(NamedTuple):
    """How a client starts this qmd."""

    command: str
    arguments: tuple[str, ...]
    variables: Mapping[str, str]
    may_write: bool = False

    def server(self) -> dict[str, Any]:
        arguments = [*self.arguments, "mcp", *["--write"] * self.may_write]
        return {"command": self.command, "args": arguments, "env": {"QMD_DEADLINE": _SERVER_DEADLINE, **self.variables}}

    def in_a_shell(self) -> str:
        """On Windows, for PowerShell."""
        import shlex

        words = [self.command, *self.arguments]
        if IS_WINDOWS:
            assignments = [f"$env:{name}={_powershell_quote(value)};" for name, value in self.variables.items()]
            return " ".join([*assignments, "&", *map(_powershell_quote, words)])
        assignments = [f"{name}={shlex.quote(value)}" for name, value in self.variables.items()]
        return " ".join([*assignments, shlex.join(words)])

    def hook(self, event: str) -> str:
        """`start`, `prompt` or `end`."""
        return f"{self.in_a_shell()} hook {event}"


def _powershell_quote(word: str) -> str:
    """A curly quote ends a string there too."""
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"


class Transcript(NamedTuple):
    place: str
    """The path of its file, or what else tells it from the client's others."""
    name: str
    signature: str
    """Changes when it does."""
    modified: float
    folder: str = ""
    """Where the conversation started, if its records do not say."""
    records: Callable[[], Iterable[Record]] | None = None
    """For one that is no file of JSON lines, and so has no line to cite."""


class Client:
    name = ""
    title = ""
    variables: tuple[str, ...] = ()
    """Those that move its folders. `setup` records them, since another client's hook will not have them."""
    session_variable = ""
    """Names the conversation under way, in the shell of its agent."""
    loads_the_notes = False
    """Whether it gives its model the workspace's notes itself, so that `hook start` need not."""
    runs_others_hooks = False
    """Whether it also runs those that it finds in another client's settings."""
    advice = ""
    """What is left to the user after `setup`, and what the client does not allow."""
    conversations = ""
    """Which of them qmd reads, if not all but those of subagents."""
    merging = 'Add "--write" to the arguments to let the agent save memory.'
    """For one who merges the printed `tools` by hand."""

    def home(self, environment: Environment) -> Path:
        """Its folder of settings."""
        raise NotImplementedError

    def tools(self, environment: Environment, launch: Launch) -> list[Edit]:
        raise NotImplementedError

    def hooks(self, environment: Environment, launch: Launch) -> list[Edit]:
        raise NotImplementedError

    def rules(self, environment: Environment, text: str) -> list[Edit]:
        """What tells its model when to search, save and correct, and lets it search unasked."""
        return []

    def has_the_plugin(self, environment: Environment) -> bool:
        """Whether the user installed qmd through the client itself, which counts as a `setup`."""
        return False

    def memory_folder(self, environment: Environment, folder: Path) -> Path | None:
        """Its own notes for a conversation that started in `folder`."""
        return None

    def sent(self, fields: Record) -> bool:
        """Whether the input of a hook that names no client is from this one."""
        return False

    def hook_input(self, fields: Record) -> Record:
        """Under the names of `qmd.hooks.payload`."""
        return fields

    def hook_output(self, event: str, text: str) -> str:
        return text

    def transcripts(self, environment: Environment) -> Iterable[Transcript]:
        return ()

    def archive_of(self, folder: Path) -> Path | None:
        """Where it moves the transcripts of a folder that the user has added."""
        return None

    def wrote(self, record: Record) -> bool:
        """Whether a line of a transcript has its shape, and no other client's."""
        return False

    def read(self, record: Record, line: int, conversation: Conversation) -> Iterator[Reading]:
        raise NotImplementedError

    def typed(self, text: str) -> str:
        """A user's message, without what the client has put there."""
        return text


def hook_groups(file: Path, launch: Launch, events: Mapping[str, str], **fields: Any) -> list[Edit]:
    """In the form that several clients share. `events` gives the client's name for each of ours."""
    edits: list[Edit] = []
    for event, name in events.items():
        hook = {"type": "command", "command": launch.hook(event), "timeout": HOOK_SECONDS, **fields}
        alone_in_its_group = rf'^(?!.*"command": .*"command": ).*qmd[^"]* hook {event}\b'
        edits.append(Item(file, ("hooks", name), {"hooks": [hook]}, alone_in_its_group))
    return edits


def transcripts_in(folder: Path, depth: int) -> Iterator[Transcript]:
    """The files of JSON lines, down to this many folders below."""
    try:
        children = list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return
    for child in children:
        if matcher(TRANSCRIPT_MASK)(child.name) and child.is_file():
            with suppress(FileNotFoundError):
                yield transcript_at(child)
        elif depth and child.is_dir():
            yield from transcripts_in(Path(child.path), depth - 1)


def transcript_at(file: os.DirEntry[str]) -> Transcript:
    status = file.stat()
    return Transcript(file.path, name_of(file.name), signature(status), status.st_mtime)


def records_of(file: str) -> Iterator[tuple[int, Record | None]]:
    """The numbered records of a JSONL file, with None for a broken line. Blank and half-written lines are skipped."""
    from indexer.sources.lines import decompressed, lines_of

    with open(file, "rb") as raw, decompressed(raw, file) as stream:
        for number, line in enumerate(lines_of(stream), 1):
            record = record_in(line.data or b"")
            if record is not None or (line.is_ended and not (line.data and line.data.isspace())):
                yield number, record


@contextmanager
def read_only_database(database: Path) -> Iterator["Connection"]:
    """Opens a client's SQLite file, and leaves no trace beside it."""
    import sqlite3

    file = database.resolve()
    # Without a write-ahead log the client is not running, and even a reader would create one.
    mode = "mode=ro" if Path(f"{file}-wal").exists() else "immutable=1"
    try:
        with closing(
            sqlite3.connect(f"{file.as_uri()}?{mode}", uri=True, timeout=_DATABASE_WAIT_SECONDS)
        ) as connection:
            connection.row_factory = sqlite3.Row
            connection.text_factory = lambda data: data.decode(errors="replace")
            yield connection
    except sqlite3.OperationalError as error:  # such as a lock: unlike damage, it is tried again
        raise OSError(f"{database}: {error}") from error
    except sqlite3.Error as error:
        raise QmdError(f"{database}: {error}") from error


def object_in(text: object) -> Record:
    """The JSON object in a text. Empty if it holds none."""
    data = text.encode(errors="replace") if isinstance(text, str) else text
    return (isinstance(data, bytes) and record_in(data)) or {}


def record_in(line: bytes) -> Record | None:
    line = line.removeprefix(b"\xef\xbb\xbf")
    if not re.match(rb"\s*\{", line):
        return None
    try:
        text = line.decode()
    except UnicodeDecodeError:
        from indexer.sources.decode import decode_verbatim

        text = decode_verbatim(line).text
    try:
        record: Record = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
    return record


def unknown(*names: object) -> Unknown:
    """`status` shows the kind, so it must be a name and not content."""
    if all(isinstance(name, str) and re.fullmatch(r"[A-Za-z_.:$-]{1,40}", name) for name in names):
        return Unknown("/".join(map(str, names)))
    return Unknown("other")


def value_at(value: Any, *keys: str) -> Any:
    """The value under these keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def part(record: Any, *keys: str) -> Record:
    """The object under these keys. Empty if there is none."""
    value = value_at(record, *keys)
    return value if isinstance(value, Mapping) else {}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def objects(value: Any) -> list[Record]:
    return [each for each in listed(value) if isinstance(each, dict)]


def texts_in(content: Any) -> list[str]:
    """A string, or the text among a list of blocks."""
    if isinstance(content, str):
        return [content]
    blocks = (block for block in objects(content) if block.get("type") in _TEXT_BLOCKS)
    return [block["text"] for block in blocks if isinstance(block.get("text"), str)]


def starts_in(conversation: Conversation, folder: object) -> None:
    if isinstance(folder, str) and not conversation.folder:
        conversation.folder = _as_plain_text(folder)


def said(line: int, speaker: str, content: Any, stamp: object, clean: Callable[[str], str] = str) -> Iterator[Message]:
    """One message, if `clean` leaves anything. `stamp` is an ISO time, or milliseconds since 1970."""
    texts = (without_recalled(_as_plain_text(text), speaker) for text in texts_in(content))
    if text := "\n\n".join(filter(None, (clean(each).strip() for each in texts))):
        yield Message(line, speaker, text, moment_of(stamp))


def without_recalled(text: str, speaker: str = USER) -> str:
    from indexer.notes import comments

    text = comments.without_recalled(text)
    return re.sub(_OF_A_PLUGIN, "", text) if speaker == USER else text


def _as_plain_text(text: str) -> str:
    """JSON can spell a NUL, or half of a surrogate pair, and no note holds either."""
    return re.sub("[\0\ud800-\udfff]", "\ufffd", text.replace("\r\n", "\n").replace("\r", "\n"))


def ran(line: int, command: object, stamp: object) -> Iterator[Message]:
    """The message for a shell command that worked. Its output is never kept."""
    if script := _short_script(command):
        fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", script)))
        yield from said(line, COMMAND, f"{fence}sh\n{script}\n{fence}", stamp)


def _short_script(command: object) -> str:
    script = command.strip() if isinstance(command, str) else ""
    return script if len(script) <= _LONGEST_COMMAND else ""


def command_begins(conversation: Conversation, call: object, command: object) -> None:
    """Remembers a shell command whose result comes in a later record."""
    if call is not None and (script := _short_script(command)):
        running = [*conversation.state.get("commands", {}).items(), (str(call), script)]
        conversation.state["commands"] = dict(running[-_MOST_RUNNING_COMMANDS:])


def command_ends(
    conversation: Conversation, call: object, line: int, stamp: object, *, worked: bool
) -> Iterator[Message]:
    command = conversation.state.get("commands", {}).pop(str(call), "")
    if worked:
        yield from ran(line, command, stamp)
