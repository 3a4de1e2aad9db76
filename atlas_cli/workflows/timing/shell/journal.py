"""The constraints that a mode has been given, kept so that `write_sdc` can write them out as plain SDC."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from atlas_cli.core.timing.design.liberty.library import Units
from atlas_cli.core.timing.sdc.draft import Draft
from atlas_cli.core.timing.sdc.objects import CELLS, PINS, ObjectKind, split_handles
from atlas_cli.core.timing.sdc.overlays import as_ids
from atlas_cli.workflows.timing.shell.interpreter import Value

_QUERIES = {
    **dict.fromkeys(PINS, "get_pins"),
    **dict.fromkeys(CELLS, "get_cells"),
    ObjectKind.PORT: "get_ports",
    ObjectKind.NET: "get_nets",
    ObjectKind.CLOCK: "get_clocks",
    ObjectKind.LIBRARY: "get_libs",
    ObjectKind.LIBRARY_CELL: "get_lib_cells",
    ObjectKind.LIBRARY_PIN: "get_lib_pins",
}
_SET_UNITS = ("set_units", "set_cmd_units")

Quote = Callable[[Value], str]  # makes one Tcl word of a text or a list


class _Entry(NamedTuple):
    words: Sequence[str]
    units: Units


class Journal:
    """Each command as Tcl handed it over: with no variables or loops, and with handles for objects."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._entries: list[_Entry] = []
        self._clock_names: dict[int, str] = {}  # those of removed clocks too

    def add(self, *words: str) -> None:
        if len(self._clock_names) < len(self._draft.clocks):
            self._clock_names |= {number: name for name, number in self._draft.clock_ids.items()}
        if words[0] not in _SET_UNITS:
            self._entries.append(_Entry(words, self._draft.units))

    def lines(self, quote: Quote) -> Iterator[str]:
        design = self._draft.design
        units = design.libraries[0].units if design.libraries else Units()
        yield f"current_design {quote(design.name)}\n"
        for words, own in self._entries:
            if own != units:
                units = own
                sizes = own.time_ns * 1e3, own.capacitance_pf * 1e3, own.resistance_kohm
                yield "set_cmd_units -time {:.9g}ps -capacitance {:.9g}fF -resistance {:.9g}kohm\n".format(
                    *sizes
                )
            yield " ".join(self._word(word, quote) for word in words) + "\n"

    def _word(self, word: str, quote: Quote) -> str:
        handles, patterns = split_handles(word) if "@" in word else ({}, [])
        if not handles:
            return quote(word)
        parts = [*(self._query(kind, ids, quote) for kind, ids in handles.items()), *map(quote, patterns)]
        return parts[0] if len(parts) == 1 else f"[concat {' '.join(parts)}]"

    def _query(self, kind: ObjectKind, ids: list[int], quote: Quote) -> str:
        if kind is ObjectKind.DESIGN:
            return "[current_design]"
        if kind is ObjectKind.CLOCK:
            names = [self._clock_names[clock] for clock in ids]
        else:
            names = self._draft.finder.full_names(kind, as_ids(ids))
        # A deleted instance or net has no name.
        return f"[{_QUERIES[kind]} {quote([name for name in names if name and name[0] != '/'])}]"
