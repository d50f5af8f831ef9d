"""Reading and checking the config file."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from indexer.errors import QmdError
from indexer.models.spec import Server
from indexer.notes.layers import LAYERS
from indexer.sources.collection import Collection
from indexer.sources.globs import DEFAULT_MASK, TRANSCRIPT_MASK
from indexer.support.atomic import write_atomically
from qmd.config.environment import Environment
from qmd.config.layouts import CONVENTIONS
from qmd.config.location import Location, is_workspace
from retrieval.settings import Settings, with_overrides

MODEL_KEYS = ("embed", "rerank", "generate")
WORKSPACE_COLLECTION = "workspace"
_KEYS = ("collections", "global_context", "models", "layers", "retrieval", "editor_uri", "editor_uri_template")
_COLLECTION_KEYS = ("path", "pattern", "ignore", "update", "includeByDefault", "followLinks", "transcripts", "context")
_NULLS = (None, "", "~", "null")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class UnknownCollectionError(QmdError):
    def __init__(self, name: str) -> None:
        super().__init__(f"Collection not found: {name}; `qmd collection list` shows the names")


class CollectionConfig(NamedTuple):
    collection: Collection
    hook: str
    is_default: bool
    contexts: dict[str, str]


class Config(NamedTuple):
    collections: dict[str, CollectionConfig]
    global_context: str
    editor_uri: str
    models: dict[str, str | Server]
    layer_rules: dict[str, str]
    settings: Settings
    unknown_keys: list[str]

    @property
    def of_notes(self) -> list[Collection]:
        """The collections, without those of transcripts."""
        return [each.collection for each in self.collections.values() if not each.collection.transcripts]

    def context_of(self, collection: str, path: str) -> str | None:
        """The descriptions of the folders that hold the path, outermost first."""
        contexts = self.collections[collection].contexts
        above = [folder for folder in contexts if path.startswith(folder.lstrip("/"))]
        above.sort(key=lambda folder: len(folder.lstrip("/")))
        return "\n\n".join(filter(None, [self.global_context, *map(contexts.get, above)])) or None


def read_source(file: Path) -> str:
    try:
        data = file.read_bytes()
    except FileNotFoundError:
        return ""
    if data.isascii() and b"\0" not in data and b"\r" not in data:
        return data.decode()
    from indexer.sources.decode import decode

    decoded = decode(data)
    if decoded.doubt:
        raise QmdError(decoded.doubt)
    return decoded.text


def _parsed(source: str, location: Location, environment: Environment) -> Config:
    """Parses the config. Importing YAML would be a sixth of a keyword search, so the data is cached on disk."""
    cache = location.paths.beside("config.json")
    cached_source = data = None
    with suppress(OSError, ValueError, TypeError):
        cached_source, data = json.loads(cache.read_bytes())
    if cached_source == source:
        return check_config(data, location, environment)
    from indexer.support.locks import file_lock
    from indexer.support.safe_yaml import load_yaml

    data = load_yaml(source)
    config = check_config(data, location, environment)  # first, so that a key written there by mistake is not copied
    if location.paths.catalog.exists():
        with suppress(OSError), file_lock(location.paths.beside("config.lock"), wait=False) as held:
            if held:
                write_atomically(cache, json.dumps([source, data]).encode(), 0o600)
    return config


def load_config(location: Location, environment: Environment) -> Config:
    try:
        source = read_source(location.config)
        return _parsed(source, location, environment) if source else check_config(None, location, environment)
    except QmdError as error:
        raise QmdError(f"{location.config}: {error}; correct the file") from error


def _mapping(value: Any, name: str) -> Mapping[str, Any]:
    if value in _NULLS:
        return {}
    if not isinstance(value, dict):
        raise QmdError(f"{name} must be a mapping of names to values")
    return value


def _text(value: Any, name: str) -> str:
    if value in _NULLS:
        return ""
    if not isinstance(value, str):
        raise QmdError(f"{name} must be text")
    return value


def _flag(value: Any, name: str, *, default: bool) -> bool:
    word = _text(value, name).lower()
    if word and word not in _BOOLEANS:
        raise QmdError(f"{name} must be true or false")
    return _BOOLEANS.get(word, default)


def _texts(value: Any, name: str) -> dict[str, str]:
    return {key: _text(item, f"{name}.{key}") for key, item in _mapping(value, name).items()}


def check_name(name: str) -> None:
    if not name.strip() or not name.isprintable():
        raise QmdError(f"'{name}' cannot name a collection; choose one that is not blank and has no control characters")


def mask_for(mask: str, *, transcripts: bool) -> str:
    """Replaces the default pattern for a collection of transcripts, which are not Markdown."""
    return TRANSCRIPT_MASK if transcripts and mask == DEFAULT_MASK else mask


def _collection(name: str, value: Any, base: Path, environment: Environment) -> CollectionConfig:
    check_name(name)
    label = f"collections.{name}"
    fields = _mapping(value, label)
    path = _text(fields.get("path"), f"{label}.path")
    if not path:
        raise QmdError(f"{label} needs a path")
    rules = fields.get("ignore")
    if not isinstance(rules, list):
        rules = [rules]
    ignore = tuple(filter(None, (_text(rule, f"{label}.ignore") for rule in rules)))
    is_default = _flag(fields.get("includeByDefault"), f"{label}.includeByDefault", default=True)
    follow_links = _flag(fields.get("followLinks"), f"{label}.followLinks", default=False)
    transcripts = _flag(fields.get("transcripts"), f"{label}.transcripts", default=False)
    mask = mask_for(_text(fields.get("pattern"), f"{label}.pattern") or DEFAULT_MASK, transcripts=transcripts)
    root = str(environment.path(path, base))
    collection = Collection(name, root, CONVENTIONS, mask, ignore, follow_links, transcripts)
    return CollectionConfig(
        collection,
        _text(fields.get("update"), f"{label}.update"),
        is_default,
        _texts(fields.get("context"), f"{label}.context"),
    )


def _model(role: str, value: Any) -> str | Server:
    label = f"models.{role}"
    if role not in ("embed", "rerank") or not isinstance(value, dict):
        return _text(value, label)
    from qmd.config.servers import check_server

    allows_http = _flag(value.get("allowHttp"), f"{label}.allowHttp", default=False)
    return check_server(_texts(value, label), label, allows_http=allows_http)


def _has_only_its_workspace(location: Location, collections: dict[str, CollectionConfig]) -> bool:
    """True if the only notes are those that qmd sets up by itself."""
    notes = [each.collection for each in collections.values() if not each.collection.transcripts]
    if location.project is None or len(notes) != 1:
        return False
    automatic = (WORKSPACE_COLLECTION, str(location.project), DEFAULT_MASK)
    return (notes[0].name, notes[0].root, notes[0].mask) == automatic and is_workspace(location.project)


def check_config(data: Any, location: Location, environment: Environment) -> Config:
    """Validates parsed YAML. Its scalars are text, so that a collection may be called `no` or `2026`."""
    data = _mapping(data, "the file")
    listed = _mapping(data.get("collections"), "collections")
    layers = _mapping(data.get("layers"), "layers")
    collections = {name: _collection(name, value, location.base, environment) for name, value in listed.items()}
    if _has_only_its_workspace(location, collections):
        own = collections[WORKSPACE_COLLECTION]
        collections[WORKSPACE_COLLECTION] = own._replace(collection=own.collection._replace(is_automatic=True))
    rules = _texts(layers.get("rules"), "layers.rules")
    for layer in rules.values():
        if layer not in LAYERS:
            raise QmdError(f"layers.rules names the unknown layer '{layer}'; choose from {', '.join(LAYERS)}")
    overrides = {
        **_mapping(data.get("retrieval"), "retrieval"),
        "shares": _mapping(layers.get("budgets"), "layers.budgets"),
    }
    models = {role: _model(role, value) for role, value in _mapping(data.get("models"), "models").items()}
    unknown = [key for key in data if key not in _KEYS]
    unknown += [
        f"collections.{name}.{key}" for name, value in listed.items() for key in value if key not in _COLLECTION_KEYS
    ]
    unknown += [f"layers.{key}" for key in layers if key not in ("rules", "budgets")]
    unknown += [f"models.{key}" for key in models if key not in MODEL_KEYS]
    unknown_settings: list[str] = []
    settings = with_overrides(Settings(), overrides, unknown_settings)
    unknown += [f"retrieval.{name}".replace("retrieval.shares.", "layers.budgets.") for name in unknown_settings]
    return Config(
        collections=collections,
        global_context=_text(data.get("global_context"), "global_context"),
        editor_uri=_text(data.get("editor_uri") or data.get("editor_uri_template"), "editor_uri"),
        models=models,
        layer_rules=rules,
        settings=settings,
        unknown_keys=unknown,
    )
