"""What all parts of `TimedDesign` share: the timer behind it, kept up to date, and its lifetime."""

from typing import Self

from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.progress import Progress
from atlas_cli.core.timing.problem.codes import SESSION_MISUSE
from atlas_cli.workflows.timing.edits.editing import Editor
from atlas_cli.workflows.timing.timer import Timer


class DesignHandle:
    def __init__(self, editor: Editor, progress: Progress) -> None:
        self._open: Editor | None = editor
        self._progress = progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        editor, self._open = self._open, None
        if editor:
            editor.timer.close()

    @property
    def name(self) -> str:
        """Of the top module."""
        return self._editor.design.name

    @property
    def warnings(self) -> tuple[Notice, ...]:
        return self._timer().warnings

    @property
    def _editor(self) -> Editor:
        if self._open is None:
            raise AtlasError(SESSION_MISUSE, "the design is closed")
        return self._open

    def _timer(self) -> Timer:
        """The timer, after every waiting edit has been applied."""
        self._editor.update(self._progress)
        return self._editor.timer

    def _unknown(self, kind: str, name: str) -> AtlasError:
        hint = "give the full path, with / between levels and no escapes"
        return AtlasError(USAGE, f"{self.name} has no {kind} {name!r}", hint)
