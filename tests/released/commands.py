"""The commands, with their arguments and flags."""

from importlib import import_module

import typer

from qmd.argv import GLOBAL_FLAGS, PEER_FLAGS
from qmd.cli import dispatch, typer_bridge
from tests.released.python_api import type_name


def describe(box):
    for flag, takes_value in {**GLOBAL_FLAGS, **PEER_FLAGS}.items():
        yield f"qmd {flag}: {'takes a value' if takes_value else 'switch'}"
    for module, names in dispatch._MODULES.items():
        group = typer.main.get_group(import_module(f"qmd.cli.commands.{module}").app)
        for name in names:
            yield from describe_command(f"qmd {name}", group.commands[dispatch._ALIASES.get(name, name)])


def describe_command(path, command):
    yield path
    if hasattr(command, "commands"):
        for name, subcommand in command.commands.items():
            yield from describe_command(f"{path} {name}", subcommand)
        for alias, name in typer_bridge._SUBCOMMAND_ALIASES.items():
            if name in command.commands:
                yield f"{path} {alias}"
        return
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    options = [each for each in command.params if each.param_type_name == "option"]
    for place, argument in enumerate(arguments, 1):
        yield f"{path} argument {place}: {kind_of(argument)}"
    for option in options:
        for flag in (*option.opts, *option.secondary_opts):
            yield f"{path} {flag}: {'switch' if option.is_flag else kind_of(option)}"
    needed = [f"argument {place}" for place, argument in enumerate(arguments, 1) if argument.required]
    needed += [option.opts[0] for option in options if option.required]
    yield f"{path} needs: {', '.join(needed) or 'nothing'}"


def kind_of(parameter):
    return type_name(parameter.type_descriptor.annotation)
