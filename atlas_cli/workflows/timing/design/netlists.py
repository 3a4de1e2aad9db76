"""From Liberty and Verilog files to a linked design. It loads without numpy, for the sake of `head_start`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from atlas_cli.core.errors import Notice
from atlas_cli.core.progress import Progress, silent
from atlas_cli.formats import verilog as verilog_format
from atlas_cli.formats.liberty import groups
from atlas_cli.workflows.files import read_input
from atlas_cli.workflows.timing.design.read_ahead import ReadAhead
from atlas_cli.workflows.timing.design.shared_files import SharedFiles

if TYPE_CHECKING:
    from atlas_cli.core.timing.design.liberty.library import Library
    from atlas_cli.core.timing.design.netlist.design import Design


def start_netlist(ahead: ReadAhead, liberty: Sequence[Path], verilog: Sequence[Path]) -> None:
    """Begins what `link_design` will ask for."""
    ahead.start("verilog", verilog, partial(_read_modules, verilog, silent))
    for path in liberty:
        ahead.start("liberty text", [path], partial(_scan_liberty, path))


def link_design(
    liberty: Sequence[Path],
    verilog: Sequence[Path],
    top: str | None = None,
    progress: Progress = silent,
    shared: SharedFiles | None = None,
) -> "tuple[Design, tuple[Notice, ...]]":
    """Read, link and flatten. Where libraries repeat a cell, the first one counts."""
    files = shared or SharedFiles()
    progress("reading the netlist", None)
    reader = files.read("verilog", verilog, partial(_read_modules, verilog, progress))
    progress("reading the libraries", None)
    libraries = [
        each
        for path in liberty
        for each in files.read("liberty", [path], partial(load_libraries, path, files))
    ]
    progress("linking", None)
    return (reader.copy() if files.is_needed_later(verilog) else reader).link(libraries, top)


def _read_modules(verilog: Sequence[Path], progress: Progress) -> verilog_format.VerilogReader:
    reader = verilog_format.VerilogReader()
    for done, path in enumerate(verilog):
        progress("reading the netlist", done / len(verilog))
        reader.read(read_input(path, verilog_format.LARGEST_FILE), label(path))
    return reader


def _scan_liberty(path: Path) -> tuple[groups.Group, int]:
    return groups.scan(read_input(path, groups.LARGEST_FILE), label(path)), path.stat().st_mtime_ns


def load_libraries(path: Path, shared: SharedFiles | None = None) -> "list[Library]":
    from atlas_cli.formats.liberty.libraries import libraries_in

    whole, modified = (shared or SharedFiles()).read("liberty text", [path], partial(_scan_liberty, path))
    return [replace(each, path=str(path.absolute()), modified_ns=modified) for each in libraries_in(whole)]


def label(path: Path | str) -> str:
    """A path as messages show it, even if its bytes are not UTF-8."""
    return os.fsencode(path).decode(errors="replace")
