"""The names that Python programs import, their signatures, and the results that they return."""

import inspect
import re
import typing

import qmd
from qmd.secret_patterns import find_secrets


def describe(box):
    yield from (f"qmd.{name}" for name in qmd.__all__)
    yield from (f"qmd.memory.{name}" for name in qmd.memory.__all__)
    yield from describe_function("qmd.secret_patterns.find_secrets", find_secrets)
    seen = set()
    for kind in (qmd.Memory, qmd.QmdError, qmd.memory.Reply):
        yield from describe_class(kind, seen)
    for kind in (qmd.Memory, qmd.memory.Reply):
        yield from describe_function(kind.__name__, kind)
    for name in qmd.memory.__all__:
        if inspect.isfunction(function := getattr(qmd.memory, name)):
            yield from describe_function(f"qmd.memory.{name}", function)


def type_name(annotation):
    """Without modules, which are not public."""
    if typing.get_origin(annotation) is typing.Annotated:
        annotation = annotation.__origin__
    return re.sub(r"\w+\.", "", inspect.formatannotation(annotation).replace("...", "…"))


def describe_function(name, function):
    signature = inspect.signature(function)
    parameters = [each for each in signature.parameters.values() if each.name != "self"]
    for place, parameter in enumerate(parameters, 1):
        typed = "" if parameter.annotation is parameter.empty else f": {type_name(parameter.annotation)}"
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        if parameter.kind is not parameter.KEYWORD_ONLY:
            yield f"{name} argument {place}{typed}{default}"
        if parameter.kind is not parameter.POSITIONAL_ONLY:
            yield f"{name} keyword {parameter.name}{typed}{default}"
    needed = [each.name for each in parameters if each.default is each.empty]
    yield f"{name} needs: {', '.join(needed) or 'nothing'}"
    yield f"{name} returns: {type_name(signature.return_annotation)}"


def describe_class(kind, seen):
    """Also the classes of ours that its fields hold and its methods return."""
    for inner in typing.get_args(kind):
        yield from describe_class(inner, seen)
    if not getattr(kind, "__module__", "").startswith(("qmd", "indexer", "retrieval")) or kind in seen:
        return
    seen.add(kind)
    for base in vars(kind).get("__orig_bases__", kind.__bases__):
        if base is not object:
            yield f"{kind.__name__} extends {type_name(base)}"
        yield from describe_class(base, seen)
    for name, annotation in inspect.get_annotations(kind).items():
        if not name.startswith("_"):
            yield f"{kind.__name__}.{name}: {type_name(annotation)}"
            yield from describe_class(annotation, seen)
    for name, member in vars(kind).items():
        if isinstance(member, property):
            yield f"{kind.__name__}.{name}: {type_name(inspect.signature(member.fget).return_annotation)}"
        elif inspect.isfunction(member) and not name.startswith("_"):
            yield from describe_function(f"{kind.__name__}.{name}", member)
            yield from describe_class(inspect.signature(member).return_annotation, seen)
