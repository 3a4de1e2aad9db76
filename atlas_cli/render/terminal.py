"""The one place that prints: a report becomes text or JSON, messages on stderr, and an exit code."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, TextIO

from atlas_cli.core.progress import Progress, silent
from atlas_cli.render.report import Report

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

SCHEMA = 1
_UNCUT = 100_000  # columns for piped output, which is never wrapped or cut to fit
# A name from an input file must not be able to move the cursor or change colours.
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\t\n"}


def deliver(report: Report, command: str, *, as_json: bool) -> int:
    """Print the report and return the exit code."""
    error = report.error
    for notice in report.warnings:
        _print_diagnostic(f"warning {notice.code}", "bold yellow", notice.message, notice.hint)
    if as_json:
        print(json.dumps(_document(report, command), indent=2, allow_nan=False))
    else:
        _print_blocks(report.text())
    sys.stdout.flush()
    if error is None:
        return 0
    _print_diagnostic(f"error {error.code} {error.kind}", "bold red", error.message, error.hint)
    return error.kind.exit_code


@contextmanager
def progress() -> Iterator[Progress]:
    """A progress line on stderr that disappears afterwards. It shows only on a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    with _console(sys.stderr).status("") as status:
        from rich.text import Text

        def show(phase: str, fraction: float | None) -> None:
            status.update(Text(phase if fraction is None else f"{phase} {fraction:.0%}"))

        yield show


def _document(report: Report, command: str) -> dict[str, object]:
    document: dict[str, object] = {"schema": SCHEMA, "command": command, "ok": report.error is None}
    document |= report.fields()
    document["warnings"] = [asdict(notice) for notice in report.warnings]
    if error := report.error:
        document["error"] = {key: getattr(error, key) for key in ("kind", "code", "message", "hint")}
    return document


def _console(stream: TextIO) -> "Console":
    from rich.console import Console

    # Markup and emoji codes are off, so that a name such as `data[3]` stays text. Style with rich.text.Text.
    terminal = stream.isatty()
    width = None if terminal else _UNCUT
    return Console(
        file=stream, force_terminal=terminal, width=width, markup=False, emoji=False, highlight=False
    )


def _print_blocks(blocks: Iterable["RenderableType"]) -> None:
    """Print each block without the padding that rich leaves at the ends of lines."""
    from rich.segment import Segment, Segments

    console = _console(sys.stdout)
    for block in blocks:
        segments = []
        for line in console.render_lines(block, pad=False):
            while line and not line[-1].text.strip(" "):
                line.pop()
            if line:
                line[-1] = Segment(line[-1].text.rstrip(" "), line[-1].style)
            segments += [Segment(text.translate(_CONTROLS), style) for text, style, _ in line]
            segments.append(Segment.line())
        console.print(Segments(segments), end="", crop=False)


def _print_diagnostic(label: str, style: str, message: str, hint: str | None) -> None:
    from rich.text import Text

    console = _console(sys.stderr)
    # The terminal wraps these lines itself, so a suggested command can be pasted whole.
    console.print(Text.assemble((label, style), ": ", message.translate(_CONTROLS)), soft_wrap=True)
    if hint:
        console.print(Text.assemble(("  fix", "bold"), ": ", hint.translate(_CONTROLS)), soft_wrap=True)
