"""Shell completions, which list every word in advance and so never have to start Python."""

import argparse
import re
from typing import Any

import shtab

from tools.generate.commands import Command

_FILE_NAMES = {"{}": "bash", "_{}": "zsh", "{}.fish": "fish"}
_ONE_DASH_WORD = re.compile(r" -s (?=\w\w)")


def completions(tree: Command) -> dict[str, str]:
    """Each script under the name that its shell looks for."""
    parser = argparse.ArgumentParser(prog=tree.words[0], description=tree.summary)
    _fill(parser, tree)
    return {name.format(parser.prog): _script(parser, shell) for name, shell in _FILE_NAMES.items()}


def _script(parser: argparse.ArgumentParser, shell: Any) -> str:
    script = shtab.complete(parser, shell).rstrip() + "\n"
    # shtab declares -exit to fish as a short option, which fish takes for -e, -x, -i and -t.
    return _ONE_DASH_WORD.sub(" -o ", script) if shell == "fish" else script


def _fill(parser: argparse.ArgumentParser, command: Command) -> None:
    command.add_parameters(parser)
    if command.children:
        subparsers = parser.add_subparsers()
        for child in command.children:
            _fill(
                subparsers.add_parser(child.words[-1], help=child.summary, description=child.summary), child
            )
