"""The paths that `find_timing_paths` has returned, and their handles in Tcl."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Ints
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.sdc.words import invalid, quoted
from atlas_cli.workflows.timing.shell import codes
from atlas_cli.workflows.timing.shell.path_ends import Batch, PathEnds
from atlas_cli.workflows.timing.shell.workspace import ShellWorkspace

END_HANDLE = "pathend@"
_KEPT_SEARCHES = 2  # so that a script can hold the setup and the hold paths at once


@frozen(eq=False)
class Search:
    first: int  # the number of its first path
    ends: PathEnds
    made_for: Design

    @cached_property
    def handles(self) -> list[str]:
        return [f"{END_HANDLE}{number}" for number in range(self.first, self.first + len(self.ends))]

    @cached_property
    def startpoint(self) -> Ints:
        return self.ends.gather([batch.startpoint for batch in self.ends.batches]).astype(np.int32)

    @cached_property
    def endpoint(self) -> Ints:
        return self.ends.gather([batch.found.endpoint_pin for batch in self.ends.batches]).astype(np.int32)

    @cached_property
    def pins(self) -> frozenset[int]:
        """The startpoints and the endpoints."""
        return frozenset([*self.startpoint.tolist(), *self.endpoint.tolist()])


class PathHandles:
    """Paths are numbered on from search to search, so an old handle never means a newer path."""

    def __init__(self, workspace: ShellWorkspace) -> None:
        self._workspace = workspace
        self._count = 0
        self.searches: list[Search] = []

    def add(self, ends: PathEnds) -> list[str]:
        self.searches = [*self.searches, Search(self._count, ends, self._workspace.design)][-_KEPT_SEARCHES:]
        self._count += len(ends)
        return self.searches[-1].handles

    def find(self, handle: str) -> tuple[Search, int]:
        """The search that returned a path, and the path's place in it."""
        digits = handle.removeprefix(END_HANDLE)
        number = int(digits) if digits.isdecimal() and len(digits) < 20 else -1
        for search in self.searches:
            if 0 <= number - search.first < len(search.ends):
                return search, number - search.first
        raise _expired(handle)

    def ends(self, handles: Sequence[str]) -> PathEnds:
        """For more than a path's ends and slack, the timing must be what it was at the search."""
        found = [*map(self.find, handles)]
        if len({search for search, _ in found}) != 1:
            raise invalid("it takes paths from one search")
        ends = found[0][0].ends
        if not all(map(self._is_current, ends.batches)):
            raise _expired(handles[0])
        return ends.take(np.array([place for _, place in found], np.int32))

    def _is_current(self, batch: Batch) -> bool:
        timer = batch.corner.timer
        return (
            timer is not None
            and self._workspace.is_fresh(batch.corner)
            and timer.inspection is batch.inspection
        )


def _expired(handle: str) -> AtlasError:
    message = f"{quoted(handle)} is not a path of the last {_KEPT_SEARCHES} searches of the present design"
    return AtlasError(codes.UNKNOWN_NAME, message, "call find_timing_paths again")
