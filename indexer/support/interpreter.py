"""The command that calls one of qmd's functions in a new interpreter."""

import os
import sys

_PACKAGE_PARENT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))


def command_to_call(module: str, function: str, *arguments: str) -> list[str]:
    """`-P` keeps the working folder off the path, since a user's folder may have its own `eval` or `indexer`."""
    imports = f"import sys; sys.path.append(sys.argv.pop(1)); from {module} import {function}"
    return [sys.executable, "-P", "-c", f"{imports}; {function}(*sys.argv[1:])", _PACKAGE_PARENT, *arguments]
