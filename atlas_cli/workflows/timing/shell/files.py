"""The libraries and netlists that a script has read."""

import os
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path

from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.timing.design.liberty.library import Library
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.formats import verilog
from atlas_cli.workflows.files import read_input
from atlas_cli.workflows.timing.design.netlists import label
from atlas_cli.workflows.timing.design.shared_files import Content, SharedFiles
from atlas_cli.workflows.timing.shell import codes


class UnchangedFiles(SharedFiles):
    """Flows read one file for many corners or instances. It is parsed again only if it has changed."""

    def read(self, kind: Hashable, files: Sequence[Path], reader: Callable[[], Content]) -> Content:
        if not all(map(os.path.isfile, files)):
            return reader()
        versions = tuple((status.st_mtime_ns, status.st_size) for status in map(os.stat, files))
        return super().read((kind, versions), files, reader)

    def is_needed_later(self, files: Sequence[Path]) -> bool:
        return True


class Netlists:
    """Linking uses the modules up. They are read again for another link, unless new files come first."""

    def __init__(self) -> None:
        self._reader = verilog.VerilogReader()
        self.paths: list[Path] = []
        self._are_used_up = False

    def read(self, path: Path) -> None:
        if self._are_used_up:
            self._reader, self.paths, self._are_used_up = verilog.VerilogReader(), [], False
        self._reader.read(read_input(path, verilog.LARGEST_FILE), label(path))
        self.paths.append(path)

    def link(self, libraries: Sequence[Library], top: str | None) -> tuple[Design, tuple[Notice, ...]]:
        if not self.paths:
            raise AtlasError(codes.OUT_OF_ORDER, "no netlist has been read", "call read_verilog first")
        if self._are_used_up:
            for path in list(self.paths):
                self.read(path)
        self._are_used_up = True
        return self._reader.link(libraries, top)


def empty_design() -> Design:
    """It stands in until `link_design`, so that the libraries can be queried."""
    reader = verilog.VerilogReader()
    reader.read(b"module unlinked(); endmodule", "")
    return reader.link([], None)[0]
