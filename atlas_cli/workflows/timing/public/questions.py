"""The questions that `TimedDesign` answers about paths."""

from collections.abc import Sequence

from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.analysis.paths.query import PathQuery
from atlas_cli.core.timing.analysis.paths.record import TimingPath
from atlas_cli.workflows.timing.public.handle import DesignHandle


class Questions(DesignHandle):
    def paths(
        self,
        count: int = 1,
        *,
        starts: str | Sequence[str] = (),
        ends: str | Sequence[str] = (),
        hold: bool = False,
    ) -> tuple[TimingPath, ...]:
        """The worst path to each of the worst endpoints. `starts` and `ends` are --from and --to."""
        if count < 0:
            raise AtlasError(USAGE, f"the count of paths is {count}, but must be at least 0")
        query = PathQuery.of(count, starts, ends, hold)
        found = [corner.live_timer().inspection.paths(query) for corner in self._corners]
        if len(found) == 1:
            return found[0]
        worst: dict[str, TimingPath] = {}
        for path in sorted((path for paths in found for path in paths), key=lambda path: path.slack):
            worst.setdefault(path.endpoint, path)
        return tuple(worst.values())[:count]

    def path(self, endpoint: str | None = None, *, hold: bool = False) -> TimingPath | None:
        """The worst path to an endpoint, or of the whole design; None if there is none."""
        return next(iter(self.paths(ends=() if endpoint is None else endpoint, hold=hold)), None)
