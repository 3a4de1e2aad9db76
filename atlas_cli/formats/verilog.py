"""Reading structural Verilog, with kernels/verilog. It needs no numpy, so it can begin before that loads."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from atlas_cli import _native
from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.timing.design.netlist import codes
from atlas_cli.formats.faults import coded

if TYPE_CHECKING:
    from atlas_cli.core.timing.design.liberty.library import Library
    from atlas_cli.core.timing.design.netlist.design import Design

LARGEST_FILE = 4 << 30


class VerilogReader:
    """Takes the files of one design, in any order, and then links them once."""

    def __init__(self) -> None:
        self._native = _native.VerilogReader()

    def read(self, text: bytes | bytearray, file: str) -> None:
        """Add the modules of a file; `file` names it in messages. The text is not kept."""
        with coded(codes.BAD_VERILOG, codes.UNSUPPORTED_VERILOG):
            module_count = self._native.read(text, file)
        if module_count == 0:
            raise AtlasError(codes.BAD_VERILOG, f"{file}: there is no module", "give a gate-level netlist")

    def copy(self) -> "VerilogReader":
        """Linking uses the modules up, so link a copy to keep them for other libraries."""
        copied = VerilogReader()
        copied._native = _native.VerilogReader(self._native)
        return copied

    def link(self, libraries: "Sequence[Library]", top: str | None) -> "tuple[Design, tuple[Notice, ...]]":
        from atlas_cli.formats.verilog_link import link

        return link(self._native, libraries, top)
