"""Constraints on a library's cell, where other libraries, such as other corners', have a cell of that name.

An instance has the same constraints at all corners: those of the cell that it is linked to.
"""

from collections import Counter
from collections.abc import Iterator

from atlas_cli.core.errors import Notice
from atlas_cli.core.timing.arrays import Ints
from atlas_cli.core.timing.sdc import codes
from atlas_cli.core.timing.sdc.calls import Call
from atlas_cli.core.timing.sdc.draft import Draft
from atlas_cli.core.timing.sdc.objects import ObjectKind
from atlas_cli.core.timing.sdc.overlays import as_ids
from atlas_cli.core.timing.sdc.words import unsupported
from atlas_cli.core.timing.sorted_sets import intersection


def instances_of_library_cells(draft: Draft, call: Call, cells: Ints) -> Ints:
    """`cells` are among the objects in the call's last argument."""
    if not len(cells):
        return cells
    draft.depends_on_cells = True
    constraint = (draft.command, frozenset(call.options.items()), *call.arguments[:-1])
    for cell in cells.tolist():
        draft.constrained_cells.setdefault(constraint, {})[cell] = f"{draft.place}: {draft.command}"
    return _instances(draft, intersection(cells, _linked(draft, cells)))


def review_namesakes(draft: Draft) -> Iterator[Notice]:
    """This waits for the end, since a script may give each library's cell the constraint in turn."""
    for places in draft.constrained_cells.values():
        cells = as_ids(sorted(places))
        names = draft.finder.local_names(ObjectKind.LIBRARY_CELL, cells)
        counts, place_of = Counter(names), dict(zip(names, map(places.get, cells.tolist()), strict=True))
        for linked in _linked(draft, cells).tolist():
            cell = draft.finder.library_cell(linked)
            name, place = cell.name, place_of[cell.name]
            if linked not in places:
                message = f"it names another library's {name}, but the design has that of {cell.library}"
                hint = f"name */{name}, or give each corner constraints of its own"
                raise unsupported(f"{place}: {message}", hint)
            if counts[name] < sum(name in library.cells for library in draft.design.libraries):
                message = f"it applies to the {name} of every library and corner, not only to the one named"
                hint = "give each corner constraints of its own"
                yield codes.UNLIKE_OPENSTA.notice(f"{place}: {message}", hint)


def _instances(draft: Draft, cells: Ints) -> Ints:
    """Of the cells with these names, from any library."""
    return draft.connections.instances_of(draft.finder.local_names(ObjectKind.LIBRARY_CELL, cells))


def _linked(draft: Draft, cells: Ints) -> Ints:
    return draft.finder.library_cells_of(_instances(draft, cells))
