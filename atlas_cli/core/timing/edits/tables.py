"""The arc classes and check tables that an instance has once its cell is swapped.

The problem does not say which library arc an arc came from. It is recognised by its pins and tables, and
where that leaves two readings with different outcomes, the answer is None.
"""

from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from itertools import product
from typing import TypeVar

import numpy as np

from atlas_cli.core.timing.analysis.signoff.record import CheckKind, Relations, Signoff
from atlas_cli.core.timing.arrays import Ints
from atlas_cli.core.timing.design.liberty.cell import Table
from atlas_cli.core.timing.edits.cells import ArcPairs
from atlas_cli.core.timing.lowering.connecting.kinds import lane_tables
from atlas_cli.core.timing.lowering.tables import Bank

T = TypeVar("T")
Tables = Sequence[Table | None]


def swapped_class(bank: Bank, number: int, pairs: ArcPairs, source: int, target: int) -> int | None:
    """For an arc between these pins of the cell."""
    held = bank.classes[number]
    outcomes = {
        (tables[:4], tables[4:])
        for old, new in pairs
        if (old.source, old.target) == (source, target) and not any(old.constraint)
        for tables in _readings(
            bank,
            held.delay + held.slew,
            lane_tables(old.delay) + lane_tables(old.slew),
            lane_tables(new.delay) + lane_tables(new.slew),
        )
    }
    # Only the arc through a latch has setup tables.
    setups = [
        _only(_check_tables(bank, table, pairs, source, transition, is_setup=True))
        for transition, table in enumerate(held.setup)
    ]
    outcome = _only(outcomes)
    if outcome is None or setups[0] is None or setups[1] is None:
        return None
    return bank.classes.number(held._replace(delay=outcome[0], slew=outcome[1], setup=(setups[0], setups[1])))


def swapped_checks(bank: Bank, signoff: Signoff, pairs: ArcPairs, pins: range) -> Signoff | None:
    """Other instances share the relations, so the checks at these pins get copies with the new tables."""
    checks, relations = signoff.checks, signoff.relations
    endpoints = np.searchsorted(signoff.endpoint_pin, np.array([pins.start, pins.stop], np.int32))
    rows, tables = [], []
    for row in range(*np.searchsorted(checks.endpoint, endpoints.astype(np.int32))):
        relation, pin = checks.relation[row], int(signoff.endpoint_pin[checks.endpoint[row]]) - pins.start
        held, transition = int(relations.table[relation]), int(relations.data_transition[relation])
        table = _only(
            _check_tables(bank, held, pairs, pin, transition, CheckKind(relations.kind[relation]).is_setup)
        )
        if table is None:
            return None
        if table != held:
            rows.append(row)
            tables.append(table)
    if not rows:
        return signoff
    relation_of = checks.relation.copy()
    relation_of[rows] = len(relations.table) + np.arange(len(rows))
    extended = _with_copies(relations, checks.relation[rows])
    extended.table[len(relations.table) :] = tables
    return replace(signoff, checks=replace(checks, relation=relation_of), relations=extended)


def _with_copies(relations: Relations, rows: Ints) -> Relations:
    columns = (getattr(relations, field.name) for field in fields(relations))
    return Relations(*(np.concatenate([column, column[rows]]) for column in columns))


def _check_tables(
    bank: Bank, held: int, pairs: ArcPairs, pin: int, transition: int, is_setup: bool
) -> set[int]:
    if held < 0:
        return {held}
    return {
        table
        for old, new in pairs
        if old.target == pin and is_setup == ("setup" in old.kind or "recovery" in old.kind)
        for (table,) in _readings(bank, [held], [old.constraint[transition]], [new.constraint[transition]])
    }


def _readings(bank: Bank, held: Sequence[int], olds: Tables, news: Tables) -> Iterable[tuple[int, ...]]:
    """What the held tables become, if they are the old ones, each perhaps derated."""
    factors = [
        bank.factors_of(old, number) if number >= 0 else [1.0] for number, old in zip(held, olds, strict=True)
    ]
    for chosen in product(*factors):
        lanes = zip(held, news, chosen, strict=True)
        yield tuple(number if number < 0 else bank.table(new, factor) for number, new, factor in lanes)


def _only(outcomes: set[T]) -> T | None:
    return next(iter(outcomes)) if len(outcomes) == 1 else None
