"""The commands that return something: `get_*`, `all_*` and those on collections."""

from collections.abc import Callable

import numpy as np

from atlas_cli.core.timing.arrays import Flags
from atlas_cli.core.timing.design.liberty.cell import Cell, Direction
from atlas_cli.core.timing.design.liberty.registers import Register, register_of
from atlas_cli.core.timing.sdc import codes
from atlas_cli.core.timing.sdc.calls import Call
from atlas_cli.core.timing.sdc.connections import joined
from atlas_cli.core.timing.sdc.draft import Draft, SdcCommands
from atlas_cli.core.timing.sdc.finder import Style
from atlas_cli.core.timing.sdc.objects import CELLS, PINS, ObjectKind, Objects, deduplicated
from atlas_cli.core.timing.sdc.overlays import as_ids
from atlas_cli.core.timing.sdc.queries.clock_reach import clock_reach, clocks_reaching
from atlas_cli.core.timing.sdc.queries.filters import filtered
from atlas_cli.core.timing.sdc.queries.properties import Value, column
from atlas_cli.core.timing.sdc.words import integer, invalid, quoted, separator
from atlas_cli.core.timing.sorted_sets import unique

_MATCHING = "-filter= -regexp -nocase -quiet"
_IN_TREE = f"{_MATCHING} -hierarchical -hsc= -of_objects="
_ANY = tuple(dict.fromkeys([ObjectKind.PORT, *ObjectKind]))
_REGISTER_PINS = ("-clock_pins", "-data_pins", "-async_pins", "-output_pins")

COMMANDS = SdcCommands()


def _query(
    draft: Draft,
    call: Call,
    *kinds: ObjectKind,
    of: tuple[ObjectKind, ...] = (),
    related: Callable[[Objects], Objects] | None = None,
) -> str:
    """`related` leads from the kinds in `of` to those asked for."""
    quiet = "-quiet" in call
    if related and "-of_objects" in call:
        if call.arguments:
            raise invalid("patterns do not go with -of_objects", "use -filter on name or full_name")
        given = draft.objects(call.options["-of_objects"], *of)
        found = related(given)
        if given and not (found or quiet):  # what left the list empty has been reported
            draft.warn_empty(f"-of_objects leads to no {kinds[0].noun}")
    else:
        divider = separator(call.options.get("-hsc", draft.separator))
        style = Style("-hierarchical" in call, "-nocase" in call, "-regexp" in call, divider)
        patterns = call.arguments[0] if call.arguments else ".*" if style.regexp else "*"
        found = draft.objects(patterns, *kinds, style=style, quiet=quiet)
    if "-filter" in call:
        passed = filtered(draft, found, call.options["-filter"])
        if found and not (passed or quiet):
            draft.warn_empty(f"no {kinds[0].noun} passes the filter {quoted(call.options['-filter'])}")
        found = passed
    return found.handles


@COMMANDS.add("get_ports", f"{_MATCHING} -of_objects= [patterns]")
def get_ports(draft: Draft, call: Call) -> str:
    def related(found: Objects) -> Objects:
        return Objects({ObjectKind.PORT: draft.connections.pins_on(found[ObjectKind.NET])[ObjectKind.PORT]})

    return _query(draft, call, ObjectKind.PORT, of=(ObjectKind.NET,), related=related)


@COMMANDS.add("get_pins", f"{_IN_TREE} -leaf [patterns]")
def get_pins(draft: Draft, call: Call) -> str:
    def related(found: Objects) -> Objects:
        touched = draft.connections.pins_on(found[ObjectKind.NET], whole_net="-leaf" in call)
        return Objects.union(
            [draft.connections.pins_of(found), Objects({kind: touched[kind] for kind in PINS})]
        )

    return _query(draft, call, *PINS, of=(*CELLS, ObjectKind.NET), related=related)


@COMMANDS.add("get_cells", f"{_IN_TREE} [patterns]")
def get_cells(draft: Draft, call: Call) -> str:
    def related(found: Objects) -> Objects:
        connections = draft.connections
        at_ports = connections.segments_at(Objects({ObjectKind.PORT: found[ObjectKind.PORT]}))
        pins = Objects.union([found, connections.pins_on(joined([found[ObjectKind.NET], at_ports]))])
        instances = deduplicated(draft.design.pin_instance[pins[ObjectKind.PIN]])
        scopes = deduplicated(connections.tree.boundary_scope[pins[ObjectKind.BOUNDARY]])
        return Objects({ObjectKind.INSTANCE: instances, ObjectKind.SCOPE: scopes})

    return _query(draft, call, *CELLS, of=(ObjectKind.PORT, *PINS, ObjectKind.NET), related=related)


@COMMANDS.add("get_nets", f"{_IN_TREE} [patterns]")
def get_nets(draft: Draft, call: Call) -> str:
    def related(found: Objects) -> Objects:
        pins = Objects.union([found, draft.connections.pins_of(found)])
        return Objects({ObjectKind.NET: draft.connections.segments_at(pins)})

    return _query(draft, call, ObjectKind.NET, of=(*CELLS, ObjectKind.PORT, *PINS), related=related)


@COMMANDS.add("get_clocks", f"{_MATCHING} -of_objects= [patterns]")
def get_clocks(draft: Draft, call: Call) -> str:
    def related(found: Objects) -> Objects:
        connections = draft.connections
        pins = joined([connections.leaf_pins(found), connections.loads_after(found[ObjectKind.NET])])
        reaching = clocks_reaching(draft, pins)
        return Objects({ObjectKind.CLOCK: as_ids([clock for clock, hits in reaching.items() if hits.any()])})

    return _query(draft, call, ObjectKind.CLOCK, of=(ObjectKind.PORT, *PINS, ObjectKind.NET), related=related)


@COMMANDS.add("get_designs", f"{_MATCHING} [patterns]")
def get_designs(draft: Draft, call: Call) -> str:
    return _query(draft, call, ObjectKind.DESIGN)


@COMMANDS.add("get_libs", f"{_MATCHING} [patterns]")
def get_libs(draft: Draft, call: Call) -> str:
    return _query(draft, call, ObjectKind.LIBRARY)


@COMMANDS.add("get_lib_cells", f"{_MATCHING} -hsc= -of_objects= [patterns]")
def get_lib_cells(draft: Draft, call: Call) -> str:
    def related(found: Objects) -> Objects:
        draft.depends_on_cells = True
        return Objects({ObjectKind.LIBRARY_CELL: draft.finder.library_cells_of(found[ObjectKind.INSTANCE])})

    return _query(draft, call, ObjectKind.LIBRARY_CELL, of=CELLS, related=related)


@COMMANDS.add("get_lib_pins", f"{_MATCHING} -hsc= -of_objects= [patterns]")
def get_lib_pins(draft: Draft, call: Call) -> str:
    def related(found: Objects) -> Objects:
        finder, pins = draft.finder, []
        for cell in found[ObjectKind.LIBRARY_CELL].tolist():
            pins += finder.number_library_pins(cell, range(len(finder.library_cell(cell).pins)))
        return Objects({ObjectKind.LIBRARY_PIN: as_ids(pins)})

    if not call.arguments and "-of_objects" not in call:
        call.arguments.append(".*/.*" if "-regexp" in call else "*/*")
    return _query(draft, call, ObjectKind.LIBRARY_PIN, of=(ObjectKind.LIBRARY_CELL,), related=related)


@COMMANDS.add("current_design", "[name]")
def current_design(draft: Draft, call: Call) -> str:
    name = draft.design.name
    if call.arguments and call.arguments[0] != name:
        draft.warn(
            codes.MISMATCH, f"the top is {name}, not {quoted(call.arguments[0])}; the constraints go on it"
        )
    return _element(name)


@COMMANDS.add("all_clocks", "")
def all_clocks(draft: Draft, call: Call) -> str:
    return Objects({ObjectKind.CLOCK: as_ids(list(draft.clock_ids.values()))}).handles


def _ports_facing(draft: Draft, direction: Direction) -> Objects:
    facing = np.isin(draft.design.port_direction, (direction, Direction.INOUT))
    return Objects({ObjectKind.PORT: as_ids(np.flatnonzero(facing))})


@COMMANDS.add("all_inputs", "-no_clocks -exclude_clock_ports")
def all_inputs(draft: Draft, call: Call) -> str:
    ports = _ports_facing(draft, Direction.INPUT)
    return (ports - Objects({ObjectKind.PORT: draft.clock_pins()}) if call.options else ports).handles


@COMMANDS.add("all_outputs", "")
def all_outputs(draft: Draft, call: Call) -> str:
    return _ports_facing(draft, Direction.OUTPUT).handles


@COMMANDS.add(
    "all_registers",
    f"-clock= -rise_clock= -fall_clock= -level_sensitive -edge_triggered -cells {' '.join(_REGISTER_PINS)}",
)
def all_registers(draft: Draft, call: Call) -> str:
    design = draft.design
    draft.depends_on_logic = True
    styles = call.pair("-edge_triggered", "-level_sensitive")
    roles = [option[1:] for option in _REGISTER_PINS if option in call]
    clock_option = call.one_of("-clock", "-rise_clock", "-fall_clock")
    reach = clock_reach(draft)(draft.clocks_in(call.options[clock_option]).tolist()) if clock_option else None
    instances, pins = [], []
    for index, cell in enumerate(design.cells):
        if (register := register_of(cell)) and styles[register.is_latch]:
            own = as_ids(np.flatnonzero(design.instance_cell == index))
            if reach is not None:
                arriving = [reach[design.pin_start[own] + pin] for pin in register.clock_pins]
                own = own[_triggered(arriving, list(register.clock_pins.values()), clock_option)]
            instances.append(own)
            pins += [
                design.pin_start[own] + pin for role in roles for pin in _pins_in_role(cell, register, role)
            ]
    cells = joined(instances if "-cells" in call or not roles else [])
    return Objects({ObjectKind.INSTANCE: np.sort(cells), ObjectKind.PIN: unique(joined(pins))}).handles


def _pins_in_role(cell: Cell, register: Register, role: str) -> set[int]:
    """As in OpenSTA, a reset with a recovery check is among the data pins, since paths end there."""
    recovering = (arc.target for arc in cell.arcs if arc.kind.startswith("recovery"))
    return {*getattr(register, role), *(recovering if role == "data_pins" else ())}


def _triggered(arriving: list[Flags], active_edges: list[int], option: str | None) -> Flags:
    """`arriving` is [registers, upright/inverted] for each clock pin of a cell."""
    clock_edges = {"-rise_clock": [0], "-fall_clock": [1]}.get(option or "", [0, 1])
    by_pin = zip(arriving, active_edges, strict=True)
    hits = [senses[:, edge ^ active] for senses, active in by_pin for edge in clock_edges]
    return np.asarray(np.any(hits, axis=0))


def _element(text: str) -> str:
    """One element of a Tcl list."""
    return "".join(f"\\{mark}" if mark in ' {}"\\' else mark for mark in text)


def property_text(value: Value) -> str:
    return str(int(value)) if isinstance(value, bool) else str(value)


def _values(draft: Draft, found: Objects, name: str) -> str:
    columns = [column(draft, kind, ids, name) for kind, ids in found.ids.items()]
    values = [property_text(found.values[row]) for found in columns for row in found.rows.tolist()]
    return values[0] if len(values) == 1 else " ".join(map(_element, values))


@COMMANDS.add("get_property get_attribute", "-quiet -object_type= objects property")
def get_property(draft: Draft, call: Call) -> str:
    kinds = {
        "port": (ObjectKind.PORT,),
        "pin": PINS,
        "cell": CELLS,
        "instance": CELLS,
        "net": (ObjectKind.NET,),
    }
    kinds |= {"clock": (ObjectKind.CLOCK,), "liberty_cell": (ObjectKind.LIBRARY_CELL,), "": _ANY}
    object_type = call.options.get("-object_type", "")
    if object_type not in kinds:
        raise invalid(f"-object_type is one of {' '.join(kinds)}")
    found = draft.objects(call.arguments[0], *kinds[object_type], quiet="-quiet" in call)
    return _values(draft, found, call.arguments[1])


@COMMANDS.add("get_name get_full_name get_object_name", "objects")
def get_name(draft: Draft, call: Call) -> str:
    name = "name" if draft.command == "get_name" else "full_name"
    return _values(draft, draft.objects(call.arguments[0], *_ANY), name)


def _two_collections(draft: Draft, call: Call) -> tuple[Objects, Objects]:
    """Names in the second are taken for the kinds of object in the first."""
    base = draft.objects(call.arguments[0], *_ANY)
    return base, draft.objects(call.arguments[1], *dict.fromkeys([*base.ids, *_ANY]))


@COMMANDS.add("remove_from_collection delete_from_list", "-intersect collection objects")
def remove_from_collection(draft: Draft, call: Call) -> str:
    base, others = _two_collections(draft, call)
    return (base - (base - others) if "-intersect" in call else base - others).handles


@COMMANDS.add("add_to_collection", "-unique collection objects")
def add_to_collection(draft: Draft, call: Call) -> str:
    return Objects.union(_two_collections(draft, call)).handles


@COMMANDS.add("filter_collection", "collection filter")
def filter_collection(draft: Draft, call: Call) -> str:
    return filtered(draft, draft.objects(call.arguments[0], *_ANY), call.arguments[1]).handles


@COMMANDS.add("sizeof_collection", "collection")
def sizeof_collection(draft: Draft, call: Call) -> str:
    return str(len(draft.objects(call.arguments[0], *_ANY)))


@COMMANDS.add("index_collection", "collection index")
def index_collection(draft: Draft, call: Call) -> str:
    handles = draft.objects(call.arguments[0], *_ANY).handles.split()
    index = integer(call.arguments[1], "the index", least=0)
    if index >= len(handles):
        raise invalid(f"the index is {index}, but the collection holds {len(handles):,}")
    return handles[index]
