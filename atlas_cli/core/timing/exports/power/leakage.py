"""Leakage: the power of each state of a cell, times the share of the time that it is in that state."""

from collections.abc import Sequence

import numpy as np

from atlas_cli import _native
from atlas_cli.core.timing.arrays import Codes, Reals
from atlas_cli.core.timing.design.liberty.power import CellPower, Leakage
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.exports.power.functions import Functions
from atlas_cli.core.timing.lowering.numbering import ids, marked


def leakage_power(design: Design, powers: Sequence[CellPower], duty: Reals, constant: Codes) -> Reals:
    """[instances] in W. `constant` is 0 or 1 for a pin that is held at that value, and negative otherwise."""
    leakage = np.array([0.0 if each.leakage else each.cell_leakage or 0.0 for each in powers])[
        design.instance_cell
    ]
    functions, states = Functions(), []
    by_cell, start = _native.group_by_key(design.instance_cell, len(design.cells))
    for number, (cell, power) in enumerate(zip(design.cells, powers, strict=True)):
        instances = by_cell[start[number] : start[number + 1]]
        supplies: dict[str | None, list[Leakage]] = {}
        for group in power.leakage:
            supplies.setdefault(group.supply, []).append(group)
        for groups in supplies.values():
            if conditions := [functions.condition(cell, group.when) for group in groups if group.when]:
                values = np.array([group.power for group in groups if group.when])
                states.append((instances, ids(conditions), values, power.cell_leakage or 0.0))
            else:
                leakage[instances] += groups[-1].power

    native, known = functions.native, np.where(constant < 0, 0.5, constant)
    has_constant = marked(design.pin_instance[constant >= 0], design.instance_count + 1)
    for instances, chosen, values, otherwise in states:
        first = design.pin_start[instances]
        shares = native.probabilities(chosen, first, duty).reshape(-1, len(chosen))
        # The cell's own figure stands for the states that no group with a value covers.
        mean = otherwise + np.einsum("is,s->i", shares, values - otherwise * (values > 0))
        held = np.flatnonzero(has_constant[instances])
        rows, certain = np.nonzero(
            native.probabilities(chosen, first[held], known).reshape(-1, len(chosen)) == 1
        )
        mean[held[rows]] = values[certain]
        leakage[instances] += mean
    return leakage
