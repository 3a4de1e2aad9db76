"""How an SDF file spells its names and numbers."""

import re

from atlas_cli import _native
from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Ints, Reals
from atlas_cli.core.timing.design.netlist.names import Names

# Where a template takes the next name, the next (min, max), or the next rise and fall (min, max).
NAME, VALUE, RISE_FALL = "\1", "\2", "\3"
MOST_DIGITS = 15

_BIT = re.compile(r"(.+?)(\[\d+\])?", re.DOTALL)
_RESERVED = re.compile(r"[^A-Za-z0-9_]")
_CONTROL = re.compile(r"[\x00-\x1f]")


@frozen
class SdfStyle:
    divider: str = "/"
    include_typ: bool = False  # the mean of min and max, between them
    digits: int = 3  # after the point, in the time unit of the first library
    merge_edges: bool = False  # no IOPATH for one edge of an input, which few simulation models can take

    def __post_init__(self) -> None:
        if self.divider not in ("/", "."):
            raise AtlasError(USAGE, f"the divider is {self.divider!r}, but SDF allows only / and .")
        if not 0 <= self.digits <= MOST_DIGITS:
            raise AtlasError(
                USAGE, f"the count of digits is {self.digits}, but must be from 0 to {MOST_DIGITS}"
            )

    def paths(self, names: Names) -> Names:
        return Names(*_native.escape_sdf_paths(names.blob, names.start, self.divider))

    def filled(self, templates: Names, chosen: Ints, names: Names, name_rows: Ints, values: Reals) -> bytes:
        """The `chosen` templates in a row, with names and values in their slots."""
        return _native.format_sdf(
            *(templates.blob, templates.start, chosen, names.blob, names.start, name_rows, values.ravel()),
            *(self.digits, self.include_typ),
        )


def port(name: str) -> str:
    """Of the design or of a cell. The brackets of a bus bit are left bare."""
    found = _BIT.fullmatch(plain(name))
    return _RESERVED.sub(r"\\\g<0>", found[1]) + (found[2] or "") if found else ""


def quoted(text: str) -> str:
    return '"' + plain(text).replace("\\", "\\\\").replace('"', '\\"') + '"'


def plain(text: str) -> str:
    """Without control characters, which a template would take for slots."""
    return _CONTROL.sub(" ", text)
