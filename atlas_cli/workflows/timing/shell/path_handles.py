"""The paths that `find_timing_paths` has returned, and their handles in Tcl."""

from collections.abc import Sequence

import numpy as np

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.sdc.words import invalid, quoted
from atlas_cli.workflows.timing.shell import codes
from atlas_cli.workflows.timing.shell.path_ends import Batch, PathEnds
from atlas_cli.workflows.timing.shell.workspace import Workspace

END_HANDLE = "pathend@"
_KEPT_SEARCHES = 2  # so that a script can hold the setup and the hold paths at once


class PathHandles:
    """Paths are numbered on from search to search, so an old handle never means a newer path."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._count = 0
        self._searches: list[tuple[int, PathEnds]] = []  # each with the number of its first path
        self._summaries: dict[str, tuple[int, int, float]] = {}

    def add(self, ends: PathEnds) -> list[str]:
        handles = [f"{END_HANDLE}{number}" for number in range(self._count, self._count + len(ends))]
        self._searches = [*self._searches, (self._count, ends)][-_KEPT_SEARCHES:]
        self._count += len(ends)
        oldest = self._searches[0][0]
        kept = {key: each for key, each in self._summaries.items() if int(key[len(END_HANDLE) :]) >= oldest}
        starts = ends.gather([batch.startpoint for batch in ends.batches]).astype(int).tolist()
        pins = ends.gather([batch.found.endpoint_pin for batch in ends.batches]).astype(int).tolist()
        self._summaries = kept | dict(
            zip(handles, zip(starts, pins, ends.slack.tolist(), strict=True), strict=True)
        )
        return handles

    def summary(self, handle: str) -> tuple[int, int, float]:
        """The startpoint, the endpoint and the slack."""
        if (summary := self._summaries.get(handle)) is None:
            raise _expired(handle)
        return summary

    def ends(self, handles: Sequence[str]) -> PathEnds:
        """For more than the summary, the timing must be what it was at the search."""
        for handle in handles:
            self.summary(handle)
        numbers = np.array([int(handle[len(END_HANDLE) :]) for handle in handles], np.int64)
        for first, ends in self._searches:
            if np.all((first <= numbers) & (numbers < first + len(ends))):
                if not all(map(self._is_current, ends.batches)):
                    raise _expired(handles[0])
                return ends.take((numbers - first).astype(np.int32))
        raise invalid("the paths must come from one search")

    def _is_current(self, batch: Batch) -> bool:
        timer = batch.corner.timer
        return (
            self._workspace.is_fresh(batch.corner)
            and timer is not None
            and timer.inspection is batch.inspection
        )


def _expired(handle: str) -> AtlasError:
    message = f"{quoted(handle)} is not a path of the last {_KEPT_SEARCHES} searches of the present design"
    return AtlasError(codes.UNKNOWN_NAME, message, "call find_timing_paths again")
