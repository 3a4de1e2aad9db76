"""Checks between two data pins."""

import math

import numpy as np

from atlas_cli.core.timing.design.constraints import NO_CLOCK, DataCheck, unset
from atlas_cli.core.timing.sdc.calls import Call, outer
from atlas_cli.core.timing.sdc.commands.clock_network import edge_option
from atlas_cli.core.timing.sdc.draft import Draft, SdcCommands
from atlas_cli.core.timing.sdc.words import invalid

_PINS = "-from= -rise_from= -fall_from= -to= -rise_to= -fall_to= -clock= -setup -hold"

COMMANDS = SdcCommands()


@COMMANDS.add("set_data_check", f"{_PINS} margin")
def set_data_check(draft: Draft, call: Call) -> None:
    _data_check(draft, call, draft.time(call.arguments[0], "the margin", signed=True))


@COMMANDS.add("unset_data_check remove_data_check", _PINS)
def unset_data_check(draft: Draft, call: Call) -> None:
    _data_check(draft, call, math.nan)


def _data_check(draft: Draft, call: Call, margin: float) -> None:
    """As in OpenSTA, -clock only tells checks apart. Each is made against every clock at the -from pin."""
    start, end = edge_option(call, "from"), edge_option(call, "to")
    if not (start and end):
        raise invalid("it needs -from and -to")
    pins = draft.one_pin(start[0], "-from"), draft.one_pin(end[0], "-to")
    clock = draft.one_clock(call.options["-clock"], "-clock") if "-clock" in call else None
    key = (*pins, NO_CLOCK if clock is None else clock)
    earlier = draft.data_checks[key].margin if key in draft.data_checks else unset(2, 2, 2)
    chosen = outer(start[1], end[1], call.pair("-hold", "-setup"))
    draft.data_checks[key] = DataCheck(*pins, np.where(chosen, margin, earlier), draft.place)
