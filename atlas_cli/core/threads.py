"""The coded error for threads that the system will not start."""

from collections.abc import Iterator
from contextlib import contextmanager

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError


def thread_failure(failure: BaseException) -> AtlasError | None:
    """Python has no exception type for it, only these words, which the native pool uses too."""
    if not (isinstance(failure, RuntimeError) and str(failure) == "can't start new thread"):
        return None
    hint = "use fewer threads (--threads 1), or raise the limits on processes and memory (ulimit -u and -v)"
    return AtlasError(codes.NO_THREADS, "the system refused to start another thread", hint)


@contextmanager
def starting_threads() -> Iterator[None]:
    try:
        yield
    except RuntimeError as failure:
        if coded := thread_failure(failure):
            raise coded from failure
        raise
