"""The syntax of an SDC command, and one use of it with its options parsed."""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Flags
from atlas_cli.core.timing.design.constraints import Pair
from atlas_cli.core.timing.sdc.words import invalid, quoted, unsupported


@frozen
class Call:
    options: dict[str, str]  # by full name; a flag's value is empty
    repeated: list[tuple[str, str]]  # the options that may come more than once, in order
    arguments: list[str]

    def __contains__(self, option: str) -> bool:
        return option in self.options

    def required(self, option: str) -> str:
        if option not in self.options:
            raise invalid(f"{option} is missing")
        return self.options[option]

    def one_of(self, *options: str) -> str | None:
        given = [option for option in options if option in self.options]
        if len(given) > 1:
            raise invalid(f"{given[0]} and {given[1]} exclude each other")
        return given[0] if given else None

    def pair(self, first: str, second: str) -> Pair:
        """Which of two sides the flags choose; with neither flag, both."""
        chosen = (first in self.options, second in self.options)
        return chosen if any(chosen) else (True, True)

    @property
    def transitions(self) -> Pair:
        return self.pair("-rise", "-fall")

    @property
    def lanes(self) -> Flags:
        """[transition, min/max] that -rise, -fall, -min and -max choose."""
        return outer(self.transitions, self.pair("-min", "-max"))


@cache
def outer(*pairs: Pair) -> Flags:
    """[2, ...] with an axis per pair, true where every pair is."""
    mask = np.array(pairs[0])
    for pair in pairs[1:]:
        mask = mask[..., None] & pair
    mask.flags.writeable = False
    return mask


@frozen
class Syntax:
    """Written as a usage line: `-flag -option= -repeated=... needed [optional]`."""

    usage: str

    @cached_property
    def _options(self) -> dict[str, str]:
        """What follows each option's name."""
        parts = (word.partition("=") for word in self.usage.split() if word.startswith("-"))
        return {name: equals + dots for name, equals, dots in parts}

    @cached_property
    def _arguments(self) -> list[str]:
        return [word for word in self.usage.split() if not word.startswith("-")]

    def parse(self, words: Sequence[str]) -> Call:
        call = Call({}, [], [])
        rest = iter(words)
        for word in rest:
            if not (word.startswith("-") and word[1:2].isalpha()):
                call.arguments.append(word)
                continue
            option = self._expand(word)
            value = next(rest, None) if self._options[option] else ""
            if value is None:
                raise invalid(f"{option} needs a value")
            if self._options[option] == "=...":
                call.repeated.append((option, value))
            elif call.options.setdefault(option, value) != value:
                raise invalid(f"{option} is given twice", "give it once, with a list if it takes one")
        self._count(call.arguments)
        return call

    def _expand(self, word: str) -> str:
        """An option may be cut short, as long as it stays unambiguous."""
        if word in self._options:
            return word
        matches = [option for option in self._options if option.startswith(word)]
        if len(matches) > 1:
            raise invalid(f"{word} could be {' or '.join(matches)}")
        if not matches:
            hint = f"its options are {' '.join(self._options)}" if self._options else "it takes no options"
            raise unsupported(f"the option {quoted(word)} is not supported", hint)
        return matches[0]

    def _count(self, arguments: list[str]) -> None:
        expected = self._arguments
        if len(arguments) > len(expected):
            takes = f"it takes {' '.join(expected)}" if expected else "it takes options only"
            given = ", ".join(map(quoted, arguments[:6]))
            raise invalid(f"too many arguments: {given}", f"{takes}; put several names in braces")
        if len(arguments) < len(expected) and not expected[len(arguments)].startswith("["):
            raise invalid(f"too few arguments: it takes {' '.join(expected)}")
