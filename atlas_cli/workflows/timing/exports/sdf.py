"""Writing the SDF file of a timed design."""

import time
from pathlib import Path

from atlas_cli import __version__
from atlas_cli.core.timing.exports.sdf.file import sdf_text
from atlas_cli.core.timing.exports.sdf.style import SdfStyle
from atlas_cli.workflows.timing.exports.files import write_pieces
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
    date, version = time.ctime() if dated else None, __version__ if versioned else None
    write_pieces(path, sdf_text(timed_by(timer), style, date, version), gzip=gzip)
