"""The corners of a corners file, compiled one at a time from files that are each read once."""

import gc
from collections.abc import Sequence
from pathlib import Path

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.progress import Progress
from atlas_cli.core.timing.analysis.compiled import CompiledDesign
from atlas_cli.workflows.timing.design.compiling import compile_sources
from atlas_cli.workflows.timing.design.corners_file import read_corners
from atlas_cli.workflows.timing.design.shared_files import SharedFiles
from atlas_cli.workflows.timing.phases import Phases


class SourceCorners:
    def __init__(self, path: Path) -> None:
        corners = read_corners(path)
        self._sources, self._shared = list(corners.values()), SharedFiles()
        self.names: Sequence[str] = list(corners)
        self.files: Sequence[Path] = [path, *(file for corner in self._sources for file in corner.files)]

    def compiled(self, index: int, progress: Progress) -> CompiledDesign:
        if index:
            gc.collect()  # the last corner's SDC evaluator is in a cycle, and holds its netlist
        self._shared.expect(file for corner in self._sources[index + 1 :] for file in corner.files)
        try:
            return compile_sources(self._sources[index], Phases(progress), self._shared).compiled
        except AtlasError as error:
            raise AtlasError(
                error.cause, f"corner {self.names[index]!r}: {error.message}", error.hint
            ) from error
