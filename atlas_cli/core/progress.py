"""How a long job says where it is, without knowing whether anyone is watching."""

from collections.abc import Callable

# Called with the phase in hand and the fraction of it that is done, where that is known.
Progress = Callable[[str, float | None], None]


def silent(phase: str, fraction: float | None) -> None:
    """The progress callback of a job that nobody watches."""
