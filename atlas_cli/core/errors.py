"""The one error type, the warning record, and the stable codes that both carry."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum

from atlas_cli.core.frozen import frozen

MOST_COMBINED = 100  # errors in one message


class Kind(StrEnum):
    """What went wrong, coarsely enough for a script to act on."""

    exit_code: int

    def __new__(cls, name: str, exit_code: int) -> "Kind":
        kind = str.__new__(cls, name)
        kind._value_, kind.exit_code = name, exit_code
        return kind

    ARCH_MISMATCH = "ARCH_MISMATCH", 1
    PREFLIGHT_FAILED = "PREFLIGHT_FAILED", 1
    BACKEND_UNAVAILABLE = "BACKEND_UNAVAILABLE", 1
    INVALID_ARGUMENT = "INVALID_ARGUMENT", 2
    INPUT_REJECTED = "INPUT_REJECTED", 3
    CORRUPT_TABLE = "CORRUPT_TABLE", 3
    NO_FIT = "NO_FIT", 4
    UNCLASSIFIED = "UNCLASSIFIED", 5
    TIMING_VIOLATED = "TIMING_VIOLATED", 6
    INTERNAL = "INTERNAL", 70
    CANCELLED = "CANCELLED", 130


@frozen
class ErrorCode:
    """A cause of failure. Each subject lists its own in a `codes` module, from which the docs are made."""

    code: str
    kind: Kind
    summary: str


@frozen
class WarningCode:
    """A cause of a warning, listed beside the subject's error codes."""

    code: str
    summary: str

    def notice(self, message: str, hint: str | None = None) -> "Notice":
        return Notice(self.code, message, hint)


@frozen
class Notice:
    """A warning. It travels with the result and leaves the exit code alone."""

    code: str
    message: str
    hint: str | None = None


def first_few(notices: Iterable[Notice], count: int) -> list[Notice]:
    """The first `count` of each code, so that one mistake in a loop does not bury the other warnings."""
    seen: Counter[str] = Counter()
    kept = []
    for notice in dict.fromkeys(notices):
        seen[notice.code] += 1
        if seen[notice.code] <= count:
            kept.append(notice)
    more = ((code, total - count) for code, total in seen.items() if total > count)
    return kept + [Notice(code, f"and {rest:,} more warnings of this kind") for code, rest in more]


class AtlasError(Exception):
    """Every failure that Atlas reports: `message` gives the place and the cause, `hint` the fix."""

    def __init__(self, cause: ErrorCode, message: str, hint: str | None = None) -> None:
        super().__init__(cause, message, hint)
        self.cause = cause
        self.kind = cause.kind
        self.code = cause.code
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return self.message


def combined(errors: Sequence[AtlasError]) -> AtlasError:
    """One error, with the code of the first, that tells them all: a line each, with its hint."""
    distinct = list({error.message: error for error in errors}.values())[:MOST_COMBINED]
    if len(distinct) == 1:
        return distinct[0]
    lines = [f"{error.message} ({error.hint})" if error.hint else error.message for error in distinct]
    return AtlasError(
        distinct[0].cause, "\n".join(lines), f"correct all {len(lines)}; one may follow from another"
    )
