"""What a flow keeps of a `TimedDesign`: its power, its delays and its timing model, edits included."""

from pathlib import Path

from atlas_cli.core.errors import Notice
from atlas_cli.core.timing.exports.power.record import DesignPower
from atlas_cli.core.timing.exports.sdf.style import SdfStyle
from atlas_cli.workflows.timing.design.sources import SourceDesign
from atlas_cli.workflows.timing.exports.model import write_timing_model
from atlas_cli.workflows.timing.exports.power import find_power
from atlas_cli.workflows.timing.exports.sdf import write_sdf
from atlas_cli.workflows.timing.file_lists import File
from atlas_cli.workflows.timing.public.handle import DesignHandle
from atlas_cli.workflows.timing.timer import Timer


class Exports(DesignHandle):
    def power(self) -> DesignPower:
        """Internal, switching and leakage power in watts, at the activities that the constraints set."""
        return find_power(self._edited_corner.timer())

    def write_sdf(
        self,
        file: File,
        *,
        divider: str = "/",
        include_typ: bool = False,
        digits: int = 3,
        merge_edges: bool = False,
    ) -> None:
        """Write the delays and checks as SDF, gzipped if the name ends in .gz."""
        style = SdfStyle(divider, include_typ, digits, merge_edges)
        timer, _ = self._for_writing(file)
        write_sdf(timer, Path(file), style)

    def write_timing_model(
        self, file: File, *, library_name: str | None = None, cell_name: str | None = None
    ) -> tuple[Notice, ...]:
        """Write the design as one Liberty cell. Returns the warnings, which name what the model lacks."""
        timer, source = self._for_writing(file)
        return write_timing_model(source, timer.backend, Path(file), library_name, cell_name)

    def _for_writing(self, file: File) -> tuple[Timer, SourceDesign]:
        self._output(file)
        timer = self._edited_corner.timer()
        assert timer.compilation
        return timer, timer.compilation.source
