"""A project's config may come with a checkout, so its hooks, outside paths, links, models and servers need approval."""

import json
from pathlib import Path

from indexer.errors import QmdError
from indexer.models.spec import DEFAULT_EMBEDDER, DEFAULT_RERANKER, Server
from indexer.support.atomic import write_atomically
from qmd.config.environment import Environment
from qmd.config.loading import Config
from qmd.config.location import Location
from qmd.config.models import is_foreign_model


def _is_outside(root: str, project: Path) -> bool:
    return not Path(root).resolve().is_relative_to(project.resolve())


def requests(location: Location, config: Config) -> list[str]:
    """What the config asks for that needs approval."""
    if location.project is None:
        return []
    asked = [f"update hook of '{name}': {each.hook}" for name, each in config.collections.items() if each.hook]
    for name, each in config.collections.items():
        if _is_outside(each.collection.root, location.project):
            asked.append(f"path of '{name}', outside the project: {Path(each.collection.root).resolve()}")
        if each.collection.follow_links:
            asked.append(f"following the links in '{name}', wherever they lead")
    for role, source in config.models.items():
        if isinstance(source, Server):
            key = f"the key in {source.key_variable}" if source.key_variable else "no key"
            asked.append(f"{role} server: sending notes and questions to {source.url}, with {key}, for {source.model}")
            if source.allows_http:
                asked.append(f"{role} server: sending them unencrypted (allowHttp)")
        elif source not in ("", DEFAULT_EMBEDDER, DEFAULT_RERANKER) and not is_foreign_model(source):
            asked.append(f"{role} model: {source}")
    return asked


def _store(environment: Environment) -> Path:
    return environment.config_folder / "trusted.json"


def approvals(environment: Environment) -> dict[str, dict[str, object]]:
    try:
        stored = json.loads(_store(environment).read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError:
        stored = None
    if not isinstance(stored, dict) or not all(isinstance(record, dict) for record in stored.values()):
        raise QmdError(f"{_store(environment)} is damaged; delete it and run `qmd trust` again")
    return stored


def is_trusted(location: Location, config: Config, environment: Environment, *, by_variable: bool = True) -> bool:
    asked = requests(location, config)
    if not asked or (by_variable and any(map(environment.flag, ("QMD_TRUST_LOCAL_CONFIG", "QMD_TRUST_UPDATE_HOOKS")))):
        return True
    return approvals(environment).get(str(location.config.resolve()), {}).get("approved") == asked


def _record(location: Location, environment: Environment, record: dict[str, object] | None) -> bool:
    from indexer.support.locks import file_lock

    with file_lock(_store(environment).with_name(".trusted.lock")):
        stored = approvals(environment)
        existed = stored.pop(str(location.config.resolve()), None) is not None
        if record:
            stored[str(location.config.resolve())] = record
        write_atomically(_store(environment), json.dumps(stored, indent=2).encode(), 0o600)
    return existed


def approve(location: Location, config: Config, environment: Environment) -> None:
    asked = requests(location, config)
    if asked:
        _record(
            location, environment, {"approved": asked, "trustedAt": environment.now().isoformat(timespec="seconds")}
        )


def revoke(location: Location, environment: Environment) -> bool:
    return _record(location, environment, None)


def restricted(location: Location, config: Config) -> Config:
    """The config without what needs approval."""
    project = location.project or Path()
    inside = {name: each for name, each in config.collections.items() if not _is_outside(each.collection.root, project)}
    harmless = {
        name: each._replace(hook="", collection=each.collection._replace(follow_links=False))
        for name, each in inside.items()
    }
    return config._replace(collections=harmless, models={})
