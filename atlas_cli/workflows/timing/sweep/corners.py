"""The corners of a sweep: problem files, or the sources that a corners file names. Each is made on demand."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.progress import Progress
from atlas_cli.core.timing.analysis.codes import NO_DESIGN
from atlas_cli.core.timing.analysis.compiled import CompiledDesign
from atlas_cli.workflows.timing.problems import load_compiled, save_design


class Corners(Protocol):
    names: Sequence[str]
    files: Sequence[Path]  # every input

    def compiled(self, index: int, progress: Progress) -> CompiledDesign:
        """Corners are asked for in order."""


class ProblemCorners:
    """A problem file for each corner."""

    def __init__(self, files: Sequence[Path], names: Sequence[str] = ()) -> None:
        self.files = files
        self.names = names or _names_of(files)

    @classmethod
    def saved(cls, corners: Corners, folder: Path, progress: Progress) -> "ProblemCorners":
        """Corners that will be needed more than once, or elsewhere, are compiled into `folder`."""
        files = [folder / f"{index}.npz" for index in range(len(corners.names))]
        for index, file in enumerate(files):
            save_design(file, corners.compiled(index, progress))
        return cls(files, corners.names)

    def compiled(self, index: int, progress: Progress) -> CompiledDesign:
        progress("reading the problem", None)
        compiled = load_compiled(self.files[index], with_details=False)
        if compiled.signoff is None:
            message = (
                f"{self.files[index]} has a timing graph but no design, so no endpoints or slacks to sweep"
            )
            raise AtlasError(NO_DESIGN, message, "make the problem with `atlas timing import`")
        return compiled


def corners_given(problems: Sequence[Path], corners_file: Path | None) -> Corners:
    if bool(problems) == (corners_file is not None):
        message = "problem files and --corners are both given" if problems else "no corner is given"
        raise AtlasError(USAGE, message, "give either a PROBLEM for each corner, or --corners FILE")
    if corners_file is None:
        return ProblemCorners(problems)
    from atlas_cli.workflows.timing.sweep.source_corners import SourceCorners  # it brings in the readers

    return SourceCorners(corners_file)


def _names_of(files: Sequence[Path]) -> list[str]:
    """Each file's stem, or its path if stems repeat, as in slow/problem.npz and fast/problem.npz."""
    for names in ([file.stem for file in files], [str(file) for file in files]):
        if len(set(names)) == len(files):
            return [name.encode(errors="replace").decode() for name in names]
    raise AtlasError(USAGE, "a problem is listed twice", "give each corner once")
