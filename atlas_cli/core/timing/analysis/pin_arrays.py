"""All that an optimiser reads of each pin, as arrays that are its own to keep."""

from dataclasses import field
from functools import cached_property

import numpy as np

from atlas_cli.core.errors import Notice
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.details import LimitedPins
from atlas_cli.core.timing.analysis.inspection import Inspection
from atlas_cli.core.timing.analysis.nets import Nets
from atlas_cli.core.timing.analysis.pin_slack_notices import pin_slack_notices
from atlas_cli.core.timing.analysis.signoff.pin_names import PinNames
from atlas_cli.core.timing.arrays import Array, Codes, Flags, Ints, Reals
from atlas_cli.core.timing.design.netlist.names import Names

_NAMES_AT_ONCE = 1 << 14


@frozen(eq=False)
class PinArrays:
    """A row for each port, then for each pin of each instance. A trailing [2, 2] is [rise/fall, min/max].

    The names are made when they are first read, as numpy strings.
    """

    net: Ints  # a row of `net_name`; -1 if the pin is not connected
    instance: Ints  # a row of `instance_name` and `cell_name`; -1 for a port
    direction: Codes  # as declared: 0 input, 1 output, 2 inout, 3 internal, 4 a pin of a black box
    load: Reals  # [pins, 2, 2] all the capacitance that a driver has on its net; 0 for any other pin
    slew: Reals  # [pins, 2, 2]
    arrival: Reals  # [pins, 2, 2]; without one, +inf for min and -inf for max
    required: Reals  # [pins, 2, 2]; without one, -inf for min and +inf for max
    slack: Reals  # [pins, 2, 2]; +inf where no timed path passes
    slack_is_exact: Flags  # otherwise a slack lacks some of its CRPR, and is too small
    max_transition: Reals  # [pins, rise/fall]; +inf without a limit
    max_capacitance: Reals  # likewise, [pins]
    max_fanout: Reals  # likewise, [pins]
    warnings: tuple[Notice, ...]  # where a slack is not that of the worst path through its pin
    _names: PinNames = field(repr=False)
    _nets: Nets = field(repr=False)

    def __len__(self) -> int:
        return len(self.net)

    @cached_property
    def name(self) -> Array:
        return _strings(self._names.take(np.arange(len(self))))

    @cached_property
    def net_name(self) -> Array:
        return _strings(self._nets.aliases.take(self._nets.net_alias))

    @cached_property
    def instance_name(self) -> Array:
        return _strings(self._names.instances)

    @cached_property
    def cell_name(self) -> Array:
        names: Array = _strings(self._names.cells)[self._names.instance_cell]
        return names


def pin_arrays(inspection: Inspection) -> PinArrays:
    compiled, signoff = inspection.compiled, inspection.signoff
    assert compiled.rules
    details, node = compiled.required_details("the arrays of pins"), signoff.layout.pin_node
    pins = np.arange(len(node), dtype=np.int32)
    nets = details.nets
    slew_limits = compiled.rules.max_transition
    slacks, arrival = inspection.pin_slacks(), inspection.pin_arrivals()

    def limits(given: LimitedPins) -> Reals:
        limit = np.full(len(pins), np.inf)
        limit[given.pin] = given.limit
        return limit

    max_transition, load = np.full((len(pins), 2), np.inf), np.zeros((len(pins), 2, 2))
    max_transition[slew_limits.pin] = slew_limits.limit
    # An inout pin listens at one node and drives from another.
    nodes = np.flatnonzero(nets.drives(signoff.layout.node_pin) & (signoff.layout.node_pin >= 0))
    drivers = signoff.layout.node_pin[nodes]
    np.maximum.at(load, drivers, nets.total_loads(drivers, compiled.problem.state.load[nodes]))
    return PinArrays(
        net=nets.pin_net.copy(),
        instance=signoff.names.instance_of(pins),
        direction=nets.pin_direction.copy(),
        load=load,
        slew=inspection.view().slew[node],
        arrival=arrival,
        required=slacks.required(arrival),
        slack=slacks.slack.copy(),
        slack_is_exact=slacks.is_exact.copy(),
        max_transition=max_transition,
        max_capacitance=limits(details.max_capacitance),
        max_fanout=limits(details.max_fanout),
        warnings=tuple(pin_slack_notices(inspection)),
        _names=signoff.names,
        _nets=nets,
    )


def _strings(names: Names) -> Array:
    """A few at a time, so that there is never a Python string for each."""
    strings = np.empty(len(names), np.dtypes.StringDType())
    for first in range(0, len(names), _NAMES_AT_ONCE):
        rows = np.arange(first, min(first + _NAMES_AT_ONCE, len(names)))
        strings[first : first + len(rows)] = names.take(rows).tolist()
    return strings
