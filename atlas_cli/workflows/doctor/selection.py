"""The options --only and --exclude."""

from collections.abc import Sequence
from fnmatch import fnmatch

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError


class NameFilter:
    """What --only and --exclude leave. A pattern matches a package, a file or a folder."""

    def __init__(self, only: Sequence[str] = (), exclude: Sequence[str] = ()) -> None:
        self._only, self._exclude = only, exclude
        self._matched: set[str] = set()

    def wants(self, name: str, package: str | None) -> bool:
        def matches(pattern: str) -> bool:
            pattern = pattern.lower().strip("/")
            owner = (package or "").partition(" ")[0]
            return fnmatch(f"/{name.lower()}/", f"*/{pattern}/*") or fnmatch(owner, pattern.replace("_", "-"))

        chosen = set(filter(matches, self._only))
        self._matched |= chosen
        return (bool(chosen) or not self._only) and not any(map(matches, self._exclude))

    def require_matches(self) -> None:
        """A misspelt pattern must not take a library out of a gate."""
        if unmatched := [pattern for pattern in self._only if pattern not in self._matched]:
            message = f"--only: {unmatched[0]!r} matches no file or package"
            raise AtlasError(codes.USAGE, message, "a pattern matches a whole name, as in '*flash*'")
