"""A design that is asked about and edited by name."""

import math
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.progress import Progress, silent
from atlas_cli.core.timing.analysis.checker import open_checker
from atlas_cli.core.timing.analysis.paths import TimingPath, worst_paths
from atlas_cli.core.timing.analysis.slacks import Slacks, find_slacks
from atlas_cli.core.timing.arrays import Reals
from atlas_cli.core.timing.design.wire_model import WireModel
from atlas_cli.core.timing.problem.codes import SESSION_MISUSE
from atlas_cli.workflows.timing.backends import open_backend
from atlas_cli.workflows.timing.design.importing import Sources
from atlas_cli.workflows.timing.design.parasitics import SpefFile
from atlas_cli.workflows.timing.edits.editing import Editor, Update

File = str | os.PathLike[str]
Files = File | Iterable[File]

_LARGEST_LOAD = 1e15  # pF, as for any number in a constraint file


class TimedDesign:
    """Made by `load_design`. Times are in ns and capacitances in pF. One thread uses it at a time.

    Edits take effect, together, at the next question. Its answer is that of a fresh import.
    """

    def __init__(self, editor: Editor, progress: Progress) -> None:
        self._open: Editor | None = editor
        self._progress = progress
        self._slacks: Slacks | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        editor, self._open = self._open, None
        if editor:
            editor.session.close()

    @property
    def name(self) -> str:
        """Of the top module."""
        return self._editor.design.name

    @property
    def warnings(self) -> tuple[Notice, ...]:
        return self._current().warnings

    def slack(self, endpoint: str, *, hold: bool = False) -> float | None:
        """The worst slack at a register's data pin, an output or another endpoint; None if it has none."""
        editor = self._current()
        problem, signoff = editor.patched.problem, editor.patched.signoff
        pin = editor.design.find_pin(endpoint)
        if pin < 0:
            raise self._unknown("pin or port", endpoint)
        row = np.searchsorted(signoff.endpoint_pin, np.int32(pin))
        if pin not in signoff.endpoint_pin[row : row + 1]:
            return None
        first, last = np.searchsorted(signoff.checks.endpoint, np.array([row, row + 1], np.int32))
        wanted = np.zeros(len(signoff.checks.endpoint), np.bool_)
        wanted[first:last] = signoff.relations.kind[signoff.checks.relation[first:last]] % 2 == hold
        _, slacks = open_checker(signoff, problem, editor.session.view()).worst_checks(wanted)
        return float(slacks.min()) if len(slacks) else None

    def slacks(self, *, hold: bool = False) -> dict[str, float]:
        """The slack of every endpoint that has one, worst first."""
        pins, slacks = self._all_slacks().pins, self._side(hold)
        order = np.argsort(slacks, kind="stable")[: np.count_nonzero(~np.isnan(slacks))]
        names = self._editor.patched.signoff.names.take(pins[order])
        return dict(zip(names.tolist(), slacks[order].tolist(), strict=True))

    def worst_slack(self, *, hold: bool = False) -> float | None:
        worst = float(np.fmin.reduce(self._side(hold), initial=math.inf))
        return None if worst == math.inf else worst

    def total_negative_slack(self, *, hold: bool = False) -> float:
        slacks = self._side(hold)
        return float(slacks[slacks < 0].sum())

    def paths(
        self,
        count: int = 1,
        *,
        starts: str | Sequence[str] = (),
        ends: str | Sequence[str] = (),
        hold: bool = False,
    ) -> tuple[TimingPath, ...]:
        """The worst path to each of the worst endpoints. `starts` and `ends` are --from and --to."""
        if count < 0:
            raise AtlasError(USAGE, f"the count of paths is {count}, but must be at least 0")
        editor = self._current()
        starts, ends = ([names] if isinstance(names, str) else names for names in (starts, ends))
        problem, signoff, values = editor.patched.problem, editor.patched.signoff, editor.session.view()
        return worst_paths(signoff, problem, values, count, setup=not hold, starts=starts, ends=ends)

    def path(self, endpoint: str | None = None, *, hold: bool = False) -> TimingPath | None:
        """The worst path to an endpoint, or of the whole design; None if there is none."""
        return next(iter(self.paths(ends=() if endpoint is None else endpoint, hold=hold)), None)

    def cell_of(self, instance: str) -> str:
        return self._editor.design.cell_of(self._instance(instance)).name

    def set_load(self, net: str, capacitance: float) -> None:
        """Give a net's wire this capacitance, as `set_load` on a net does. That of its pins adds to it."""
        number = self._editor.design.find_net(net)
        if number < 0:
            raise self._unknown("net", net)
        if not 0 <= capacitance <= _LARGEST_LOAD:
            raise AtlasError(USAGE, f"the load is {capacitance} pF, but must be from 0 to {_LARGEST_LOAD:g}")
        self._editor.set_load(number, float(capacitance))
        self._slacks = None

    def swap_cell(self, instance: str, cell: str) -> None:
        """Make an instance one of another library cell, which has pins of the same names and directions."""
        self._editor.swap_cell(self._instance(instance), cell)
        self._slacks = None

    def update(self) -> Update:
        """Apply the waiting edits now. Returns what the latest update took."""
        return self._current().last_update

    @property
    def _editor(self) -> Editor:
        if self._open is None:
            raise AtlasError(SESSION_MISUSE, "the design is closed")
        return self._open

    def _current(self) -> Editor:
        self._editor.update(self._progress)
        return self._editor

    def _all_slacks(self) -> Slacks:
        if self._slacks is None or self._open is None:
            editor = self._current()
            self._slacks = find_slacks(editor.patched.signoff, editor.patched.problem, editor.session)
        return self._slacks

    def _side(self, hold: bool) -> Reals:
        return (self._all_slacks().hold if hold else self._all_slacks().setup).slack

    def _instance(self, name: str) -> int:
        instance = self._editor.design.instance_names.find(name)
        if instance < 0:
            raise self._unknown("leaf instance", name)
        return instance

    def _unknown(self, kind: str, name: str) -> AtlasError:
        hint = "give the full path, with / between levels and no escapes"
        return AtlasError(USAGE, f"{self.name} has no {kind} {name!r}", hint)


def load_design(
    liberty: Files,
    verilog: Files,
    sdc: Files = (),
    *,
    top: str | None = None,
    spef: Files = (),
    wires: str = "rc",
    backend: str = "cpu",
    threads: int | None = None,
    progress: Progress = silent,
) -> TimedDesign:
    """Import a design as `atlas timing import` does, and keep it in memory, timed."""
    if wires not in tuple(WireModel):
        raise AtlasError(USAGE, f"wires is {wires!r}, but must be {' or '.join(WireModel)}")
    sources = Sources(
        liberty=[*map(Path, _listed(liberty))],
        verilog=[*map(Path, _listed(verilog))],
        sdc=[Path(file).absolute() for file in _listed(sdc)],  # a swap can have them read again
        top=top,
        spef=[*map(SpefFile.parse, _listed(spef))],
        wires=WireModel(wires),
    )
    if not (sources.liberty and sources.verilog):
        raise AtlasError(USAGE, "a design needs at least one Liberty file and one Verilog file")
    return TimedDesign(Editor(sources, open_backend(backend, threads=threads), progress), progress)


def _listed(files: Files) -> list[File]:
    return [files] if isinstance(files, str | os.PathLike) else list(files)
