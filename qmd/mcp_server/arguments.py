"""The search options, as the arguments of a tool or a request."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from qmd.search_options import fields_of, type_in_text
from qmd.signatures import Function, keyword, spelled_out


def parameters_for(declared: type, **defaults: object) -> list[inspect.Parameter]:
    """A parameter for each option that agents are offered. `defaults` replace the declared ones."""
    parameters = []
    for name, python_type, option in fields_of(declared):
        if option.mcp_name is None:
            continue
        # A boolean's help describes its flag, which may say the opposite of its name.
        description = None if python_type is bool else option.help
        field = Field(description=description, ge=option.mcp_minimum)
        default = defaults.get(name, option.default)
        annotation = Annotated[option.mcp_type or type_in_text(python_type), field]  # type: ignore[valid-type]
        parameters.append(keyword(option.mcp_name, annotation, None if default == () else default))
    return parameters


def options_in(declared: type, arguments: Mapping[str, Any]) -> Any:
    """The arguments under the options' Python names. A null argument counts as left out."""
    names = {option.mcp_name: name for name, _, option in fields_of(declared)}
    return {names[argument]: value for argument, value in arguments.items() if value is not None}


def with_arguments(declared: type, **defaults: object) -> Callable[[Function], Function]:
    """A decorator that offers a tool's `**options` as arguments."""
    return spelled_out(parameters_for(declared, **defaults), partial(options_in, declared))
