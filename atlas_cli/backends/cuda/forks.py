"""CUDA does not survive `fork`: the child has the parent's handles and locks, but none of its threads."""

import os

from atlas_cli.core import codes
from atlas_cli.core.doctor.driver import USE_SPAWN
from atlas_cli.core.errors import AtlasError

_owner: int | None = None


def is_forked() -> bool:
    return _owner not in (None, os.getpid())


def claim_process() -> None:
    """Note that this process uses CUDA, or refuse if it was forked from one that did."""
    global _owner
    if is_forked():
        message = "CUDA cannot be used in a process that was forked after its parent started CUDA"
        raise AtlasError(codes.BACKEND_UNAVAILABLE, message, USE_SPAWN)
    _owner = os.getpid()
