"""What a check reports, and what --strict and --allow make of it."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from atlas_cli.core.doctor import codes
from atlas_cli.core.errors import AtlasError, ErrorCode, Notice, WarningCode
from atlas_cli.core.words import listed

WARNING_CODES = tuple(cause.code for cause in vars(codes).values() if isinstance(cause, WarningCode))
# These never fail. One capability comes with many SM counts, and a newer driver loads all that an older did.
_NOTES = (codes.SM_COUNT, codes.UNKNOWN_DRIVER)


class Finding(NamedTuple):
    cause: ErrorCode | WarningCode
    message: str
    hint: str | None = None
    waived: bool = False

    @classmethod
    def of(cls, error: AtlasError) -> "Finding":
        return cls(error.cause, error.message, error.hint)

    @property
    def severity(self) -> str:
        return "error" if isinstance(self.cause, ErrorCode) else "waived" if self.waived else "warning"


def under_policy(findings: Iterable[Finding], *, strict: bool, allowed: Collection[str]) -> list[Finding]:
    """The findings with the allowed warnings waived, and under `strict` a failure for those that remain."""
    result = [f._replace(waived=f.cause.code in allowed) for f in findings]
    failing = sorted({f.cause.code for f in result if f.severity == "warning" and f.cause not in _NOTES})
    if strict and failing:
        waiver = " ".join(f"--allow {code}" for code in failing)
        message = f"--strict does not pass the warning {listed(failing)}"
        result.append(Finding(codes.STRICT, message, f"mend the cause, or accept it with `{waiver}`"))
    return result


def errors(findings: Iterable[Finding]) -> list[AtlasError]:
    return [AtlasError(f.cause, f.message, f.hint) for f in findings if isinstance(f.cause, ErrorCode)]


def warnings(findings: Iterable[Finding]) -> list[Notice]:
    return [Notice(f.cause.code, f.message, f.hint) for f in findings if f.severity == "warning"]
