"""A scratch workspace with its own config and cache, and ways to run qmd in it."""

import json
import os
import shlex
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import qmd
from qmd.cli.dispatch import dispatch
from qmd.cli.invocation import Invocation
from qmd.config.environment import Environment

REPOSITORY = Path(__file__).parents[1]
EXAMPLES = REPOSITORY / "examples"
FIXTURES = REPOSITORY / "tests/fixtures"
QMD = str(Path(sys.executable).with_name("qmd"))
NOW = "2026-12-23T10:00"  # a Wednesday
TOKEN = "ghp_" + "a1B2c3D4e5" * 4


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


class Sandbox:
    def __init__(self, base, **variables):
        self.base, self.root = Path(base), Path(base) / "notes"
        (self.root / "memory").mkdir(parents=True)
        (self.base / "home").mkdir()
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("QMD_", "XDG_", "INDEX_"))
        }
        self.env = {
            **inherited,
            "HOME": str(self.base / "home"),
            "TZ": "UTC",
            "QMD_NOW": NOW,
            "QMD_DEBUG": "1",
            **variables,
        }

    @property
    def memory(self):
        return qmd.Memory(self.root, env=self.env)

    @property
    def catalog(self):
        local = self.root / ".qmd/index.sqlite"
        return Path(
            self.env.get("INDEX_PATH") or (local if local.exists() else self.base / "home/.cache/qmd/index.sqlite")
        )

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def read(self, path):
        return (self.root / path).read_text(encoding="utf-8")

    def index(self, notes, *, embed=False):
        for path, content in notes.items():
            self.write(path, content)
        result = self.ok("update")
        if embed:
            self.ok("embed")
        return result

    def configure(self, text):
        """Write the user's own config, where `{root}` stands for the workspace."""
        file = self.base / "home/.config/qmd/index.yml"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text.replace("{root}", str(self.root)), encoding="utf-8")
        return file

    def call(self, *argv, terminal=False, **variables):
        """The command, run in this process."""
        out, err = [], []
        environment = Environment(self.root, {**self.env, **variables})
        status = dispatch(
            list(map(str, argv)),
            Invocation(environment, out.append, err.append, (terminal, terminal), time.monotonic()),
        )
        result = Result(status, b"".join(out).decode(), b"".join(err).decode())
        assert "Traceback" not in result.err, result.err
        return result

    def ok(self, *argv, **options):
        result = self.call(*argv, **options)
        assert result.status == 0, result.err
        return result

    def fails(self, *argv, **options):
        result = self.call(*argv, **options)
        assert result.status == 1, result
        return result.err

    def json(self, *argv, **options):
        return self.call(*argv, "--json", **options).json

    def files(self, *argv, command="search"):
        return [hit["file"].split("/", 3)[3] for hit in self.json(command, *argv)]

    def recalled(self, *argv):
        return "\n".join(hit["snippet"] for hit in self.json("memory_search", *argv)["results"])

    def start(self, *argv, stdin=subprocess.DEVNULL, preexec_fn=None, **variables):
        """The installed command."""
        return subprocess.Popen(
            [QMD, *map(str, argv)],
            cwd=self.root,
            env={**self.env, **variables},
            encoding="utf-8",
            preexec_fn=preexec_fn,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def run(self, *argv, input=None, **options):
        process = self.start(*argv, stdin=subprocess.DEVNULL if input is None else subprocess.PIPE, **options)
        out, err = process.communicate(input, timeout=600)
        assert "Traceback" not in err, err
        return Result(process.returncode, out, err)

    def snapshot(self):
        """Every note's bytes."""
        files = (file for file in self.root.rglob("*") if file.is_file() and ".qmd" not in file.parts)
        return {file.relative_to(self.root).as_posix(): file.read_bytes() for file in files}


def catalog_rows(file):
    """What an index holds, without the ids that depend on its history."""
    with closing(sqlite3.connect(file)) as db:
        return db.execute(
            "SELECT path, title, layer, digest, qmd_entries.id & 0xffffffff, key, day, tags, start_line, end_line,"
            " shape, headings, lead, text"
            " FROM qmd_entries JOIN documents ON documents.id = qmd_entries.id >> 32 ORDER BY 1, 5"
        ).fetchall()


def fresh_build(box, *, embed=False):
    """The catalog of a new index over the same notes."""
    folder = box.base / f"fresh-{time.monotonic_ns()}"
    elsewhere = {"QMD_CONFIG_DIR": str(folder), "INDEX_PATH": str(folder / "index.sqlite")}
    for command in ["update", *["embed"] * embed]:
        box.ok(command, **elsewhere)
    return folder / "index.sqlite"


def commands_in(refusal):
    """The arguments of each command that it prints."""
    return [shlex.split(line)[1:] for line in refusal.split("\n") if line.startswith("  qmd ")]


def bytes_under(folder):
    return b"".join(file.read_bytes() for file in Path(folder).rglob("*") if file.is_file())
