"""Reading the words that Tcl hands to an SDC command."""

import re
from collections.abc import Callable
from fnmatch import translate

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.sdc import codes

_LARGEST = 1e15  # far above any real value, and low enough that sums of them stay finite
_NUMBER = re.compile(r"[-+]?([0-9]++\.?[0-9]*+|\.[0-9]++)([eE][-+]?[0-9]+)?")
_ELEMENT = re.compile(r'(?:\\.|[^\s{}"\\])++', re.DOTALL)
_ESCAPE = re.compile(r"\\+(.)", re.DOTALL)


def invalid(message: str, hint: str | None = None) -> AtlasError:
    return AtlasError(codes.BAD_ARGUMENT, message, hint)


def unsupported(message: str, hint: str | None = None) -> AtlasError:
    return AtlasError(codes.UNSUPPORTED, message, hint)


def quoted(word: str) -> str:
    """A user's word, short enough for a message."""
    return repr(word if len(word) <= 100 else word[:97] + "...").replace("\\\\", "\\")


def flatten(text: str) -> list[str]:
    """The innermost elements of a Tcl list at any depth, with their backslashes kept.

    Names hold no white space, so nesting means nothing in a list of objects, and empty elements go.
    """
    return _ELEMENT.findall(text) if any(mark in text for mark in '{"\\') else text.split()


def unescaped(pattern: str) -> str:
    """`a\\[0\\]` and `a[0]` are one name, since the design keeps its names without escapes."""
    return _ESCAPE.sub(r"\1", pattern) if "\\" in pattern else pattern


def wildcard(pattern: str, *, ignore_case: bool = False) -> Callable[[str], object]:
    """A test of a whole name. Only `*` and `?` are special: brackets are part of a bus bit's name."""
    return re.compile(translate(pattern.replace("[", "[[]")), re.IGNORECASE * ignore_case).match


def number(word: str, what: str, *, least: float = -_LARGEST) -> float:
    text = word.strip()
    if not _NUMBER.fullmatch(text):
        raise invalid(f"{what} must be a number, not {quoted(word)}")
    value = float(text)
    if value < least or value > _LARGEST:
        raise invalid(f"{what} must be from {least:g} to {_LARGEST:g}, not {quoted(word)}")
    return value


def integer(word: str, what: str, *, least: int) -> int:
    value = number(word, what, least=least)
    if not value.is_integer() or abs(value) >= 2**31:
        raise invalid(f"{what} must be a whole number below 2^31, not {quoted(word)}")
    return int(value)


def separator(word: str) -> str:
    if word not in tuple("/@^#.|"):
        raise invalid(f"a hierarchy separator is one of / @ ^ # . |, not {quoted(word)}")
    return word
