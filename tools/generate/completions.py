"""Shell completions, which list every word in advance and so never have to start Python."""

import argparse
from typing import Any

import shtab

from tools.generate.commands import Command

_FILE_NAMES: dict[str, Any] = {"atlas": "bash", "_atlas": "zsh", "atlas.fish": "fish"}


def completions(tree: Command) -> dict[str, str]:
    """Each script under the name that its shell looks for."""
    parser = argparse.ArgumentParser(prog="atlas", description=tree.summary)
    _fill(parser, tree)
    return {name: shtab.complete(parser, shell).rstrip() + "\n" for name, shell in _FILE_NAMES.items()}


def _fill(parser: argparse.ArgumentParser, command: Command) -> None:
    command.add_parameters(parser)
    if command.children:
        subparsers = parser.add_subparsers()
        for child in command.children:
            _fill(
                subparsers.add_parser(child.words[-1], help=child.summary, description=child.summary), child
            )
