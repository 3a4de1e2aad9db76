"""The load of one net, for an edit that must not cost time in proportion to the design."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from atlas_cli.core.timing.design.constraints import Constraints, Settings, unset

_PLACE = "set_load()"


def with_net_loads(constraints: Constraints, loads: Mapping[int, float]) -> Constraints:
    """As if the files ended with a `set_load` on each of these nets."""
    if not loads:
        return constraints
    nets = np.array(list(loads), np.int32)
    places = tuple(dict.fromkeys([*constraints.places, _PLACE]))
    old, totals = constraints.net_loads, constraints.net_total_loads
    ids = np.union1d(old.ids, nets)
    value, place = unset(len(ids), 2, 2), np.zeros_like(ids)
    kept, rows = np.searchsorted(ids, old.ids), np.searchsorted(ids, nets)
    value[kept], place[kept] = old.value, old.place
    value[rows], place[rows] = np.reshape(list(loads.values()), (-1, 1, 1)), places.index(_PLACE)
    others = ~np.isin(totals.ids, nets)
    totals = Settings(totals.ids[others], totals.value[others], totals.place[others])
    return replace(constraints, places=places, net_loads=Settings(ids, value, place), net_total_loads=totals)
