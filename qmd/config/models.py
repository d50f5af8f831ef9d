"""Which embedder and reranker the config or the variables choose."""

from indexer.models.spec import DEFAULT_MODELS, Role, Server
from qmd.config.environment import Environment
from qmd.config.loading import Config
from qmd.config.location import Location


def is_foreign_model(source: str | Server) -> bool:
    """True for tobi/qmd's GGUF models, which are ignored."""
    return isinstance(source, str) and (source.startswith("hf:") or source.lower().endswith(".gguf"))


def named_model(role: str, config: Config, environment: Environment) -> str | Server:
    """The model as the user wrote it, or an empty string."""
    return config.models.get(role) or environment.get(f"QMD_{role.upper()}_MODEL")


def model_source(role: Role, config: Config, location: Location, environment: Environment) -> str | Server:
    """A hub name, the absolute path of a folder, or a server."""
    named = named_model(role, config, environment)
    if isinstance(named, Server):
        return named
    if not named or is_foreign_model(named):
        return DEFAULT_MODELS[role]
    folder = environment.path(named, location.base if config.models.get(role) else environment.directory)
    return str(folder) if named.startswith(("/", ".", "~")) or folder.is_dir() else named
