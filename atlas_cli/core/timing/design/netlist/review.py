"""What a user should know about a design that linked."""

from collections.abc import Iterator

from atlas_cli.core.errors import Notice
from atlas_cli.core.timing.design.netlist import codes
from atlas_cli.core.timing.design.netlist.design import BlackBox, Design


def link_notices(design: Design) -> Iterator[Notice]:
    yield from (_black_box(design, box) for box in design.black_boxes)
    yield from repeated_cells(design)


def _black_box(design: Design, box: BlackBox) -> Notice:
    count = f"{box.count:,} instances" if box.count > 1 else "1 instance"
    place, name = design.place_of(box.first_instance), design.cells[box.cell].name
    message = f"{place}: no library describes {name!r} ({count})"
    if not box.is_connected:
        return codes.BLACK_BOX.notice(f"{message}; it touches no signal, so timing is unaffected")
    hint = "add its library with --liberty, or its netlist with --verilog"
    return codes.BLACK_BOX.notice(f"{message}; paths to, from and through it are not timed", hint)


def repeated_cells(design: Design) -> Iterator[Notice]:
    """Two corners given at once would otherwise time as the first of them, in silence."""
    seen: set[str] = set()
    for library in design.libraries:
        described = [cell for cell in design.cells if cell.name in library.cells]
        if repeated := [cell for cell in described if cell.name in seen]:
            cell = repeated[0]
            others = f" and {len(repeated) - 1:,} more" if len(repeated) > 1 else ""
            yield codes.REPEATED_CELL.notice(
                f"{library.file}: repeats cell {cell.name!r}{others}; {cell.file}:{cell.line} is used, "
                "where OpenSTA would use the last",
                "give the libraries of one corner, or use `atlas timing sweep --corners`",
            )
        seen.update(cell.name for cell in described)
