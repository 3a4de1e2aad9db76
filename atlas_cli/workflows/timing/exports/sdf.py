"""Writing the SDF file of a timed design."""

import time
from contextlib import nullcontext
from gzip import GzipFile
from pathlib import Path

from atlas_cli import __version__
from atlas_cli.core.timing.exports.sdf.file import sdf_text
from atlas_cli.core.timing.exports.sdf.style import SdfStyle
from atlas_cli.workflows.files import atomic_output
from atlas_cli.workflows.timing.exports.timed import timed_by
from atlas_cli.workflows.timing.timer import Timer


def write_sdf(
    timer: Timer,
    path: Path,
    style: SdfStyle,
    *,
    gzip: bool = False,
    dated: bool = False,
    versioned: bool = True,
) -> None:
    """A name that ends in .gz implies `gzip`."""
    pieces = sdf_text(
        timed_by(timer), style, time.ctime() if dated else None, __version__ if versioned else None
    )
    with (
        atomic_output(path) as file,
        GzipFile("", "wb", 1, file, mtime=0) if gzip or path.suffix == ".gz" else nullcontext(file) as stream,
    ):
        for piece in pieces:
            stream.write(piece)
