"""Logs of assignments, in which a later one overrides an earlier. They are resolved once, as arrays."""

from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from atlas_cli.core.timing.arrays import Flags, Ints, Reals
from atlas_cli.core.timing.design.constraints import PortDelays, Settings, unset
from atlas_cli.core.timing.lowering.scoped import on_pins


class Overlay:
    """Values of one shape, by object. Assigning NaN takes a value away."""

    def __init__(self, *shape: int) -> None:
        self._shape = shape
        self._log: list[tuple[Ints, Flags, float, int]] = []
        self._everything = np.ones(shape, np.bool_)

    def assign(self, ids: Ints, value: float, place: int, mask: Flags | None = None) -> None:
        if len(ids):
            self._log.append((ids, self._everything if mask is None else mask, value, place))

    def resolve(self) -> Settings:
        if not self._log:
            return Settings(value=unset(0, *self._shape))
        lists, masks, values, places = zip(*self._log, strict=True)
        ids, row = np.unique(np.concatenate(lists), return_inverse=True)
        entry = _entry_of_each(lists)
        last = np.full((prod(self._shape), len(ids)), -1, np.int32)
        for lane, chosen in enumerate(np.reshape(masks, (len(masks), -1)).T):
            np.maximum.at(last[lane], row, np.where(chosen[entry], entry, -1))
        value = np.array([*values, np.nan])[last.T]
        place = np.array(places, np.int32)[last.max(axis=0)]
        kept = ~np.isnan(value).all(axis=1)
        return Settings(ids[kept], value[kept].reshape(-1, *self._shape), place[kept])


def value_of(table: Settings, wanted: int) -> Reals:
    """The row of one object, all NaN if it has none."""
    row = int(np.searchsorted(table.ids, np.int32(wanted)))
    found = row < len(table.ids) and table.ids[row] == wanted
    return np.array(table.value[row]) if found else unset(*table.value.shape[1:])


def overriding(stronger: Settings, weaker: Settings) -> Settings:
    """The objects of both. A value of `weaker` holds only where `stronger` has none."""
    ids, rows = np.unique(np.concatenate([stronger.ids, weaker.ids]), return_index=True)
    place = np.concatenate([stronger.place, weaker.place])[rows]
    return Settings(ids, on_pins((stronger, ids), (weaker, ids)), place)


def renumbered(table: Settings, number: Ints) -> Settings:
    """The table under new ids, which keep their order; an id that becomes -1 goes."""
    kept = number[table.ids] >= 0
    return Settings(number[table.ids[kept]], table.value[kept], table.place[kept])


class DelayCommand(NamedTuple):
    pins: Ints
    clock: int
    clock_edge: int
    lanes: Flags
    delay: float  # NaN takes the delay away
    merges: bool  # keep the worse of this and an earlier delay from the same edge
    displaces: bool  # remove the pin's delays from other edges
    source_latency_included: bool
    network_latency_included: bool
    place: int
    reference_pin: int


def resolve_delays(commands: list[DelayCommand], clock_number: Ints) -> PortDelays:
    """`clock_number` gives each clock's final index, or -1 if it is gone, and ends with NO_CLOCK's."""
    if not commands:
        return PortDelays()
    lists, *columns = zip(*commands, strict=True)
    clock, edge, lanes, delay, merges, displaces, source, network, place, reference_pin = map(
        np.array, columns
    )
    pin, entry = np.concatenate(lists), _entry_of_each(lists)
    reference = (2 * clock + edge).astype(np.int32)[entry]

    alive = _surviving(pin, entry, reference, displaces[entry])
    alive &= ((clock < 0) | (clock_number[clock] >= 0))[entry]
    order = np.flatnonzero(alive)[np.lexsort((reference[alive], pin[alive]))]
    if not len(order):
        return PortDelays()
    pin, entry, reference = pin[order], entry[order], reference[order]
    is_first = np.append(True, (np.diff(pin) != 0) | (np.diff(reference) != 0))
    first, row = np.flatnonzero(is_first), np.cumsum(is_first) - 1

    value = unset(len(first), 2, 2)
    for transition, min_max in np.ndindex(2, 2):
        chosen = lanes[entry, transition, min_max]
        since = np.maximum.reduceat(np.where(chosen & ~merges[entry], entry, -1), first)
        counted = np.where(chosen & (entry >= since[row]), delay[entry], np.nan)
        value[:, transition, min_max] = (np.fmin, np.fmax)[min_max].reduceat(counted, first)
    kept = ~np.isnan(value).all(axis=(1, 2))
    last = np.maximum.reduceat(np.where(np.isnan(delay[entry]), -1, entry), first)[kept]
    return PortDelays(
        pin=pin[first[kept]],
        clock=clock_number[clock[last]],
        clock_edge=edge[last].astype(np.int32),
        delay=value[kept],
        source_latency_included=source[last],
        network_latency_included=network[last],
        place=place[last].astype(np.int32),
        reference_pin=reference_pin[last].astype(np.int32),
    )


def _surviving(pin: Ints, entry: Ints, reference: Ints, displaces: Flags) -> Flags:
    """Which assignments are followed by no displacing one on their pin from another clock edge."""

    def latest(chosen: Flags) -> Ints:
        last = np.full(pin.max() + 1, -1, np.int32)
        np.maximum.at(last, pin[chosen], entry[chosen])
        return last[pin]

    last = latest(displaces)
    final_reference = np.zeros(pin.max() + 1, np.int32)
    final_reference[pin[entry == last]] = reference[entry == last]
    is_final = reference == final_reference[pin]
    surviving: Flags = entry > np.where(is_final, latest(displaces & ~is_final), last)
    return surviving


def _entry_of_each(lists: tuple[Ints, ...]) -> Ints:
    return np.repeat(np.arange(len(lists), dtype=np.int32), [len(ids) for ids in lists])


def as_ids(values: ArrayLike) -> Ints:
    return np.asarray(values, np.int32)
