"""Answers to the queries for one exact name that a file's text shows it will make.

Written-out files hold thousands, and a trip between the processes for each would be most of their cost.
"""

import re
from collections.abc import Iterator

from atlas_cli.core.timing.design.netlist.names import Names
from atlas_cli.core.timing.sdc.draft import Draft
from atlas_cli.core.timing.sdc.objects import ObjectKind

_EXACT = re.compile(r"\[(get_(?:ports|pins|cells|nets)) +(?:\{([\w/$.\[\]]++)\}|([\w/.]++))\]")


def foreseen(draft: Draft, text: str) -> Iterator[tuple[str, str, str]]:
    """The command, its argument and its result. A name that is not found is left for the query to report."""
    design = draft.design
    asked: dict[str, list[str]] = {}
    for command, braced, bare in dict.fromkeys(_EXACT.findall(text)) if draft.separator == "/" else ():
        asked.setdefault(command, []).append(braced or bare)
    tables = {
        "get_ports": (ObjectKind.PORT, design.port_names),
        "get_cells": (ObjectKind.INSTANCE, design.instance_names),
        "get_nets": (ObjectKind.NET, design.hierarchy.segment_names),
        "get_pins": (ObjectKind.PIN, design.instance_names),
    }
    for command, names in asked.items():
        kind, table = tables[command]
        keys = (name.rpartition("/")[0] for name in names) if kind == ObjectKind.PIN else names
        for name, row in zip(names, table.find_all(Names.of(keys)).tolist(), strict=True):
            if row >= 0 and kind != ObjectKind.PIN:
                yield command, name, f"{kind}@{row}"
            elif (
                row >= 0 and (index := design.cell_of(row).pin_index.get(name.rpartition("/")[2])) is not None
            ):
                yield command, name, f"{kind}@{design.pin_start[row] + index}"
