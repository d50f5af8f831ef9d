"""Arguments as models send them: under another name, empty, in another shape, or unknown to the tool."""

import json
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp.types import CallToolResult, InputRequiredResult
from pydantic import ValidationError
from pydantic.alias_generators import to_camel

from indexer.monitor import Coded
from qmd.secrets.masking import Masker

Schema = Mapping[str, Any]

_SYNONYMS = {"limit": "maxResults"}
_MOST_CHARS_QUOTED = 200
_TYPE_NAMES = {"string": "a string", "integer": "a whole number", "number": "a number", "boolean": "true or false"}

call_warnings: ContextVar[tuple[str, ...]] = ContextVar("call_warnings", default=())
"""The warnings about the arguments of the current call."""


def _is_blank(value: Any) -> bool:
    return value is None or value in ([], {}) or (isinstance(value, str) and not value.strip())


def _choices(schema: Schema) -> list[Schema]:
    return [choice for choice in schema.get("anyOf", [schema]) if choice.get("type") != "null"]


def _as_meant(name: str, value: Any, schema: Schema) -> Any:
    takes_a_list = any(choice.get("type") == "array" for choice in _choices(schema))
    if name == "where" and isinstance(value, dict):
        value = [f"{key}={str(item).lower() if isinstance(item, bool) else item}" for key, item in value.items()]
    elif takes_a_list and isinstance(value, str) and value.lstrip().startswith(('["', "[{", "[]")):
        with suppress(ValueError):
            value = json.loads(value)
    if takes_a_list and not isinstance(value, list):
        value = [value]
    if isinstance(value, list):
        value = [item for item in value if not _is_blank(item)]
        if name == "layer" and all(isinstance(item, str) for item in value):
            return ",".join(value)
    return value


def understood(arguments: Mapping[str, Any], schema: Schema) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The arguments under their own names and in their own shapes, and a warning of any that are left out."""
    known = schema.get("properties", {})
    shaped = {name: _as_meant(name, value, known.get(name, {})) for name, value in arguments.items()}
    required = {name for name in schema.get("required", ()) if isinstance(shaped.get(name), str)}
    given = {name: value for name, value in shaped.items() if name in required or not _is_blank(value)}
    taken = {name: value for name, value in given.items() if name in known}
    ignored = []
    for name, value in given.items():
        if name in known:
            continue
        meant = _SYNONYMS.get(name) or to_camel(name)
        if meant not in known or taken.setdefault(meant, value) != value:
            ignored.append(name)
    if not ignored:
        return taken, ()
    listed = ", ".join(ignored)[:_MOST_CHARS_QUOTED]
    return taken, (Coded(f"ignored: {listed}. The arguments are: {', '.join(known) or 'none'}", "unknown_argument"),)


def _described(schema: Schema) -> str:
    if "enum" in schema:
        return f"one of {', '.join(schema['enum'])}"
    if schema.get("type") == "array":
        most = f" up to {schema['maxItems']}" if "maxItems" in schema else ""
        return f"a list of{most} {'{type: lex, vec or hyde, query: text}' if '$ref' in schema['items'] else 'strings'}"
    least = f" of at least {schema['minimum']}" if "minimum" in schema else ""
    return _TYPE_NAMES[schema["type"]] + least


def refusal(error: ValidationError, arguments: Mapping[str, Any], schema: Schema) -> str:
    """A message that says what each wrong argument should be."""
    problems = []
    for name in dict.fromkeys(str(problem["loc"][0]) for problem in error.errors()):
        wanted = " or ".join(map(_described, _choices(schema["properties"][name])))
        given = json.dumps(arguments.get(name), ensure_ascii=False)[:_MOST_CHARS_QUOTED]
        problems.append(f"`{name}` must be {wanted}, " + (f"not {given}" if name in arguments else "and is missing"))
    return Masker(enabled=True).mask("; ".join(problems))


class LenientServer(MCPServer):
    """A server that tidies the arguments first. The SDK would drop an unknown one without a word."""

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        schema = {tool.name: tool.input_schema for tool in await self.list_tools()}.get(name, {})
        arguments, warnings = understood(arguments, schema)
        token = call_warnings.set(warnings)
        try:
            return await super().call_tool(name, arguments, context)
        except ToolError as error:
            if isinstance(error.__cause__, ValidationError) and not isinstance(error, UnexpectedToolError):
                raise ToolError(refusal(error.__cause__, arguments, schema)) from error
            raise
        finally:
            call_warnings.reset(token)
