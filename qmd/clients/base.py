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
from indexer.support.strings import fence_for
from qmd.config.environment import Environment

if TYPE_CHECKING:
    from sqlite3 import Connection

Record = Mapping[str, Any]

SPEAKERS = {"user": USER, "assistant": ASSISTANT}
HOOK_SECONDS = 10
IS_WINDOWS = os.name == "nt"
_SERVER_DEADLINE = "20"  # the clients allow a tool a minute or more
_LONGEST_COMMAND = 2000
"""A longer command mostly holds the text of a file."""
_MOST_RUNNING_COMMANDS = 50
_DATABASE_WAIT_SECONDS = 0.2
_TEXT_BLOCKS = (None, "text", "input_text", "output_text")
_OF_A_PLUGIN = r"(?ms)^[ \t]*<((?:[a-z]+[-_]){1,3}memor(?:y|ies)|[a-z-]*mem(?:ory)?[-_]context)>.*?(?:</\1>|\Z)"
"""The tags in which other memory plugins put what they recall."""


class Setting(NamedTuple):
    """A value in a JSON or TOML file of settings."""

    file: Path
    keys: tuple[str, ...]
    value: Any


class Item(NamedTuple):
    """An item to add to a list in a JSON or TOML file of settings."""

    file: Path
    keys: tuple[str, ...]
    value: Any
    replaces: str = ""
    """A pattern for the JSON of an existing item that this one replaces."""


class Section(NamedTuple):
    """Lines in a Markdown file that is the user's."""

    file: Path
    text: str


class OwnFile(NamedTuple):
    """A file that qmd creates and deletes whole."""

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
        """The command line, for a POSIX shell or on Windows for PowerShell."""
        import shlex

        words = [self.command, *self.arguments]
        if IS_WINDOWS:
            assignments = [f"$env:{name}={_powershell_quote(value)};" for name, value in self.variables.items()]
            return " ".join([*assignments, "&", *map(_powershell_quote, words)])
        assignments = [f"{name}={shlex.quote(value)}" for name, value in self.variables.items()]
        return " ".join([*assignments, shlex.join(words)])

    def hook(self, event: str) -> str:
        """The command line of the hook for `start`, `prompt` or `end`."""
        return f"{self.in_a_shell()} hook {event}"


def _powershell_quote(word: str) -> str:
    """Quotes a word for PowerShell, where a curly quote ends a string too."""
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"


class Transcript(NamedTuple):
    place: str
    """The path of the file, or another key that is unique among the client's transcripts."""
    name: str
    signature: str
    """A value that changes when the transcript does."""
    modified: float
    folder: str = ""
    """Where the conversation started, if its records do not say."""
    records: Callable[[], Iterable[Record]] | None = None
    """Gives the records of a transcript that is not one JSONL file, and so has no line to cite."""


class Client:
    """A subclass needs `name`, `title`, `home`, `tools` and `hooks`; for conversations, `transcripts` and `read`."""

    name = ""
    """The name of the client's file here, and of its program."""
    title = ""
    variables: tuple[str, ...] = ()
    """The variables that move the client's folders. `setup` records them, as another client's hook lacks them."""
    session_variable = ""
    """The variable that names the conversation under way, in the agent's shell."""
    loads_the_notes = False
    """True if the client gives its model the workspace's notes itself, so that `hook start` need not."""
    runs_others_hooks = False
    """True if the client also runs the hooks in another client's settings."""
    advice = ""
    """What is left to the user after `setup`, and what the client does not allow."""
    conversations = ""
    """The conversations that qmd reads, in words, if not all but those of subagents."""
    merging = 'Add "--write" to the arguments to let the agent save memory.'
    """Advice for a user who merges the printed `tools` by hand."""

    def home(self, environment: Environment) -> Path:
        """The client's folder of settings. `setup` takes the client for installed if this exists."""
        raise NotImplementedError

    def tools(self, environment: Environment, launch: Launch) -> list[Edit]:
        """The edits that give the client the MCP server."""
        raise NotImplementedError

    def hooks(self, environment: Environment, launch: Launch) -> list[Edit]:
        """The edits that make the client run `launch.hook(event)`."""
        raise NotImplementedError

    def rules(self, environment: Environment, text: str) -> list[Edit]:
        """The edits that give the model `text`, the rules on using memory, and let it search unasked."""
        return []

    def has_the_plugin(self, environment: Environment) -> bool:
        """True if the user installed qmd through the client itself, which counts as a `setup`."""
        return False

    def memory_folder(self, environment: Environment, folder: Path) -> Path | None:
        """The folder of the client's own notes, for a conversation that started in `folder`."""
        return None

    def sent(self, fields: Record) -> bool:
        """True if this client sent the input of a hook whose command names no client."""
        return False

    def hook_input(self, fields: Record) -> Record:
        """The hook's input, with its fields renamed to those that `qmd.hooks.payload` reads."""
        return fields

    def hook_output(self, event: str, text: str) -> str:
        """The recalled text, which may be empty, in the form that the client reads from a hook."""
        return text

    def transcripts(self, environment: Environment) -> Iterable[Transcript]:
        """The client's conversations, of all projects."""
        return ()

    def archive_of(self, folder: Path) -> Path | None:
        """The folder to which the client moves the transcripts of a folder that the user has added."""
        return None

    def wrote(self, record: Record) -> bool:
        """True if the record has this client's shape and no other's. Only added folders need this."""
        return False

    def read(self, record: Record, line: int, conversation: Conversation) -> Iterator[Reading]:
        """The messages in one record. It must also tell `starts_in` the folder, unless the `Transcript` has that."""
        raise NotImplementedError

    def typed(self, text: str) -> str:
        """A user's message, without what the client has put there."""
        return text


def hook_pattern(event: str) -> str:
    """Matches the command of `Launch.hook` in JSON, wherever qmd is installed."""
    return rf'qmd[^"]* hook {event}\b'


def hook_groups(file: Path, launch: Launch, events: Mapping[str, str], **fields: Any) -> list[Edit]:
    """The edits for hooks in the form that several clients share. `events` maps our names to the client's."""
    edits: list[Edit] = []
    for event, name in events.items():
        hook = {"type": "command", "command": launch.hook(event), "timeout": HOOK_SECONDS, **fields}
        alone_in_its_group = rf'^(?!.*"command": .*"command": ).*{hook_pattern(event)}'
        edits.append(Item(file, ("hooks", name), {"hooks": [hook]}, alone_in_its_group))
    return edits


def transcripts_in(folder: Path, depth: int) -> Iterator[Transcript]:
    """The JSONL transcripts in a folder, and down to `depth` folders below it."""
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
    """A record that was not understood. `status` shows its kind, so that must be a name and not content."""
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
    """Records the first folder that a transcript names, which decides its project."""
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
    """Normalises line ends, and replaces NULs and lone surrogates, which JSON can spell and a note cannot."""
    return re.sub("[\0\ud800-\udfff]", "\ufffd", text.replace("\r\n", "\n").replace("\r", "\n"))


def ran(line: int, command: object, stamp: object) -> Iterator[Message]:
    """The message for a shell command that worked. Its output is never kept."""
    if script := _short_script(command):
        fence = fence_for(script)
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
