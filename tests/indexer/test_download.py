"""A hub and a SOCKS5 proxy on loopback."""

import hashlib
import json
import os
import select
import socket
import threading
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingTCPServer

import pytest

from indexer.errors import QmdError
from indexer.models.local.prepare import download
from indexer.models.spec import Host, ModelSpec
from indexer.monitor import Monitor

pytestmark = pytest.mark.slow  # each download starts a process

COMMIT = "c0ffee" * 6 + "c0de"
SPEC = ModelSpec("embed", f"maker/tiny@{COMMIT}")
WEIGHTS = bytes(range(250)) * 100_000
DIGEST = hashlib.sha256(WEIGHTS).hexdigest()
HUB_NAME = "hub.localhost"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        body = WEIGHTS
        if "/tree/" in self.path:
            large = {"oid": DIGEST, "size": len(WEIGHTS), "pointerSize": 1}
            file = {"type": "file", "path": "model.safetensors", "size": len(WEIGHTS), "oid": COMMIT, "lfs": large}
            body = json.dumps([file]).encode()
        self.send_response(200)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", f'"{DIGEST}"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        body = self.do_HEAD()
        time.sleep(0.3)  # a bar is redrawn at most every 0.1 s, and loopback can deliver it all sooner
        self.wfile.write(body[:-1000])
        if body is WEIGHTS:
            self.server.may_finish.wait(20)
        self.wfile.write(body[-1000:])

    def log_message(self, *_):
        pass


class Proxy(StreamRequestHandler):
    """It leads to the hub alone."""

    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\x05\x00")
        name_length = self.rfile.read(5)[4]
        self.server.asked_for.add(self.rfile.read(name_length + 2)[:-2].decode())
        self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        with socket.create_connection(self.server.hub_address) as hub:
            other_end = {hub: self.connection, self.connection: hub}
            while True:
                source = select.select(list(other_end), [], [])[0][0]
                data = source.recv(1 << 20)
                if not data:
                    return
                other_end[source].sendall(data)


@pytest.fixture
def servers():
    hub, proxy = ThreadingHTTPServer(("127.0.0.1", 0), Hub), ThreadingTCPServer(("127.0.0.1", 0), Proxy)
    hub.may_finish, proxy.hub_address, proxy.asked_for = threading.Event(), hub.server_address, set()
    proxy.daemon_threads = True
    with ExitStack() as stack:
        for server in (hub, proxy):
            stack.enter_context(server)
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            stack.callback(server.shutdown)
        yield hub, proxy


def host_behind(servers, folder, scheme):
    hub, proxy = servers
    variables = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    variables["ALL_PROXY"] = f"{scheme}://127.0.0.1:{proxy.server_address[1]}"
    variables["HF_ENDPOINT"] = f"http://{HUB_NAME}:{hub.server_port}"
    return Host(
        folder, environ=variables | {"HF_HOME": str(folder), "HF_HUB_CACHE": str(folder), "HF_HUB_OFFLINE": "0"}
    )


def test_a_model_comes_through_a_socks_proxy_with_progress_and_again_if_it_is_damaged(servers, tmp_path):
    hub, proxy = servers
    steps = []

    def progress(done, total):
        steps.append((done, total))
        if done:
            hub.may_finish.set()

    folder = download(host_behind(servers, tmp_path, "socks5"), SPEC, Monitor(progress=progress))
    file = Path(folder, "model.safetensors")
    assert file.read_bytes() == WEIGHTS
    assert proxy.asked_for == {HUB_NAME}
    assert any(0 < done < total for done, total in steps)
    assert steps[-1] == (25, 25)

    file.write_bytes(bytes(len(WEIGHTS)))
    download(host_behind(servers, tmp_path, "socks"), SPEC, Monitor())
    assert file.read_bytes() == WEIGHTS


def test_a_proxy_that_cannot_be_used_is_named(servers, tmp_path):
    with pytest.raises(QmdError, match=r"socks4.*the proxy in ALL_PROXY"):
        download(host_behind(servers, tmp_path, "socks4"), SPEC, Monitor())
