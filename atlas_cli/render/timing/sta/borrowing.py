"""What the report of a path to a latch adds below the slack: the time that it may and does borrow."""

from typing import NamedTuple

from atlas_cli.core.timing.analysis.paths.ends import LatchWindow
from atlas_cli.render.timing.sta.numbers import NOISE, Numbers

_WIDTH = 36


class Borrowing(NamedTuple):
    window: LatchWindow
    clock: str
    is_propagated: bool
    borrowed: float
    uncertainty: float  # of the opening edge
    crpr: float  # likewise


def borrowing_report(borrowing: Borrowing, numbers: Numbers) -> str:
    window, clock, is_propagated, borrowed, uncertainty, crpr = borrowing
    rule = "-" * (_WIDTH + numbers.width + 1) + "\n"

    def line(what: str, value: float) -> str:
        return f"{what:{_WIDTH}} {numbers.time(value):>{numbers.width}}\n"

    def line_unless_zero(what: str, value: float) -> str:
        return line(what, value) if abs(value) > NOISE else ""

    text = f"\nTime Borrowing Information\n{rule}"
    if closes := window.closes:
        text += line(f"{clock} {'nominal ' * is_propagated}pulse width", closes.time - window.opens.time)
        text += line_unless_zero("clock latency difference", closes.latency - window.opens.latency)
        text += line("library setup time", -window.setup) + rule + line("max time borrow", window.max_borrow)
    else:
        text += line("user max time borrow", window.max_borrow)
    if borrowed <= NOISE or not (uncertainty or crpr):
        return text + line("actual time borrow", borrowed) + rule
    text += rule + line("actual time borrow", borrowed)
    text += line_unless_zero("open edge uncertainty", uncertainty) + line_unless_zero("open edge CRPR", crpr)
    return text + rule + line("time given to startpoint", borrowed + uncertainty + crpr) + rule
