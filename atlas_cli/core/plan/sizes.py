"""Sizes in bytes, as people type and read them."""

import re
from fractions import Fraction

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError

LARGEST = 2**60
MIB, GIB = 2**20, 2**30

_PREFIXES = "KMGTP"
_UNITS = {"": 1, "b": 1, "byte": 1, "bytes": 1}
_UNITS |= {f"{prefix.lower()}b": 1000**power for power, prefix in enumerate(_PREFIXES, 1)}
for _ending in ("ib", "i"):  # Kubernetes writes 32Gi
    _UNITS |= {f"{prefix.lower()}{_ending}": 1024**power for power, prefix in enumerate(_PREFIXES, 1)}

# A comma is taken only between thousands, as Atlas prints it: in "1,5 GB" it is a decimal mark.
_SIZE = re.compile(
    r"([1-9]\d{0,2}(?:[,_]\d{3}){1,6}|(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:e[+-]?\d{1,2})?)\s*([a-z]*)"
)


def parse_size(text: str, option: str) -> int:
    if (size := size_of(text)) is None:
        raise AtlasError(
            codes.USAGE,
            f"{option} takes a size, and {text!r} is not one",
            "give whole bytes, or a unit: 34225520640, 3.2e10, 32GB (10^9 each) or 32GiB (2^30 each)",
        )
    return size


def size_of(text: str) -> int | None:
    """The bytes that `text` stands for, rounded down, or None if it is no size."""
    match = _SIZE.fullmatch(text.strip().lower())
    if match and match[2] in _UNITS:
        unit = _UNITS[match[2]]
        size = Fraction(re.sub("[,_]", "", match[1])) * unit
        if unit > 1 or size.denominator == 1:
            return int(size)
    return None


def parse_tokens(text: str, option: str) -> int:
    """A count of tokens. As in the names of models, `32k` is 32,768 and `1M` is 1,048,576."""
    count = size_of(re.sub(r"(?<=[km])$", "i", text.strip().lower())) if "b" not in text.lower() else None
    if count is None:
        message = f"{option} takes a number of tokens, and {text!r} is not one"
        raise AtlasError(codes.USAGE, message, "write it as 32768 or 32k")
    return count


def rounded(size: int) -> str:
    """`7.95 GiB`."""
    power = min((abs(size).bit_length() - 1) // 10, len(_PREFIXES))
    return f"{size / 1024**power:.2f} {_PREFIXES[power - 1]}iB" if power > 0 else f"{size} B"


def exact(size: int) -> str:
    """`8,532,934,912 bytes (7.95 GiB)`."""
    return f"{size:,} bytes" + (f" ({rounded(size)})" if size >= 1024 else "")


def round_up(value: int, step: int) -> int:
    return -(-value // step) * step
