"""The interpreter's own commands: files, output, messages, units, help and leaving."""

import textwrap
import time
from collections.abc import Sequence
from contextlib import nullcontext
from difflib import get_close_matches
from io import BytesIO

from atlas_cli.commands.shell import OPENSTA_VERSION
from atlas_cli.commands.shell.lacking import LACKING
from atlas_cli.commands.shell.shell import MAX_DIGITS, Exit, Shell
from atlas_cli.commands.shell.table import Commands
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.design.liberty.library import Units
from atlas_cli.core.timing.sdc import evaluator
from atlas_cli.core.timing.sdc.calls import Call
from atlas_cli.core.timing.sdc.commands.context import REFUSED
from atlas_cli.core.timing.sdc.words import integer, invalid, number, quoted, wildcard
from atlas_cli.render.timing.sta.numbers import INFINITY, Numbers, unit_parts, unit_sizes, units_report
from atlas_cli.workflows.timing.shell import codes
from atlas_cli.workflows.timing.shell.interpreter import ScriptError, Value
from atlas_cli.workflows.timing.shell.output import report_file

COMMANDS = Commands()
_STARTED = time.monotonic()


@COMMANDS.add("exit", "[status]")
def leave(shell: Shell, call: Call) -> None:
    """End the session."""
    raise Exit(integer("".join(call.arguments) or "0", "the status", least=-255) % 256)


@COMMANDS.add("include", "-echo -verbose file")
def include(shell: Shell, call: Call) -> None:
    """Run a Tcl file, which may be gzipped, and print its commands or their results."""
    shell.include(shell.path(call.arguments[0]), echo="-echo" in call, verbose="-verbose" in call)


@COMMANDS.add_quick("unknown_command")
def unknown_command(shell: Shell, words: Sequence[str]) -> Value:
    """The first word is the name, and the others are the commands that begin with it."""
    name, *longer = words
    plain = name.removeprefix("::").removeprefix("sta::")
    if hint := LACKING.get(plain) or REFUSED.get(plain):
        raise AtlasError(codes.UNKNOWN_COMMAND, f"{plain} is not supported", hint)
    if longer:
        raise AtlasError(codes.UNKNOWN_COMMAND, f"{quoted(name)} could be {' or '.join(longer[:8])}")
    close = get_close_matches(plain[:100], shell.global_names, n=1, cutoff=0.8)
    hint = f"did you mean {close[0]}?" if close else "`help` lists the commands"
    raise AtlasError(codes.UNKNOWN_COMMAND, f"invalid command name {quoted(name)}", hint)


@COMMANDS.add_quick("set_variable")
def set_variable(shell: Shell, words: Sequence[str]) -> Value:
    """Tcl calls this when a script sets one of OpenSTA's switches."""
    try:
        shell.workspace.set_variable(*words)
    except AtlasError as error:
        raise ScriptError(error.message.removeprefix(f": {words[0]}: ")) from None
    return ""


@COMMANDS.add("help", "[pattern]")
def help_on(shell: Shell, call: Call) -> None:
    """List the commands, or describe those that match."""
    if not call.arguments:
        shell.print([*textwrap.wrap(" ".join(shell.global_names), 79), "", "`help NAME` describes one."])
        return
    pattern = call.arguments[0]
    names = [*filter(wildcard(pattern), shell.global_names)]
    names = names or [*filter(wildcard(f"*{pattern}*"), shell.global_names)]
    if not names:
        raise AtlasError(codes.UNKNOWN_COMMAND, f"no command matches {quoted(pattern)}")
    for name in names:
        own = shell.commands.get(name)
        summary = (own.run.__doc__ or "").splitlines()[:1] if own else []
        words = [_spelled_out(word) for word in usage_of(shell, name).split()]
        lines = textwrap.wrap(" ".join([name, *words]), 79, subsequent_indent="    ", break_on_hyphens=False)
        shell.print([*(line.replace("=", " ") for line in lines), *(f"  {line}" for line in summary)])


def usage_of(shell: Shell, name: str) -> str:
    command = shell.commands.get(name) or evaluator.COMMANDS.get(name)
    return command.syntax.usage if command else ""


def _spelled_out(word: str) -> str:
    option, equals, dots = word.partition("=")
    return f"[{option}{equals and '=VALUE'}]{dots}" if word.startswith("-") else word.upper()


@COMMANDS.add("sta::version", "")
def version(shell: Shell, call: Call) -> str:
    return OPENSTA_VERSION


@COMMANDS.add("elapsed_run_time user_run_time", "")
def run_time(shell: Shell, call: Call) -> float:
    """The seconds since the start, by the clock or on the CPU."""
    return time.monotonic() - _STARTED if shell.command == "elapsed_run_time" else time.process_time()


@COMMANDS.add("log_begin log_end", "[file]")
def log(shell: Shell, call: Call) -> None:
    """Begin or end a copy of the output in a file."""
    if bool(call.arguments) != (shell.command == "log_begin"):
        raise invalid("log_begin takes a file, and log_end takes none")
    shell.output.log_to(shell.path(call.arguments[0]) if call.arguments else None)


@COMMANDS.add("sta::redirect_file_begin sta::redirect_file_append_begin", "file")
def redirect_file_begin(shell: Shell, call: Call) -> None:
    append = "append" in shell.command
    shell.output.begin_redirection(report_file(shell.path(call.arguments[0]), append=append))


@COMMANDS.add("sta::redirect_string_begin", "")
def redirect_string_begin(shell: Shell, call: Call) -> None:
    shell.output.begin_redirection(nullcontext(BytesIO()))


@COMMANDS.add("sta::redirect_string_end sta::redirect_file_end", "")
def redirect_end(shell: Shell, call: Call) -> str:
    stream = shell.output.end_redirection()
    return stream.getvalue().decode(errors="replace") if isinstance(stream, BytesIO) else ""


@COMMANDS.add("sta::report_line", "text...")
def report_line(shell: Shell, call: Call) -> None:
    shell.print([" ".join(call.arguments)])


@COMMANDS.add("suppress_msg unsuppress_msg", "codes...")
def suppress_msg(shell: Shell, call: Call) -> None:
    """Hide the warnings with these codes, such as A0451, or show them again."""
    named = {code for word in call.arguments for code in shell.tcl.split(word)}
    shell.suppressed = (
        shell.suppressed | named if shell.command == "suppress_msg" else shell.suppressed - named
    )


@COMMANDS.add("report_units", "")
def report_units(shell: Shell, call: Call) -> None:
    """Print the units of commands and reports."""
    shell.print(units_report(shell.workspace.units))


@COMMANDS.add("sta::unit_scale sta::unit_scale_abbreviation", "quantity")
def unit_scale(shell: Shell, call: Call) -> Value:
    sizes = unit_sizes(shell.workspace.units)
    if call.arguments[0] not in sizes:
        raise invalid(f"the quantity is one of {' '.join(sizes)}")
    size = sizes[call.arguments[0]]
    return size if shell.command == "unit_scale" else unit_parts(size)[1]


@COMMANDS.add(" ".join(f"sta::{name}_sta_ui sta::{name}_ui_sta" for name in unit_sizes(Units())), "value")
def convert(shell: Shell, call: Call) -> float:
    """OpenSTA's undocumented commands give and take SI units. These convert to and from the script's."""
    quantity, source, _ = shell.command.split("_")
    size, value = unit_sizes(shell.workspace.units)[quantity], any_number(call.arguments[0])
    if abs(value) >= INFINITY:
        return value
    return value / size if source == "sta" else value * size


@COMMANDS.add("sta::format_time sta::format_capacitance", "value digits")
def format_value(shell: Shell, call: Call) -> str:
    digits = min(integer(call.arguments[1], "the number of digits", least=0), MAX_DIGITS)
    numbers, value = Numbers(shell.workspace.units, digits), any_number(call.arguments[0])
    return numbers.time(value * 1e9) if shell.command == "format_time" else numbers.capacitance(value * 1e12)


def any_number(word: str) -> float:
    """Unlike the values of constraints, it may be 1e30, which scripts use for no limit."""
    try:
        value = float(word)
    except ValueError:
        return number(word, "the value")
    return value if abs(value) > 1 else number(word, "the value")
