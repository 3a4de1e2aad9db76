"""Codes for what the native readers report (kernels/text/fault.hpp)."""

from collections.abc import Iterator
from contextlib import contextmanager

from atlas_cli import _native
from atlas_cli.core.codes import OVERSIZED
from atlas_cli.core.errors import AtlasError, ErrorCode, Notice, combined
from atlas_cli.core.timing.design.netlist import codes

# Both in the order of Fault::Kind, which begins with each format's own two.
_ERRORS = (OVERSIZED, codes.BAD_LINK, codes.NO_TOP)
_WARNINGS = (codes.WIDTH_MISMATCH, codes.PIN_ORDER, codes.SHADOWED_MODULE)


@contextmanager
def coded(malformed: ErrorCode, unsupported: ErrorCode) -> Iterator[None]:
    try:
        yield
    except _native.ReadError as fault:
        causes = (malformed, unsupported, *_ERRORS)
        errors = [AtlasError(causes[kind], message, hint or None) for kind, message, hint in fault.args]
        raise combined(errors) from None


def to_notice(kind: int, message: str, hint: str) -> Notice:
    return _WARNINGS[kind - 2 - len(_ERRORS)].notice(message, hint)
