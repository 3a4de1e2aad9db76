"""The files that a timing run writes. None replaces an earlier file unless all are complete."""

import gzip
from collections.abc import Mapping
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import BinaryIO

from atlas_cli.core.progress import Progress
from atlas_cli.core.timing.analysis.inspection import Inspection
from atlas_cli.core.timing.analysis.pins import pin_values
from atlas_cli.core.words import printable
from atlas_cli.formats.problem_file import write_result
from atlas_cli.formats.timing_csv import Pieces, endpoint_table, pin_slack_table, pin_table
from atlas_cli.workflows.files import atomic_output


def write_outputs(outputs: Mapping[str, Path], inspection: Inspection, progress: Progress) -> None:
    """`outputs` are paths under the names `out`, `endpoints`, `pins` and `pin_slacks`."""
    with ExitStack() as drafts:
        for name, path in outputs.items():
            progress(f"writing {path}", None)
            stream = drafts.enter_context(atomic_output(path))
            if name == "out":
                write_result(stream, inspection.view())
            elif name == "pins":
                values = pin_values(inspection.compiled.signoff, inspection.view())
                write_table(stream, path, pin_table(values), progress)
            elif name == "pin_slacks":
                columns = inspection.pin_slacks().slack, inspection.required_times()
                write_table(stream, path, pin_slack_table(inspection.signoff.names, *columns), progress)
            else:
                write_table(stream, path, endpoint_table(inspection.signoff, inspection.slacks), progress)
            stream.flush()  # a full disk must show now, while every file is still a draft


def write_table(stream: BinaryIO, path: Path, pieces: Pieces, progress: Progress) -> None:
    packed, is_shown = path.suffix == ".gz", stream.isatty()
    with gzip.GzipFile("", "wb", 1, stream, mtime=0) if packed else nullcontext(stream) as sink:
        for piece, done in pieces:
            sink.write(printable(bytes(piece).decode(errors="replace")).encode() if is_shown else piece)
            progress(f"writing {path}", done)
