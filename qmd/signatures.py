"""Showing a function's `**options` as named parameters, which is how Typer, the MCP SDK and `help()` learn of them."""

import inspect
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def keyword(name: str, annotation: Any, default: object) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def spelled_out(
    keywords: Iterable[inspect.Parameter], translate: Callable[[dict[str, Any]], dict[str, Any]] = dict
) -> Callable[[Function], Function]:
    """A decorator that adds `keywords` to a function's signature. `translate` turns their values into its own."""
    added = {parameter.name: parameter for parameter in keywords}

    def decorate(function: Function) -> Function:
        own = inspect.signature(function)
        positional = [each for each in own.parameters.values() if each.kind is each.POSITIONAL_OR_KEYWORD]
        named = [each for each in own.parameters.values() if each.kind is each.KEYWORD_ONLY and each.name not in added]
        signature = own.replace(parameters=[*positional, *added.values(), *named])

        @wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            signature.bind(*args, **kwargs)  # an unknown keyword is a TypeError, as in any other call
            given = {name: kwargs.pop(name) for name in added if name in kwargs}
            return function(*args, **kwargs, **translate(given))

        call.__signature__ = signature  # type: ignore[attr-defined]
        call.__annotations__ = {name: kind for name, kind in call.__annotations__.items() if name not in added}
        return cast(Function, call)

    return decorate
