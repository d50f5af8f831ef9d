"""A verb is declared once. The Python API, the command line and the MCP server all read it from here."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypeVar

from indexer.monitor import warning_fields
from qmd.config.layouts import Layout
from qmd.memory.notefile import NoteFile
from qmd.memory.workspace import Workspace
from qmd.signatures import keyword
from retrieval.reply.quoting import without_frame_tags

if TYPE_CHECKING:
    from qmd.api import Memory

Apply = Annotated[bool, "Carry out the plan, rather than only showing it."]


@dataclass(frozen=True)
class Reply:
    text: str
    """The reply as a person or a model reads it."""
    data: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    masked: bool = False
    is_file_content: bool = False
    """Whether `text` must be kept to the byte. Its secrets are then masked already."""

    def to_json(self) -> dict[str, Any]:
        reply = {**self.data, "text": self.text, **warning_fields(self.warnings)}
        if self.masked:
            reply["masked"] = True
        return reply


class Group(Enum):
    """The sections of `qmd memory --help`, in order."""

    RECALL = "Recall"
    WRITE = "Write"
    CORRECT = "Keep it true"
    INSPECT = "See what is there"
    TIDY = "Tidy and carry"
    DORY = "Resume a task (dory layout)"
    BRAIN = "Events and facts (brain layout)"
    TREE = "Branches and their queue (tree layout)"
    HIDDEN = ""


class Verb(NamedTuple):
    name: str
    function: Callable[..., Reply]
    writes: bool
    replaces: bool
    tool: str | None
    layout: Layout | None
    group: Group

    @property
    def summary(self) -> str:
        return inspect.getdoc(self.function) or ""

    def parameters(self) -> Iterator[tuple[inspect.Parameter, Any, str]]:
        """The caller's parameters, each with its type and its description."""
        for parameter in list(inspect.signature(self.function).parameters.values())[1:]:
            yield parameter, parameter.annotation.__origin__, parameter.annotation.__metadata__[0]

    def run(self, workspace: Workspace, /, *args: Any, **kwargs: Any) -> Reply:
        index = workspace.index
        with workspace.accounting():
            reply = self.function(workspace, *args, **kwargs)
        masker = index.masker
        text = reply.text if reply.is_file_content else without_frame_tags(masker.mask(reply.text))
        data = masker.mask_all(reply.data)
        return replace(reply, text=text, data=data, warnings=list(index.warnings), masked=bool(masker.masked))

    def python_function(self) -> Callable[..., Reply]:
        """The verb as `qmd.memory` offers it: with a `Memory` in place of the workspace."""

        def call(memory: "Memory", /, *args: Any, reveal: bool = False, **kwargs: Any) -> Reply:
            return self.run(Workspace(memory._open(reveal=reveal)), *args, **kwargs)

        call.__name__ = self.function.__name__
        call.__doc__ = self.function.__doc__
        own = [parameter for parameter, _, _ in self.parameters()]
        first = inspect.Parameter("memory", inspect.Parameter.POSITIONAL_ONLY)
        call.__signature__ = inspect.Signature([first, *own, keyword("reveal", bool, False)], return_annotation=Reply)  # type: ignore[attr-defined]
        return call


VERBS: dict[str, Verb] = {}

Function = TypeVar("Function", bound=Callable[..., Reply])


def verb(
    name: str | None = None,
    *,
    group: Group | None = None,
    writes: bool = False,
    replaces: bool = False,
    tool: bool | str = False,
    layout: Layout | None = None,
) -> Callable[[Function], Function]:
    """Declare a function as a verb. It takes a `Workspace`, and then parameters annotated with their description.

    name: the subcommand, if that is not the function's name.
    group: its place in the help. By default, `WRITE` or `RECALL`.
    writes: it always writes, so it runs in the caller's process, and MCP offers it only with `--write`.
    replaces: it can replace or remove a note's text, if only with a flag. MCP clients are told.
    tool: MCP offers it, as `memory_NAME` or under the given name.
    layout: MCP offers it only in a workspace of this layout.
    """

    def declare(function: Function) -> Function:
        verb_name = name or function.__name__
        if verb_name in VERBS:
            raise ValueError(f"the verb '{verb_name}' is declared in {VERBS[verb_name].function.__module__} already")
        tool_name = f"memory_{verb_name}" if tool is True else tool or None
        place = group or (Group.WRITE if writes else Group.RECALL)
        VERBS[verb_name] = Verb(verb_name, function, writes, replaces, tool_name, layout, place)
        return function

    return declare


def plan_reply(steps: list[str], *, apply: bool, **data: Any) -> Reply:
    if not steps:
        return Reply("Nothing to do.", {"plan": [], "applied": apply, **data})
    closing = "✓ Done." if apply else "This is only the plan; add --apply to carry it out."
    return Reply("\n".join([*steps, closing]), {"plan": steps, "applied": apply, **data})


def saved(note: NoteFile, line: int, remark: str = "", **data: object) -> Reply:
    """The reply to a write. Call this once the edit has ended, since only then is the line's place known."""
    line = note.on_disk(line)
    return Reply(f"✓ Saved to {note.path}:{line}{remark}", {"path": note.path, "line": line, **data})
