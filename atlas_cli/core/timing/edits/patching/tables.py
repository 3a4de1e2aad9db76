"""The tables, arc classes and check relations of a live problem, which grow as edits bring in new cells."""

from dataclasses import replace
from functools import lru_cache

from atlas_cli.core.timing.analysis.signoff.record import Relations, Signoff
from atlas_cli.core.timing.arrays import Ints
from atlas_cli.core.timing.design.liberty.cell import Arc, Cell
from atlas_cli.core.timing.edits.cells import matching_arcs
from atlas_cli.core.timing.edits.columns import Column
from atlas_cli.core.timing.edits.patching.patch import NoPatchError
from atlas_cli.core.timing.lowering.assembling.packing import Recipe
from atlas_cli.core.timing.lowering.connecting.cells import CellTiming, cell_timing
from atlas_cli.core.timing.lowering.connecting.kinds import ArcKind, Behaviour, Origin
from atlas_cli.core.timing.lowering.lower import Lowered
from atlas_cli.core.timing.lowering.wires.calculator import without_cell_slews
from atlas_cli.core.timing.problem.record import LutBank


class LiveTables:
    """It takes over the bank of `lowered`. Each arc and each check is remade from its Liberty origin."""

    def __init__(self, lowered: Lowered) -> None:
        self._bank = lowered.bank
        self.recipes = list(lowered.packed.recipes)
        self._made: dict[Recipe, tuple[int, int]] = {}
        self._swapped: dict[tuple[int, Cell], tuple[int, int]] = {}
        self._swapped_from: dict[int, int] = {}  # the recipe that each began as
        self._packed = {name: Column(array) for name, array in vars(self._bank.with_slew_tables()).items()}
        self._problem_slews = Column(self._for_problem(self.with_slew_tables()).class_slew)
        self._class_setup = Column(self._bank.class_setup())
        self._rows = list(lowered.check_table.rows)
        self._copied_from = list(range(len(self._rows)))  # the relation that lowering made
        self._relations = {name: Column(array) for name, array in vars(lowered.signoff.relations).items()}
        self._swapped_relations: dict[tuple[int, Cell], int] = {}

    def columns(self) -> list[Column]:
        return [*self._packed.values(), self._problem_slews, self._class_setup, *self._relations.values()]

    def class_setup(self, with_room: bool) -> Ints:
        return self._class_setup.view(with_room)

    def for_problem(self, with_room: bool) -> LutBank:
        arrays = {name: column.view(with_room) for name, column in self._packed.items()}
        return LutBank(**arrays | {"class_slew": self._problem_slews.view(with_room)})

    def with_slew_tables(self) -> LutBank:
        """With room."""
        return LutBank(**{name: column.view(True) for name, column in self._packed.items()})

    def arc(self, recipe: Recipe) -> tuple[int, int]:
        """The number of the recipe, and its class."""
        if (made := self._made.get(recipe)) is None:
            made = self._made[recipe] = len(self.recipes), recipe.arc_class(self._bank)
            self.recipes.append(recipe)
        return made

    def swapped_arc(self, number: int, cell: Cell) -> tuple[int, int]:
        """Likewise, for an arc with that recipe once its instance is of this cell."""
        first = self._swapped_from.get(number, number)
        if (made := self._swapped.get((first, cell))) is None:
            recipe = self.recipes[first]
            made = self._swapped[first, cell] = self.arc(
                recipe._replace(kind=_swapped_kind(recipe.kind, cell))
            )
            self._swapped_from[made[0]] = first
        return made

    def swapped_relation(self, number: int, cell: Cell) -> int:
        """Other instances share a relation, so a check of this cell gets a copy with its own table."""
        first = self._copied_from[number]
        if (made := self._swapped_relations.get((first, cell))) is None:
            made, row = first, self._rows[first]
            if row.origin and row.origin.cell is not cell and row.table >= 0:
                table = _counterpart(row.origin, cell).constraint[row.data_transition]
                made = len(self._copied_from)
                self._copied_from.append(first)
                for column in self._relations.values():
                    column.extend([column[first]])
                self._relations["table"][made] = self._bank.table(table, row.factor)
            self._swapped_relations[first, cell] = made
        return made

    @property
    def relation_count(self) -> int:
        return len(self._copied_from)

    def relations(self, with_room: bool) -> Relations:
        return Relations(**{name: column.view(with_room) for name, column in self._relations.items()})

    def with_exceptions(self, signoff: Signoff) -> Signoff:
        """The copies of a relation meet the same exceptions as it does."""
        if not (table := signoff.exceptions):
            return signoff
        rows = self._copied_from
        table = replace(
            table, relation_effects=table.relation_effects[rows], relation_group=table.relation_group[rows]
        )
        return replace(signoff, exceptions=table)

    def pack(self) -> bool:
        """Appends the classes and tables that are new. True if there were any."""
        bank, packed = self._bank, self._packed
        classes, tables = len(self._class_setup.values), len(packed["table_start"].values)
        if (classes, tables) == (len(bank.classes), bank.table_count):
            return False
        new = bank.with_slew_tables(classes, tables)
        new.table_start[...] += len(packed["table_data"])
        for name, column in packed.items():
            column.extend(getattr(new, name))
        self._problem_slews.extend(self._for_problem(new).class_slew)
        self._class_setup.extend(bank.class_setup(classes))
        return True

    def _for_problem(self, bank: LutBank) -> LutBank:
        return without_cell_slews(bank) if self._bank.slews_are_annotated else bank


@lru_cache(maxsize=1 << 12)
def plain_timing(cell: Cell) -> CellTiming:
    """With no constant on its pins."""
    return cell_timing(cell, {})


@lru_cache(maxsize=1 << 12)
def _plain_kinds(cell: Cell) -> dict[tuple[Arc, Behaviour], ArcKind]:
    return {
        (arc.kind.origin.arc, arc.kind.behaviour): arc.kind
        for arc in plain_timing(cell).arcs
        if arc.kind.origin
    }


def _counterpart(origin: Origin, cell: Cell) -> Arc:
    if (arcs := matching_arcs(origin.cell, cell)) is None:
        raise NoPatchError
    return arcs[origin.arc]


def _swapped_kind(kind: ArcKind, cell: Cell) -> ArcKind:
    """It keeps what constants have made of its transitions. Its tables must be the library's own."""
    assert kind.origin
    old = _plain_kinds(kind.origin.cell).get((kind.origin.arc, kind.behaviour))
    new = _plain_kinds(cell).get((_counterpart(kind.origin, cell), kind.behaviour))
    if old is None or new is None or _passing(old, kind.passes) != kind:
        raise NoPatchError
    return _passing(new, kind.passes)


def _passing(kind: ArcKind, passes: int) -> ArcKind:
    return kind if kind.passes == passes else kind._replace(passes=passes)
