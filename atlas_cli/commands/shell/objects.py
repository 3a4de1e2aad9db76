"""Properties and methods of objects. The SDC queries answer for all but paths, corners and timing values."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from atlas_cli.commands.shell import methods, path_objects, pin_values
from atlas_cli.commands.shell.shell import PORT_PIN, Shell
from atlas_cli.commands.shell.table import NULL, Commands, QuickHandler
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.analysis.signoff.pin_names import PinNames
from atlas_cli.core.timing.arrays import NONE, Ints
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED
from atlas_cli.core.timing.sdc.calls import Call
from atlas_cli.core.timing.sdc.objects import CELLS, PINS, ObjectKind
from atlas_cli.core.timing.sdc.queries.commands import property_text
from atlas_cli.core.timing.sdc.words import flatten, quoted, unsupported
from atlas_cli.workflows.timing.shell import codes
from atlas_cli.workflows.timing.shell.interpreter import Value
from atlas_cli.workflows.timing.shell.workspace import CORNER_HANDLE

COMMANDS = Commands()
_FINDERS = {
    "find_pin": (ObjectKind.PORT, *PINS),
    "find_instance": CELLS,
    "find_net": (ObjectKind.NET,),
    "find_clock": (ObjectKind.CLOCK,),
    "find_liberty_cell": (ObjectKind.LIBRARY_CELL,),
}
# Printed with six decimals.
_WITH_UNITS = (
    "period",
    "capacitance",
    "drive_resistance",
    "intrinsic_delay",
    "area",
)


@COMMANDS.add_quick("get_property")
def get_property(shell: Shell, words: Sequence[str]) -> Value:
    if len(words) == 2 and words[0].startswith(path_objects.PREFIX):
        return path_objects.property_of(shell, *words)
    if len(words) >= 2 and words[-1] in pin_values.PROPERTIES:
        return pin_values.property_of(shell, words)
    if len(words) == 2 and " " not in words[0] and (text := _of_one_object(shell, *words)) is not None:
        return text
    text = shell.run_sdc("get_property", words)
    if words[-1].startswith(_WITH_UNITS):
        text = " ".join(f"{float(value):.6f}" for value in text.split())
    if len(words) == 2 and words[0].startswith(f"{ObjectKind.LIBRARY_CELL}@"):
        shell.tcl.remember("get_property", [" ".join(words)], [text])
    return text


def _of_one_object(shell: Shell, word: str, name: str) -> str | None:
    """None if it is for the SDC query to answer."""
    if word.startswith(CORNER_HANDLE):
        if name not in ("name", "full_name"):
            raise unsupported(f"the property {quoted(name)} of a corner is not supported")
        return shell.workspace.corner_named(word).name
    if name == "full_name" and word.startswith(f"{ObjectKind.LIBRARY_PIN}@"):  # OpenSTA leaves the cell out
        return shell.run_sdc("get_name", [word])
    if name == "period" and word.startswith(f"{ObjectKind.CLOCK}@"):
        return f"{methods.clock_period(shell, word) / shell.workspace.units.time_ns:.6f}"
    found = shell.workspace.lookups.one_object(word.replace(PORT_PIN, "port@"))
    if found is None:
        return None
    if name == "full_name" and found[0] is ObjectKind.PIN:
        names = partial(_pin_names, shell)
        path_objects.remember_for_path_pins(shell, found[1], "get_property", "{} full_name", names)
    return property_text(shell.workspace.lookups.property(*found, name))


def _named_by(command: str, name: str) -> Callable[[Shell, Sequence[str]], Value]:
    def get_name(shell: Shell, words: Sequence[str]) -> Value:
        if len(words) == 1 and "@" in words[0]:
            return get_property(shell, [words[0], name])
        return shell.run_sdc(command, words)

    return get_name


COMMANDS.add_quick("get_name")(_named_by("get_name", "name"))
COMMANDS.add_quick("get_full_name")(_named_by("get_full_name", "full_name"))


def _one_object_query(shell: Shell, query: str, kind: ObjectKind, words: Sequence[str]) -> Value:
    """The forms that scripts put in loops are answered directly, and all others by the SDC query."""
    lookups, plain = shell.workspace.lookups, [word for word in words if word != "-quiet"]
    if len(plain) == 1 and (number := lookups.named(kind, plain[0])) != NONE:
        return f"{kind}@{number}"
    if len(plain) == 2 and plain[0].startswith("-of") and "-of_objects".startswith(plain[0]):
        if kind is ObjectKind.NET and plain[1].startswith(PORT_PIN) and " " not in plain[1]:
            return NULL  # the pin of a port is on no net; flows test for that
        owner, number = lookups.one_object(plain[1]) or (None, NONE)
        if (kind, owner) == (ObjectKind.NET, ObjectKind.PIN):
            nets = partial(_nets_of, shell)
            path_objects.remember_for_path_pins(
                shell, number, query, " ".join(words).replace(plain[1], "{}"), nets
            )
            segment = shell.workspace.design.hierarchy.pin_segment.item(number)
            return NULL if segment == UNCONNECTED else f"{kind}@{segment}"
        if kind is ObjectKind.PIN and owner in (ObjectKind.NET, ObjectKind.INSTANCE):
            pins = lookups.pins_of(owner, number)
            if pins or "-quiet" in words:
                return pins
    return shell.run_sdc(query, words)


def _query_of(query: str, kind: ObjectKind) -> QuickHandler:
    return lambda shell, words: _one_object_query(shell, query, kind, words)


COMMANDS.add_quick("get_ports")(_query_of("get_ports", ObjectKind.PORT))
COMMANDS.add_quick("get_pins")(_query_of("get_pins", ObjectKind.PIN))
COMMANDS.add_quick("get_cells")(_query_of("get_cells", ObjectKind.INSTANCE))
COMMANDS.add_quick("get_nets")(_query_of("get_nets", ObjectKind.NET))


def _nets_of(shell: Shell, pins: Ints) -> list[str]:
    design = shell.workspace.design
    segments = np.where(pins < design.port_count, UNCONNECTED, design.hierarchy.pin_segment[pins])
    return [NULL if segment == UNCONNECTED else f"net@{segment}" for segment in segments.tolist()]


def _pin_names(shell: Shell, pins: Ints) -> list[str]:
    return PinNames.from_design(shell.workspace.design).take(pins).tolist()


@COMMANDS.add_quick("method")
def method(shell: Shell, words: Sequence[str]) -> Value:
    """`$object name ...`. The handle is the first word."""
    handle, name, *arguments = words if len(words) > 1 else (*words, "")
    kind = handle.partition("@")[0]
    known = path_objects.METHODS.get(kind) or methods.METHODS.get(kind, {})
    if name not in known:
        hint = f"its methods are {' '.join(known)}" if known else None
        raise AtlasError(codes.UNKNOWN_COMMAND, f"{handle} has no method {quoted(name)}", hint)
    if len(arguments) != (name in methods.WITH_ARGUMENT):
        raise AtlasError(codes.UNKNOWN_COMMAND, f"{name} takes {'no' if arguments else 'one'} argument")
    answer = known[name](shell, " ".join([handle, *arguments]))
    if kind == ObjectKind.LIBRARY_CELL:
        shell.tcl.remember("method", [" ".join(words)], [str(answer)])
    return answer


@COMMANDS.add("sta::is_object", "word")
def is_object(shell: Shell, call: Call) -> int:
    kind, _, number = call.arguments[0].partition("@")
    return int(number.isdecimal() and (kind in methods.METHODS or kind in path_objects.METHODS))


@COMMANDS.add("sta::object_type", "object")
def object_type(shell: Shell, call: Call) -> str:
    """The name of OpenSTA's class."""
    return methods.CLASSES.get(call.arguments[0].partition("@")[0], "")


def _with_names(shell: Shell, objects: str, name: str) -> list[tuple[str, str]]:
    """(name, handle), sorted."""
    return sorted((str(get_property(shell, [handle, name])), handle) for handle in flatten(objects))


@COMMANDS.add("sta::sort_by_name sta::sort_by_full_name", "objects")
def sort_by_name(shell: Shell, call: Call) -> Value:
    return [each for _, each in _with_names(shell, call.arguments[0], shell.command.removeprefix("sort_by_"))]


@COMMANDS.add("report_object_names report_object_full_names", "objects")
def report_object_names(shell: Shell, call: Call) -> None:
    """Print the name of each object, in alphabetical order."""
    name = "full_name" if "full" in shell.command else "name"
    shell.print(text for text, _ in _with_names(shell, call.arguments[0], name))


@COMMANDS.add(" ".join(f"sta::{name}" for name in _FINDERS), "name")
def find_object(shell: Shell, call: Call) -> str:
    with shell.draft() as draft:
        found = draft.objects(call.arguments[0], *_FINDERS[shell.command], quiet=True).handles.split()
    return found[0].replace("port@", PORT_PIN) if found else NULL
