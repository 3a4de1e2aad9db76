"""The methods of design objects that flows call, as in `[$instance cell] liberty_cell`.

A method gets the handle, followed by its argument if it takes one. As in OpenSTA, its times are in seconds.
"""

from collections.abc import Callable

from atlas_cli.commands.shell.shell import PORT_PIN, Shell
from atlas_cli.commands.shell.table import NULL
from atlas_cli.core.timing.sdc.objects import ObjectKind
from atlas_cli.core.timing.sdc.queries.commands import property_text
from atlas_cli.core.timing.sdc.words import invalid
from atlas_cli.workflows.timing.shell.interpreter import ScriptError, Value

Method = Callable[[Shell, str], Value]
WITH_ARGUMENT = ("find_pin", "find_liberty_port")
# The cell or module of an instance. Its handle is that of the instance with this in front.
_MASTER = "masterof"


def _one(shell: Shell, handle: str) -> tuple[ObjectKind, int]:
    if found := shell.workspace.lookups.one_object(handle.replace(PORT_PIN, "port@").removeprefix(_MASTER)):
        return found
    raise invalid(f"{handle} is not a handle that a query returned")


def _property(name: str) -> Method:
    def read(shell: Shell, handle: str) -> str:
        if handle.startswith((ObjectKind.CLOCK, ObjectKind.LIBRARY, ObjectKind.DESIGN)):
            return shell.run_sdc("get_property", [handle, name])
        return property_text(shell.workspace.lookups.property(*_one(shell, handle), name))

    return read


def _properties(names: str) -> dict[str, Method]:
    return {name: _property(name) for name in names.split()}


def _related(query: str) -> Method:
    return lambda shell, handle: shell.run_sdc(query, ["-quiet", "-of_objects", handle]) or NULL


def _is(*kinds: ObjectKind) -> Method:
    return lambda shell, handle: int(_one(shell, handle)[0] in kinds)


def _liberty_cell(shell: Shell, handle: str) -> str:
    kind, instance = _one(shell, handle)
    cell = shell.workspace.lookups.library_cell(instance) if kind is ObjectKind.INSTANCE else None
    return NULL if cell is None else f"{ObjectKind.LIBRARY_CELL}@{cell}"


def _find_pin(shell: Shell, words: str) -> str:
    handle, _, name = words.partition(" ")
    pin = f"{_property('full_name')(shell, handle)}/{name}"
    return shell.run_sdc("get_pins", ["-quiet", pin]).partition(" ")[0] or NULL


def _find_liberty_port(shell: Shell, words: str) -> str:
    handle, _, name = words.partition(" ")
    finder, cell = shell.workspace.mode.draft.finder, shell.one_object(handle, ObjectKind.LIBRARY_CELL)[1]
    index = finder.library_cell(cell).pin_index.get(name)
    return (
        NULL if index is None else f"{ObjectKind.LIBRARY_PIN}@{finder.number_library_pins(cell, [index])[0]}"
    )


def _faces(*, as_driver: bool) -> Method:
    def faces(shell: Shell, handle: str) -> int:
        (kind, pin), connections = _one(shell, handle), shell.workspace.mode.draft.connections
        return int(
            kind is not ObjectKind.BOUNDARY
            and (connections.drives if as_driver else connections.receives)[pin]
        )

    return faces


def clock_period(shell: Shell, handle: str) -> float:
    """In ns. Which master a generated clock follows may be known only once the design is timed."""
    workspace = shell.workspace
    clock = workspace.mode.draft.clock(shell.one_object(handle, ObjectKind.CLOCK)[1])
    if clock.generation:
        try:
            return float(shell.run_sdc("get_property", [handle, "period"])) * workspace.units.time_ns
        except ScriptError:
            clocks = workspace.compilation(workspace.corner).lowered.signoff.clocks
            return float(clocks.period[clocks.names.find(clock.name)])
    return clock.period


_OF_INSTANCE: dict[str, Method] = {
    "name": _property("name"),
    "cell": lambda shell, handle: _MASTER + handle,
    "liberty_cell": _liberty_cell,
    "is_leaf": _is(ObjectKind.INSTANCE),
    "find_pin": _find_pin,
}
_OF_MASTER = {
    "name": _property("ref_name"),
    "liberty_cell": _liberty_cell,
    "is_leaf": _is(ObjectKind.INSTANCE),
}
_OF_PIN: dict[str, Method] = {
    **_properties("name direction is_hierarchical"),
    "port_name": _property("name"),
    "is_driver": _faces(as_driver=True),
    "is_load": _faces(as_driver=False),
    "is_leaf": _is(ObjectKind.PIN),
    "is_top_level_port": _is(ObjectKind.PORT),
}
_OF_INSTANCE_PIN = _OF_PIN | {"instance": _related("get_cells"), "net": _related("get_nets")}

METHODS: dict[str, dict[str, Method]] = {
    ObjectKind.INSTANCE: _OF_INSTANCE,
    ObjectKind.SCOPE: _OF_INSTANCE,
    _MASTER + ObjectKind.INSTANCE: _OF_MASTER,
    _MASTER + ObjectKind.SCOPE: _OF_MASTER,
    ObjectKind.PIN: _OF_INSTANCE_PIN,
    ObjectKind.BOUNDARY: _OF_INSTANCE_PIN,
    ObjectKind.PORT: _OF_PIN,
    "portpin": _OF_PIN | {"net": lambda shell, handle: NULL},
    ObjectKind.NET: _properties("name"),
    ObjectKind.CLOCK: _properties("name sources is_generated is_virtual is_propagated")
    | {"period": lambda shell, handle: clock_period(shell, handle) * 1e-9},
    ObjectKind.DESIGN: _properties("name"),
    ObjectKind.LIBRARY: _properties("name"),
    ObjectKind.LIBRARY_CELL: _properties("name is_buffer is_inverter")
    | {"find_liberty_port": _find_liberty_port},
    ObjectKind.LIBRARY_PIN: _properties("name direction") | {"bus_name": _property("name")},
    "scene": {"name": lambda shell, handle: shell.workspace.corner_named(handle).name},
}
CLASSES: dict[str, str] = {
    **dict.fromkeys([ObjectKind.INSTANCE, ObjectKind.SCOPE], "Instance"),
    **dict.fromkeys([_MASTER + ObjectKind.INSTANCE, _MASTER + ObjectKind.SCOPE, ObjectKind.DESIGN], "Cell"),
    **dict.fromkeys([ObjectKind.PIN, ObjectKind.BOUNDARY, "portpin"], "Pin"),
    ObjectKind.PORT: "Port",
    ObjectKind.NET: "Net",
    ObjectKind.CLOCK: "Clock",
    ObjectKind.LIBRARY: "LibertyLibrary",
    ObjectKind.LIBRARY_CELL: "LibertyCell",
    ObjectKind.LIBRARY_PIN: "LibertyPort",
    "scene": "Scene",
    "pathend": "PathEnd",
    "path": "Path",
}
