"""The RC network of each net with its pins, in a form in which an edit can replace one net."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from atlas_cli import _native
from atlas_cli.core.timing.arrays import NONE, Array, Flags, Ints, Reals
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering.wires.network import Network


class RcNet(NamedTuple):
    """One net of n points, r resistors and t pins. Points count from 0."""

    capacitance: Reals  # [n, min/max] of the wire alone
    resistor_points: Ints  # [r, 2]
    resistance: Reals  # [r, min/max]
    pins: Ints  # [t] all that are on the net
    pin_points: Ints  # [t] NONE for a pin that the wire lacks
    pin_drives: Flags  # [t]


class RoutedNets:
    """Edits may use pin and net numbers past those of the design. The work is in kernels/wires."""

    def __init__(self, design: Design, constraints: Constraints, network: Network, threads: int) -> None:
        self.threads = threads
        self.resistor_count = len(network.resistance)
        # Each port has a row of its own, for the load outside it. Row 0 is for a pin that is never set.
        outside = np.zeros((1 + design.port_count, 2, 2))
        for ports in constraints.port_pin_loads, constraints.port_wire_loads:
            outside[1 + ports.ids] += np.nan_to_num(ports.value)
        kind = design.pin_cell_pin + np.int32(len(outside))
        kind[: design.port_count] = np.arange(1, len(outside))
        first_point = np.append(network.net_extent[:, 0], np.int32(0))[design.pin_net]
        by_pin = {
            "pin_net": design.pin_net,
            "pin_point": np.where(network.pin_point == NONE, np.int32(NONE), network.pin_point - first_point),
            "pin_kind": kind,
            "pin_drives": design.drives(),
            "kind_capacitance": np.concatenate([outside, design.cell_pin_capacitance()]),
        }
        kept = ("net_extent", "capacitance", "resistor_points", "resistance")
        arrays = {name: np.ascontiguousarray(getattr(network, name)) for name in kept} | by_pin
        self.native = _native.RcNetwork(arrays, network.capacitance.shape[1], network.weightless_pins)
        for name in by_pin:  # it has copied these, and reads the others in place
            del arrays[name]

    def survey(self) -> tuple[Reals, Flags]:
        """`routed_load` of every net, with NaN for None; and the pins that are part of it."""
        load, is_reached = self.native.survey(self.threads)
        return load.reshape(-1, 2, 2), is_reached.view(np.bool_)

    def routed_load(self, net: int) -> Reals | None:
        """[2, 2] the wire and the pins that the net's first driver reaches. None if its wire is ideal."""
        load = self.native.routed_load(net).reshape(2, 2)
        return None if np.isnan(load[0, 0]) else load

    def net(self, net: int) -> RcNet | None:
        """A copy, or None if its wire is ideal."""
        found = self.native.net(net)
        if not len(found["capacitance"]):
            return None
        pairs = (found[name].reshape(-1, 2) for name in ("capacitance", "resistor_points", "resistance"))
        capacitance, points, resistance = pairs
        return RcNet(
            capacitance, points, resistance, found["pins"], found["points"], found["drives"].view(np.bool_)
        )

    def set_net(self, net: int, wire: RcNet | None) -> None:
        """Its pins leave the nets that they were on."""
        if wire is None:
            self.make_ideal([net])
            return
        self.native.set_net(
            net,
            flat(wire.capacitance, np.float64),
            flat(wire.resistor_points, np.int32),
            flat(wire.resistance, np.float64),
            flat(wire.pins, np.int32),
            flat(wire.pin_points, np.int32),
            flat(wire.pin_drives, np.bool_),
        )

    def make_ideal(self, nets: ArrayLike) -> None:
        self.native.make_ideal(flat(nets, np.int32))

    def set_pin_capacitance(self, pins: ArrayLike, capacitance: ArrayLike) -> None:
        """`capacitance` is [pins, 2, 2]. That of a port is the load outside it."""
        self.native.set_capacitance(flat(pins, np.int32), flat(capacitance, np.float64))


def flat(values: ArrayLike, dtype: type[np.generic]) -> Array:
    return np.ascontiguousarray(values, dtype).ravel()
