"""What all parts of `TimedDesign` share: the design behind it, its corners, names and its lifetime."""

from pathlib import Path
from typing import Self

from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.timing.edits.codes import NO_SOURCES, WHICH_CORNER
from atlas_cli.core.timing.edits.netlist import EditedNetlist
from atlas_cli.core.timing.problem.codes import SESSION_MISUSE
from atlas_cli.core.words import listed
from atlas_cli.workflows.files import require_distinct
from atlas_cli.workflows.timing.edits.corner import Corner, EditedCorner
from atlas_cli.workflows.timing.edits.editing import OpenDesign
from atlas_cli.workflows.timing.file_lists import File
from atlas_cli.workflows.timing.timer import Timer


class DesignHandle:
    def __init__(self, design: OpenDesign, corners: tuple[str, ...] = ()) -> None:
        self._open, self._corner_names = design, corners or tuple(design.corners)
        self._remarks: dict[Notice, None] = {}  # on the answers that it has given

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._open.close()

    @property
    def name(self) -> str:
        """Of the top module."""
        return self._design.name

    @property
    def warnings(self) -> tuple[Notice, ...]:
        of_corners = dict.fromkeys(notice for corner in self._corners for notice in corner.warnings())
        return (*of_corners, *self._remarks)

    @property
    def corners(self) -> tuple[str, ...]:
        """The names of the corners that its answers cover."""
        return self._corner_names

    def corner(self, name: str) -> Self:
        """The same design, with answers for one corner alone. An edit of either is an edit of both."""
        if name not in self._design.corners:
            raise AtlasError(
                USAGE, f"there is no corner {name!r}", f"the corners are {listed(self._design.corners)}"
            )
        return type(self)(self._open, (name,))

    @property
    def _design(self) -> OpenDesign:
        if self._open.is_closed:
            raise AtlasError(SESSION_MISUSE, "the design is closed")
        return self._open

    @property
    def _corners(self) -> list[Corner]:
        corners = self._design.corners
        return [corners[name] for name in self._corner_names]

    @property
    def _corner(self) -> Corner:
        """For an answer that cannot be combined over corners."""
        corner, *others = self._corners
        if others:
            message = f"the answer differs between the corners {listed(self._corner_names)}"
            raise AtlasError(WHICH_CORNER, message, f"ask design.corner({self._corner_names[0]!r})")
        return corner

    @property
    def _edited_corner(self) -> EditedCorner:
        if not isinstance(corner := self._corner, EditedCorner):
            raise _no_netlist()
        return corner

    @property
    def _netlist(self) -> EditedNetlist:
        if (netlist := self._design.netlist) is None:
            raise _no_netlist()
        return netlist

    def _timer(self) -> Timer:
        """It answers every question, but after an edit it is made afresh."""
        return self._corner.timer()

    def _pin(self, name: str) -> int:
        if netlist := self._design.netlist:
            pin = netlist.find_pin(name)
        else:
            signoff = self._timer().compiled.signoff
            assert signoff
            pin = signoff.names.find(name)
        if pin < 0:
            raise self._unknown("pin or port", name)
        return pin

    def _instance(self, name: str) -> int:
        if (instance := self._netlist.instance_names.find(name)) < 0:
            raise self._unknown("leaf instance", name)
        return instance

    def _net(self, name: str) -> int:
        if (net := self._netlist.find_net(name)) < 0:
            raise self._unknown("net", name)
        return net

    def _output(self, file: File) -> Path:
        require_distinct(self._design.files, [Path(file)])
        return Path(file)

    def _unknown(self, kind: str, name: str) -> AtlasError:
        hint = "give the full path, with / between levels and no escapes"
        return AtlasError(USAGE, f"{self.name} has no {kind} {name!r}", hint)


def _no_netlist() -> AtlasError:
    message = "a design from a problem file has no netlist or libraries, and answers only questions of timing"
    return AtlasError(NO_SOURCES, message, "load its sources with load_design")
