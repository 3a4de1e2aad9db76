"""Numbers as people read them."""


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 cell`, `1,200 cells`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    """Three significant digits in the unit that suits: `41.7 µs`, `3.20 ms`, `128 s`."""
    unit, scale = ("s", 1.0) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    value = seconds * scale
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}"
