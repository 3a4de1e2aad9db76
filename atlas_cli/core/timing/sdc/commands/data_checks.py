"""Checks between two data pins."""

import numpy as np

from atlas_cli.core.timing.design.constraints import NO_CLOCK, DataCheck, unset
from atlas_cli.core.timing.sdc.calls import Call, outer
from atlas_cli.core.timing.sdc.commands.clock_network import edge_option
from atlas_cli.core.timing.sdc.draft import Draft, SdcCommands
from atlas_cli.core.timing.sdc.words import invalid

_PINS = "-from= -rise_from= -fall_from= -to= -rise_to= -fall_to= -clock= -setup -hold"

COMMANDS = SdcCommands()


@COMMANDS.add("set_data_check", f"{_PINS} margin")
@COMMANDS.add("unset_data_check remove_data_check", _PINS)
def set_data_check(draft: Draft, call: Call) -> None:
    """As in OpenSTA, -clock only tells checks apart. Each is made against every clock at the -from pin."""
    margin = draft.time_or_unset(call, "the margin", signed=True)
    start, end = edge_option(call, "from"), edge_option(call, "to")
    if not (start and end):
        raise invalid("it needs -from and -to")
    pins = draft.one_pin(start[0], "-from"), draft.one_pin(end[0], "-to")
    clock = draft.one_clock(call.options["-clock"], "-clock") if "-clock" in call else None
    key = (*pins, NO_CLOCK if clock is None else clock)
    earlier = draft.data_checks[key].margin if key in draft.data_checks else unset(2, 2, 2)
    chosen = outer(start[1], end[1], call.pair("-hold", "-setup"))
    draft.data_checks[key] = DataCheck(*pins, np.where(chosen, margin, earlier), draft.place)
