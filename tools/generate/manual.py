"""A man page per command."""

import argparse
import re
import textwrap
from functools import partial

from argparse_manpage.manpage import Manpage

from atlas_cli import __version__
from tools.generate.commands import Command

# roff fills the lines itself, and the pages must not depend on the width of anyone's terminal.
_UNWRAPPED = partial(argparse.HelpFormatter, width=100_000)
_HEADINGS = {"exit codes": "exit status"}


def man_pages(commands: list[Command]) -> dict[str, str]:
    return {f"{_name(command)}.1": _page(command, commands) for command in commands}


def _name(command: Command) -> str:
    return "-".join(command.words)


def _page(command: Command, commands: list[Command]) -> str:
    parser = argparse.ArgumentParser(prog=_name(command), formatter_class=_UNWRAPPED, usage="")
    vars(parser)["_positionals"].title = "arguments"
    command.add_parameters(parser)
    page = Manpage(parser)
    page.date, page.source, page.manual = " ", f"Atlas {__version__}", "Atlas manual"
    page.description = command.summary.rstrip(".")
    usage = " ".join(command.context.command.collect_usage_pieces(command.context))
    page.add_section("synopsis", "=", f".B {_escaped(' '.join(command.words))}\n{_escaped(usage)}")
    page.add_section("description", "=", "\n".join(map(_paragraph, command.description.split("\n\n"))))
    if command.children:
        entries = (f".TP\n.BR {_escaped(_name(c))} (1)\n{_escaped(c.summary)}" for c in command.children)
        page.add_section("commands", "=", "\n".join(entries))
    for heading, content in _epilog_sections(command.epilog):
        page.add_section(heading, ">", content)
    others = (f".BR {_escaped(_name(other))} (1)" for other in commands if other is not command)
    page.add_section("see also", "=", ",\n".join(others))
    # Without hyphens and stretched spaces, a flag or a page's name can be searched for.
    return re.sub(r"\n\n+", "\n", str(page)).replace("\n", "\n.nh\n.ad l\n", 1)


def _epilog_sections(epilog: str) -> list[tuple[str, str]]:
    """A paragraph that opens with a line such as `Examples:` starts a section."""
    sections, heading = [], "notes"
    for paragraph in filter(None, epilog.split("\n\n")):
        if titled := re.match(r"\x08\n([A-Z][\w ]*):\n", paragraph):
            heading = _HEADINGS.get(titled[1].lower(), titled[1])
            paragraph = "\b\n" + paragraph[titled.end() :]
        sections.append((heading, _paragraph(paragraph) + "\n"))
    return sections


def _paragraph(text: str) -> str:
    """As in click's help, a paragraph that opens with \\b keeps its lines."""
    if text.startswith("\b\n"):
        return f".PP\n.nf\n{_escaped(textwrap.dedent(text[2:]))}\n.fi"
    return f".PP\n{_escaped(text)}"


def _escaped(text: str) -> str:
    text = text.translate({ord("\\"): r"\e", ord("-"): r"\-", ord("'"): r"\(aq", ord("`"): r"\(ga"})
    return re.sub(r"(?m)^\.", r"\\&.", text)
