"""The OpenClaw plugin's tools and settings."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.released.servers import describe_schema

HOST = """
const tools = {};
(await import(process.argv[1])).default.register({
  pluginConfig: { write: true },
  registerTool: (make, { names }) => (tools[names[0]] = make({ senderIsOwner: true }).parameters),
  registerMemoryCapability: () => {},
});
console.log(JSON.stringify(tools));
"""


def tool_schemas(folder):
    if not shutil.which("node"):
        pytest.skip("the plugin's tests need Node.js")
    command = ["node", "--input-type=module", "-e", HOST, folder / "index.js"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def describe(box):
    (folder,) = map(Path, box.run("setup", "openclaw", "--json").json["plugins"]["load"]["paths"])
    manifest = json.loads((folder / "openclaw.plugin.json").read_bytes())
    yield f"id {manifest['id']}"
    yield from describe_schema("config", manifest["configSchema"], {})
    for name, schema in tool_schemas(folder).items():
        yield from describe_schema(f"tool {name}", schema, {})
