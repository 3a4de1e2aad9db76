"""The one place that prints: a report becomes text or JSON, messages on stderr, and an exit code."""

import json
import math
import re
import sys
import textwrap
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from io import StringIO
from typing import TYPE_CHECKING, TextIO

from atlas_cli.core.errors import Notice
from atlas_cli.core.progress import Progress, silent
from atlas_cli.core.words import printable
from atlas_cli.render.report import Report
from atlas_cli.render.streams import silence

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

SCHEMA = 1
_UNCUT = 100_000  # columns for piped output, which is never wrapped or cut to fit
_PATIENCE = 0.5  # seconds before a job is long enough to show progress
_REFRESH = 0.1
_MOST_STYLED_ROWS = 10_000  # rich takes a millisecond for each, so a longer report is plain on a terminal too


def deliver(report: Report, command: str, *, as_json: bool) -> int:
    """Print the report and return the exit code."""
    _print_warnings(() if report.warns_last else report.warnings)
    if as_json:
        print(json.dumps(_finite(_document(report, command)), indent=2, allow_nan=False), flush=True)
    elif blocks := list(report.text()):
        print(_plain(blocks) or _laid_out(blocks), end="", flush=True)
    for each in (report.error, *report.other_errors) if report.error else ():
        _print_diagnostic(f"error {each.code} {each.kind}", "bold red", each.message, each.hint)
    _print_warnings(report.warnings if report.warns_last else ())
    return report.error.kind.exit_code if report.error else 0


def _print_warnings(notices: Sequence[Notice]) -> None:
    for notice in notices:
        _print_diagnostic(f"warning {notice.code}", "bold yellow", notice.message, notice.hint)


@contextmanager
def progress() -> Iterator[Progress]:
    """A progress line on stderr that disappears afterwards. It shows only on a terminal, in a long job."""
    if not sys.stderr.isatty():
        yield silent
        return
    line, ended = "", threading.Event()

    def report(phase: str, fraction: float | None) -> None:
        nonlocal line
        line = phase if fraction is None else f"{phase} {fraction:.0%}"

    def draw() -> None:
        if ended.wait(_PATIENCE):
            return  # so a quick job never loads the spinner
        from rich.text import Text

        with _console(sys.stderr).status("") as status:
            while not ended.is_set():
                status.update(Text(printable(line)))
                ended.wait(_REFRESH)

    drawer = threading.Thread(target=draw)
    drawer.start()
    try:
        yield report
    finally:
        ended.set()
        drawer.join()


def _document(report: Report, command: str) -> dict[str, object]:
    document: dict[str, object] = {"schema": SCHEMA, "command": command, "ok": report.error is None}
    document |= report.fields()
    document["warnings"] = [asdict(notice) for notice in report.warnings]
    if error := report.error:
        document["error"] = {key: getattr(error, key) for key in ("kind", "code", "message", "hint")}
    return document


def _finite(value: object) -> object:
    """JSON has no infinity and no NaN, so they become null."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    return [*map(_finite, value)] if isinstance(value, list | tuple) else value


def _console(stream: TextIO) -> "Console":
    from rich.console import Console

    # Markup and emoji codes are off, so that a name such as `data[3]` stays text. Style with rich.text.Text.
    terminal = stream.isatty()
    width = None if terminal else _UNCUT
    return Console(
        file=stream, force_terminal=terminal, width=width, markup=False, emoji=False, highlight=False
    )


def _plain(blocks: Sequence["RenderableType"]) -> str | None:
    """What `_laid_out` would give for a pipe, if every block can say so without rich."""
    if sys.stdout.isatty() and sum(len(getattr(block, "rows", ())) for block in blocks) <= _MOST_STYLED_ROWS:
        return None
    lines: list[str] = []
    for block in blocks:
        text = block if isinstance(block, str) else getattr(block, "plain", None)
        if text is None or not text.replace("\n", "").isprintable():
            return None
        lines += text.split("\n")
    return "".join(f"{line.rstrip(' ')}\n" for line in lines)


def _laid_out(blocks: Iterable["RenderableType"]) -> str:
    """The blocks as text for stdout, without the padding that rich leaves at the ends of lines."""
    from rich.segment import Segment, Segments

    console = _console(sys.stdout)
    segments = []
    for block in blocks:
        for line in console.render_lines(block, pad=False):
            while line and not line[-1].text.strip(" "):
                line.pop()
            if line:
                line[-1] = Segment(line[-1].text.rstrip(" "), line[-1].style)
            segments += [Segment(printable(text), style) for text, style, _ in line]
            segments.append(Segment.line())
    console.file = text = StringIO()
    console.print(Segments(segments), end="", crop=False)
    return text.getvalue()


def _print_diagnostic(label: str, style: str, message: str, hint: str | None) -> None:
    try:
        _print_labelled(label, style, message)
        if hint:
            _print_labelled("  fix", "bold", hint)
    except OSError:  # there is nowhere to say so, and the exit code must still be the job's
        silence(sys.stderr)


def _print_labelled(label: str, style: str, text: str) -> None:
    text = printable(text)
    if not sys.stderr.isatty():
        print(f"{label}: {text}", file=sys.stderr)
        return
    from rich.text import Text

    console = _console(sys.stderr)
    lines = Text("\n".join(_wrapped(line, console.width) for line in f"{label}: {text}".split("\n")))
    lines.stylize(style, 0, len(label))
    console.print(lines, soft_wrap=True)


def _wrapped(line: str, width: int) -> str:
    """Broken between words, but never inside backquotes: a suggested command must paste as one line."""
    glued = re.sub(r"`[^`]*`", lambda quoted: quoted[0].replace(" ", "\0"), line)
    wrapper = textwrap.TextWrapper(width, "", "    ", break_long_words=False, break_on_hyphens=False)
    return wrapper.fill(glued).replace("\0", " ")
