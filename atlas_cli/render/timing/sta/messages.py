"""Errors and warnings. Flows count the lines of a log that begin with `Error` or `Warning`."""

from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.words import printable


def error_text(error: AtlasError) -> str:
    return _message("Error", error.code, error.message, error.hint)


def warning_text(notice: Notice) -> str:
    return _message("Warning", notice.code, notice.message, notice.hint)


def _message(severity: str, code: str, message: str, hint: str | None) -> str:
    return printable(f"{severity} {code}: {message}" + (f"\n  fix: {hint}" if hint else ""))
