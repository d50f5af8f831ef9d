"""The command and variables that make a `qmd` that a client starts act as this one."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from indexer.errors import QmdError
from qmd.clients.base import Launch
from qmd.config.environment import Environment
from qmd.index.opened import Index

_SETTINGS = ("QMD_AUTO_EMBED", "QMD_DAEMON", "QMD_FORCE_CPU", "QMD_TRACK_ACCESS", "QMD_TRUST_LOCAL_CONFIG", "TZ")


def command_path() -> str:
    """The path of this `qmd`, which need not be the first on a client's PATH."""
    if os.path.basename(sys.argv[0]) in ("qmd", "qmd.exe"):
        return os.path.abspath(sys.argv[0])
    found = shutil.which("qmd", path=sysconfig.get_path("scripts"))
    if found:
        return found
    raise QmdError("cannot tell where the qmd command is installed; run `qmd setup` through that command")


def launch_of(index: Index, **own: str) -> Launch:
    """The launch with this shell's variables, as clients pass on few. An empty value in `own` removes a variable."""
    environment = index.environment
    variables = environment.absolute_places()
    if _has_another_home(environment):
        variables["HOME"] = str(environment.home)
    variables |= model_variables(index) | {name: environment.get(name) for name in _SETTINGS} | own
    arguments = ("--index", index.location.name) if index.name else ()
    return Launch(command_path(), arguments, {name: value for name, value in variables.items() if value})


def _has_another_home(environment: Environment) -> bool:
    try:
        import pwd

        return environment.home != Path(pwd.getpwuid(os.getuid()).pw_dir)
    except (ImportError, KeyError):  # Windows, or an account that the system does not list
        return bool(environment.get("HOME"))


def model_variables(index: Index) -> dict[str, str]:
    """The variables that name models, with any relative folder made absolute."""
    sources = {f"QMD_{model.spec.role.upper()}_MODEL": model.spec.source for model in index.models.both}
    return {name: source for name, source in sources.items() if index.environment.get(name)}
