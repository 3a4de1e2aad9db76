"""A design's files, as the commands and the public functions take them."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError

if TYPE_CHECKING:
    from atlas_cli.workflows.timing.design.sources import Sources

File = str | os.PathLike[str]
Files = File | Iterable[File]


def listed(files: Files) -> list[File]:
    return [files] if isinstance(files, str | os.PathLike) else list(files)


def design_given(
    problem: File | None,
    liberty: Files,
    verilog: Files,
    sdc: Files,
    top: str | None,
    spef: Files,
    wires: str | None,
) -> "Path | Sources":
    """The problem file or the sources, for a job that takes either but not both."""
    options = {"liberty": liberty, "verilog": verilog, "sdc": sdc, "top": top, "spef": spef, "wires": wires}
    given = [f"--{name}" for name, value in options.items() if value]
    if problem is not None and given:
        message = f"{problem} is a problem file, which {' and '.join(given)} cannot change"
        raise AtlasError(USAGE, message, "give the problem alone, or the sources alone with an option each")
    if problem is not None:
        return Path(problem)
    if not given:
        raise AtlasError(
            USAGE, "no design is given", "name a PROBLEM file, or --liberty, --verilog and --sdc"
        )
    from atlas_cli.workflows.timing.design.sources import Sources

    return Sources.of(liberty, verilog, sdc, top, spef, wires or "rc")
