"""The typer app as plain records, and as the argparse parsers that the generators read."""

import argparse
import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import shtab
import typer
from typer.models import TyperPath

from atlas_cli.app import app
from atlas_cli.core.gpu.catalogue import CATALOGUE
from atlas_cli.core.plan.cards import CARD_NAMES
from atlas_cli.workflows.targets import load_targets

# What to offer for the options that take these words and others besides.
_SUGGESTIONS = {
    "--target": [target.name for target in load_targets()],
    "--gpu": [gpu.key for gpu in CATALOGUE],
    "--card": CARD_NAMES,
}


@dataclass(frozen=True)
class Command:
    """A command or a group of them."""

    context: Any
    children: tuple["Command", ...]

    @property
    def words(self) -> list[str]:
        return list(self.context.command_path.split())

    @property
    def description(self) -> str:
        return inspect.cleandoc(self.context.command.help or "")

    @property
    def summary(self) -> str:
        return " ".join(self.description.split("\n\n")[0].split())

    @property
    def epilog(self) -> str:
        return inspect.cleandoc(self.context.command.epilog or "")

    def walk(self) -> Iterator["Command"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def add_parameters(self, parser: argparse.ArgumentParser) -> None:
        for parameter in self.context.command.params:
            if not parameter.hidden:
                _add_parameter(parser, parameter, self.context)


def programs() -> list[Command]:
    """Each installed program, with its commands."""
    atlas: Any = typer.main.get_command(app)
    shell = atlas.commands["timing"].commands["shell"]
    return [_described(atlas, "atlas", None), _described(shell, "atlas-sta", None)]


def _described(command: Any, name: str, parent: Any) -> Command:
    context = command.context_class(command, info_name=name, parent=parent)
    children = sorted(getattr(command, "commands", {}).items())
    return Command(context, tuple(_described(child, word, context) for word, child in children))


def _add_parameter(parser: argparse.ArgumentParser, parameter: Any, context: Any) -> None:
    text = parameter.get_help_record(context)[1].replace("%", "%%").replace("  [", " [")
    if getattr(parameter, "is_flag", False):
        parser.add_argument(*parameter.opts, *parameter.secondary_opts, action="store_true", help=text)
        return
    if parameter.param_type_name == "argument":
        metavar = (parameter.metavar or parameter.name).upper().strip("[].")
        count = "+" if parameter.nargs != 1 else None if parameter.required else "?"
        action: Any = parser.add_argument(parameter.name, metavar=metavar, nargs=count, help=text)
    else:
        metavar = parameter.make_metavar(context)
        kind = "append" if parameter.multiple else "store"
        action = parser.add_argument(*parameter.opts, action=kind, metavar=metavar, help=text)
    if words := getattr(parameter.type, "choices", None) or _SUGGESTIONS.get(parameter.opts[0]):
        action.choices = list(map(str, words))
    elif "DIR" in metavar:
        action.complete = shtab.DIRECTORY
    elif (
        isinstance(parameter.type, TyperPath) or not action.option_strings or re.search("FILE|PATH", metavar)
    ):
        action.complete = shtab.FILE
