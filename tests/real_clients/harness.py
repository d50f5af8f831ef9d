"""A scratch home folder, a stand-in model server on loopback, and what a driver of a real client must offer."""

import json
import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

from tests.helpers import QMD, REPOSITORY

INSTALLS = REPOSITORY / "build/clients"
NODE = "node@24.21.0"


def npm_install(name, *packages):
    """Once. Returns the folder of its programs."""
    folder = INSTALLS / name
    done = folder / "installed"
    if not done.exists() or done.read_text() != " ".join(packages):
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", *packages], check=True)
        done.write_text(" ".join(packages))
    return folder / "node_modules/.bin"


class Say(NamedTuple):
    text: str


class Shell(NamedTuple):
    command: str


class Call(NamedTuple):
    """Of one of qmd's tools, by qmd's name for it."""

    tool: str
    arguments: dict


class Model:
    """Plays the `steps` of a turn in order, and records each request that a driver takes for the agent's own."""

    def __init__(self, driver):
        self.steps = []
        self.requests = []
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
                step = Say("Untitled")
                if driver.is_a_turn(self.path, body):
                    model.requests.append(body)
                    step = model.steps.pop(0) if model.steps else Say("Done.")
                content_type, text = driver.answer(self.path, body, step)
                self.send_response(200)
                self.send_header("content-type", content_type)
                self.send_header("content-length", str(len(text.encode())))
                self.end_headers()
                self.wfile.write(text.encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def events(*named):
    """Server-sent events, each a name or None, and its data."""
    lines = [(f"event: {name}\n" if name else "") + f"data: {json.dumps(data)}\n\n" for name, data in named]
    return "text/event-stream", "".join(lines)


class Home:
    """Nothing of the developer's own environment reaches a client, so none finds an account or a key."""

    def __init__(self, base, variables):
        self.folder = Path(base) / "home"
        self.project = self.folder / "shop"
        self.project.mkdir(parents=True)
        path = [str(npm_install("node", NODE).parent / "node/bin"), "/usr/local/bin", "/usr/bin", "/bin"]
        self.env = {"HOME": str(self.folder), "PATH": os.pathsep.join(path), "LANG": "C.UTF-8", **variables}
        self.run([shutil.which("git"), "init", "--quiet"])

    def run(self, command, *, cwd=None, timeout=180, **variables):
        cwd = cwd or self.project
        done = subprocess.run(
            list(map(str, command)), cwd=cwd, env={**self.env, "PWD": str(cwd), **variables}, timeout=timeout,
            stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace", check=False,
        )  # fmt: skip
        assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    def qmd(self, *argv, **options):
        return self.run([QMD, *argv], **options)


class Driver:
    """Each file in `drivers/` has one, named `DRIVER`."""

    name = ""

    def __init__(self, home):
        self.home = home
        self.model = Model(self)

    def prepare(self):
        """Installs the client, and gives it settings of a user's own: the stand-in, and all that reaches out off."""
        raise NotImplementedError

    def settings(self):
        """Its settings, as a value that `setup --remove --apply` must bring back."""
        raise NotImplementedError

    def after_setup(self):
        """What `setup` leaves to the user."""

    def run(self, prompt, folder):
        """A new conversation of one turn."""
        raise NotImplementedError

    def is_a_turn(self, path, body):
        """As against a request for a title, or a count of tokens."""
        raise NotImplementedError

    def answer(self, path, body, step):
        """The content type and the text of the model's response."""
        raise NotImplementedError

    def tools_in(self, body):
        raise NotImplementedError

    def converse(self, prompt, *steps, folder=None):
        """Returns the model's requests."""
        self.model.steps[:] = steps
        self.model.requests = []
        self.run(prompt, folder or self.home.project)
        assert self.model.requests, "the client asked the model nothing"
        assert not self.model.steps, "the client ended its turn early"
        return self.model.requests

    def close(self):
        self.model.close()
