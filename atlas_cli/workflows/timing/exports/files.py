"""Writing an export's text, which comes in pieces."""

from collections.abc import Iterable
from contextlib import nullcontext
from gzip import GzipFile
from pathlib import Path

from atlas_cli.workflows.files import atomic_output


def write_pieces(path: Path, pieces: Iterable[bytes], *, gzip: bool = False) -> None:
    """A name that ends in .gz implies `gzip`."""
    with (
        atomic_output(path) as file,
        GzipFile("", "wb", 1, file, mtime=0) if gzip or path.suffix == ".gz" else nullcontext(file) as stream,
    ):
        for piece in pieces:
            stream.write(piece)
