"""Source files that several corners have in common, each read only once."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from os.path import realpath
from pathlib import Path
from typing import Any, TypeVar

Content = TypeVar("Content")


class SharedFiles:
    """Keeps what was read from a file for as long as a later corner needs it, and by default not at all."""

    def __init__(self) -> None:
        self._later: set[str] = set()
        self._kept: dict[tuple[Hashable, tuple[str, ...]], Any] = {}

    def expect(self, later: Iterable[Path]) -> None:
        """Call this before reading a corner, with the files of all the corners after it."""
        self._later = set(map(realpath, set(later)))

    def read(self, kind: Hashable, files: Sequence[Path], reader: Callable[[], Content]) -> Content:
        """What `reader` makes of `files`. With no files, it is kept until the last corner."""
        key = kind, tuple(map(realpath, files))
        content: Content = self._kept[key] if key in self._kept else reader()
        if self.is_needed_later(files):
            self._kept[key] = content
        else:
            self._kept.pop(key, None)
        return content

    def is_needed_later(self, files: Sequence[Path]) -> bool:
        return bool(self._later) and self._later.issuperset(map(realpath, files))
