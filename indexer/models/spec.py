"""Which model is meant, and where its prepared form lies. Imports nothing heavy."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from indexer.support.digests import sha256_hex

Role = Literal["embed", "rerank"]

DEFAULT_EMBEDDER = "ibm-granite/granite-embedding-97m-multilingual-r2"
DEFAULT_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
_PINNED = {
    DEFAULT_EMBEDDER: "d0638e6c9b1f30388df3fd3187951b547c422883",
    DEFAULT_RERANKER: "1427fd652930e4ba29e8149678df786c240d8825",
}
DEFAULT_MODELS = {"embed": DEFAULT_EMBEDDER, "rerank": DEFAULT_RERANKER}
SERVER_BATCH = 32
"""The most texts in a request to a server. TEI takes no more unless it is told otherwise."""
SAMPLE_SUFFIX = ".sample"
"""The file beside a table that holds its server's vector of a fixed text."""
_LABEL_CHARS = 48
_DIGEST_CHARS = 10
QUIET_ENVIRONMENT = {
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "TRANSFORMERS_VERBOSITY": "error",
}


class Server(NamedTuple):
    """A model that a server runs."""

    url: str
    model: str
    key_variable: str = ""
    query_prefix: str = ""
    document_prefix: str = ""
    allows_http: bool = False
    """Allows plain HTTP to a host other than this machine."""


class ModelSpec(NamedTuple):
    role: Role
    source: str
    """A hub name, with `@revision` if wanted, the absolute path of a folder, or a server's name for its model."""
    server: Server | None = None

    @property
    def is_folder(self) -> bool:
        return not self.server and os.path.isabs(self.source)

    @property
    def repository(self) -> tuple[str, str | None]:
        name, _, revision = self.source.partition("@")
        return name, revision or _PINNED.get(name)

    @property
    def names_the_default(self) -> bool:
        default = DEFAULT_MODELS[self.role]
        if self.server and (self.server.query_prefix or self.server.document_prefix):
            return False
        return self.repository == (default, _PINNED[default])

    @property
    def id(self) -> str:
        """The name of the prepared folder and of the vector space. New files in a local folder make a new model."""
        identity: object = self.repository
        if self.server:  # not its url, so that the server can move
            identity = ["server", self.server.model, self.server.document_prefix]
        if self.is_folder:
            files = sorted(file for file in Path(self.source).glob("*") if file.is_file())
            identity = [self.source, *((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files)]
        name = self.source.partition("@")[0].rstrip("/").rpartition("/")[2]
        label = re.sub(r"[^A-Za-z0-9]+", "-", name)
        digest = sha256_hex(json.dumps([self.role, identity]))
        return f"{label[:_LABEL_CHARS]}-{digest[:_DIGEST_CHARS]}"


class Host(NamedTuple):
    """What this machine offers to the models that run on it."""

    folder: Path
    allow_gpu: bool = True
    environ: Mapping[str, str] = os.environ
    """The caller's variables, which hold the hub's address, proxies and keys."""

    def home(self, spec: ModelSpec) -> Path:
        """The folder of the prepared model."""
        return self.folder / spec.id


def usable_proxy(address: str) -> str:
    """Desktops write `socks://`, which the HTTP client does not know."""
    return address.replace("socks://", "socks5://")
