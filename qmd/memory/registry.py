"""A verb is declared once. The Python API, the command line and the MCP server all read it from here."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, Any, Concatenate, NamedTuple, ParamSpec

from indexer.monitor import warning_fields
from qmd.config.layouts import Layout
from qmd.memory.notefile import NoteFile
from qmd.memory.workspace import Workspace
from qmd.signatures import keyword
from retrieval.reply.quoting import without_frame_tags

if TYPE_CHECKING:
    from qmd.api import Memory

Arguments = ParamSpec("Arguments")

Apply = Annotated[bool, "Carry out the plan, rather than only showing it."]


@dataclass(frozen=True)
class Reply:
    text: str
    """For a person, or a prompt."""
    data: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    masked: bool = False
    is_file_content: bool = False
    """Whether `text` must be kept to the byte. Its secrets are then covered already."""

    def to_json(self) -> dict[str, Any]:
        reply = {**self.data, "text": self.text, **warning_fields(self.warnings)}
        if self.masked:
            reply["masked"] = True
        return reply


class Verb(NamedTuple):
    name: str
    function: Callable[..., Reply]
    writes: bool
    replaces: bool
    """Whether it can replace or remove a note's text, if only with a flag. MCP clients are told."""
    tool: str | None
    """Its name over MCP, if agents call it."""
    layout: Layout | None
    """The layout in which MCP offers it; None for all."""

    @property
    def summary(self) -> str:
        return inspect.getdoc(self.function) or ""

    def parameters(self) -> Iterator[tuple[inspect.Parameter, Any, str]]:
        """Each with its type and its description."""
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


VERBS: dict[str, Verb] = {}


def verb(
    name: str | None = None,
    *,
    writes: bool = False,
    replaces: bool = False,
    tool: bool | str = False,
    layout: Layout | None = None,
) -> Callable[[Callable[Concatenate[Workspace, Arguments], Reply]], Callable[Concatenate["Memory", Arguments], Reply]]:
    def declare(
        function: Callable[Concatenate[Workspace, Arguments], Reply],
    ) -> Callable[Concatenate["Memory", Arguments], Reply]:
        verb_name = name or function.__name__
        tool_name = f"memory_{verb_name}" if tool is True else tool or None
        declared = VERBS[verb_name] = Verb(verb_name, function, writes, replaces, tool_name, layout)

        def call(memory: "Memory", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Reply:
            index = memory._open(reveal=bool(kwargs.pop("reveal", False)))
            return declared.run(Workspace(index), *args, **kwargs)

        call.__name__ = function.__name__
        call.__doc__ = function.__doc__
        own = [parameter for parameter, _, _ in declared.parameters()]
        first = inspect.Parameter("memory", inspect.Parameter.POSITIONAL_ONLY)
        call.__signature__ = inspect.Signature([first, *own, keyword("reveal", bool, False)], return_annotation=Reply)  # type: ignore[attr-defined]
        return call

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
