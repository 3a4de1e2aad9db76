"""What a flow keeps of a `TimedDesign`: its power, its delays and its timing model, edits included."""

from atlas_cli.core.errors import Notice
from atlas_cli.core.timing.exports.power.record import DesignPower
from atlas_cli.core.timing.exports.sdf.style import SdfStyle
from atlas_cli.workflows.timing.exports.model import write_timing_model
from atlas_cli.workflows.timing.exports.power import find_power
from atlas_cli.workflows.timing.exports.sdf import write_sdf
from atlas_cli.workflows.timing.file_lists import File
from atlas_cli.workflows.timing.public.handle import DesignHandle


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
        path = self._output(file)
        write_sdf(self._edited_corner.timer(), path, style)

    def write_timing_model(
        self, file: File, *, library_name: str | None = None, cell_name: str | None = None
    ) -> tuple[Notice, ...]:
        """Write the design as one Liberty cell. Returns the warnings, which name what the model lacks."""
        path, timer = self._output(file), self._edited_corner.timer()
        return write_timing_model(timer.compilation.source, timer.backend, path, library_name, cell_name)
