"""The MCP tools with their arguments and replies, and the HTTP routes."""

import json

from tests.mcp_clients import serving, talk
from tests.released.replies import describe_value, fill

SEARCHES = [{"type": "lex", "query": "kiln token"}]
CALLS = [
    ("memory_search", {"query": "kiln token"}),
    ("memory_search", {"query": "celadon"}),
    ("memory_get", {"path": "memory/2026-12-22.md", "from": 4, "lines": 1}),
    ("memory_get", {"path": "memory/2030-01-01.md"}),
    ("memory_recall", {"query": "kiln"}),
    ("query", {"searches": SEARCHES}),
    ("get", {"file": "memory/2026-12-22.md"}),
    ("multi_get", {"pattern": "*.md", "maxBytes": 1000}),
    ("status", {}),
]
QUERY_BODY = {
    "searches": SEARCHES,
    "limit": 9,
    "minScore": 0.01,
    "candidateLimit": 9,
    "collections": ["workspace"],
    "intent": "pottery",
    "rerank": False,
}


def describe(box):
    fill(box)
    lines = []

    async def conversation(client):
        for tool in (await client.list_tools()).tools:
            lines.extend(describe_schema(f"tool {tool.name}", tool.input_schema, tool.input_schema))
        for template in (await client.list_resource_templates()).resource_templates:
            lines.append(f"resource {template.uri_template}")
        for name, arguments in CALLS:
            result = await client.call_tool(name, arguments)
            assert not result.is_error, result
            lines.extend(describe_value(f"reply of {name}: ", result.model_dump(by_alias=True, exclude_none=True)))

    with serving(box, "--write", "--format", "json") as (port, request):
        talk(box, conversation, url=f"http://127.0.0.1:{port}/mcp")
        lines.extend(describe_value("GET /health: ", json.loads(request("GET", "/health")[1])))
        for route in ("/query", "/search"):
            lines.extend(describe_route(request, route))
    return lines


def describe_route(request, route):
    for body in (QUERY_BODY, {}):
        status, reply = request("POST", route, body)
        yield from describe_value(f"POST {route} {status}: ", json.loads(reply))
    for key in QUERY_BODY:
        # An unknown key is ignored, so only a known one can have the wrong type.
        if request("POST", route, {**QUERY_BODY, key: [{"no": "such"}]})[0] == 400:
            yield f"POST {route} takes {key}"


def describe_schema(path, schema, root):
    """What a JSON schema accepts."""
    if "$ref" in schema:
        schema = root["$defs"][schema["$ref"].rpartition("/")[2]]
    if schema.get("default") is not None:
        yield f"{path} defaults to {json.dumps(schema['default'])}"
    for choice in schema.get("anyOf", ()):
        yield from describe_schema(path, choice, root)
    for value in schema.get("enum", ()):
        yield f"{path} takes {json.dumps(value)}"
    if "type" in schema:
        yield f"{path} takes {schema['type']}"
    if "items" in schema:
        yield from describe_schema(f"{path}[]", schema["items"], root)
    if schema.get("type") == "object":
        yield f"{path} needs: {', '.join(sorted(schema.get('required', ()))) or 'nothing'}"
        for name, inner in schema.get("properties", {}).items():
            yield from describe_schema(f"{path}.{name}", inner, root)
