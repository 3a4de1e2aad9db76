"""A problem that is open on a backend: propagate it, patch it, read it."""

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from threading import Lock
from time import perf_counter
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from atlas_cli.backends import patches
from atlas_cli.backends.engine import Checkpoint, Engine, Scope, Work
from atlas_cli.backends.engine_state import EngineState
from atlas_cli.backends.feedback import settle
from atlas_cli.backends.packed_graph import PackedGraph
from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.progress import Progress, silent
from atlas_cli.core.timing.arrays import Ints, no_ids
from atlas_cli.core.timing.problem import array_checks as checks
from atlas_cli.core.timing.problem.backward import BackwardSlacks, EndpointRowSlacks, FanoutRows
from atlas_cli.core.timing.problem.codes import SESSION_MISUSE
from atlas_cli.core.timing.problem.values import Propagation, Values, differing_nodes
from atlas_cli.core.timing.sorted_sets import unique

# What a propagation reads back: a word, or the nodes whose rows are wanted.
ReadBack = Literal["none", "all", "changed"] | ArrayLike


class Session:
    """Made by `Backend.open`. One thread uses it at a time; only `cancel` may come from another."""

    def __init__(
        self, packed: PackedGraph, make_engine: Callable[[PackedGraph], Engine], incremental: bool
    ) -> None:
        self._graph = packed.problem.graph
        self._open: EngineState | None = EngineState(packed, make_engine)
        self._current = False  # whether the values come from a full propagation and those since
        self._cancelled = False
        self._busy = Lock()
        self._patched: list[Ints] = []
        if incremental:
            self._open.engine.prepare_cones()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        state, self._open = self._open, None
        if state:
            state.engine.close()

    @property
    def warnings(self) -> tuple[Notice, ...]:
        return tuple(self._state.engine.warnings())

    @property
    def view_is_free(self) -> bool:
        """Whether `view` copies nothing, and so costs less than `read` of even some nodes."""
        return self._state.engine.on_host

    def propagate(self, *, read: ReadBack = "none", progress: Progress = silent) -> Propagation:
        """Evaluate every node."""
        with self._alone():
            return self._propagate(Scope(), read, progress)

    def propagate_from(
        self, level: int, *, read: ReadBack = "none", progress: Progress = silent
    ) -> Propagation:
        """Evaluate this level and those above. Patches below it wait for a later propagation."""
        if not 0 <= operator.index(level) <= self._graph.level_count:
            raise AtlasError(SESSION_MISUSE, f"there is no level {level} among {self._graph.level_count}")
        with self._alone():
            self._require_current()
            return self._propagate(Scope(first_level=int(level)), read, progress)

    def propagate_cone(
        self, nodes: ArrayLike = (), *, read: ReadBack = "none", progress: Progress = silent
    ) -> Propagation:
        """Evaluate forward from these nodes and all that is patched, as far as bits change."""
        with self._alone():
            self._require_current()
            seeds = np.concatenate([self._nodes(nodes), *self._patched])
            return self._propagate(Scope(seeds=seeds), read, progress)

    def cancel(self) -> None:
        """End the propagation that is running, between two levels. It raises CANCELLED."""
        self._cancelled = True

    def patch_loads(self, nodes: ArrayLike, loads: ArrayLike) -> None:
        """Set the loads of n nodes. `loads` is [n, 2, 2] or [n], or one [2, 2] or number for all."""
        self._patch(patches.patch_loads, nodes, loads)

    def patch_arc_classes(self, arcs: ArrayLike, classes: ArrayLike) -> None:
        """Give each of these arcs another of the problem's classes."""
        self._patch(patches.patch_arc_classes, arcs, classes)

    def patch_starts(self, nodes: ArrayLike, slews: ArrayLike) -> None:
        """Set the start slews of any nodes. An absent slew removes one."""
        self._patch(patches.patch_starts, nodes, slews)

    def patch_launches(self, nodes: ArrayLike, tags: ArrayLike, arrivals: ArrayLike) -> None:
        """Set the launch arrival of each (node, tag). An absent arrival removes one."""
        self._patch(patches.patch_launches, nodes, tags, arrivals)

    def read(self, nodes: ArrayLike | None = None) -> Values:
        """A copy of the values of all nodes, or of these, in increasing order of node."""
        self._require_current()
        if nodes is not None:
            return self._state.read(self._nodes(nodes))
        values = self.view()
        names = ("slew", "row_tag", "arrival", "predecessor")
        return replace(values, **{name: getattr(values, name).copy() for name in names})

    def read_changed(self) -> Values:
        """A copy of the values of the nodes that the last propagation changed."""
        self._require_current()
        return self._state.read(self._state.changed_nodes())

    def view(self) -> Values:
        """All values, read-only. On the CPU nothing is copied, so the next propagation overwrites them."""
        self._require_current()
        return self._state.view()

    def _follow(self, seeds: Ints | None, reaches_loops: bool) -> int:
        """After a `Rewriter` has written: the cone of these nodes, or all. Returns how many it evaluated."""
        if self._graph.feedback and (reaches_loops or seeds is None):
            return sum(work.evaluated for work in self._run(Scope(), _unheeded)[0])
        return self._state.run(Scope(0, seeds), _unheeded).evaluated

    def _pass_backward(self, rows: FanoutRows, endpoints: EndpointRowSlacks) -> BackwardSlacks:
        with self._alone():
            self._require_current()
            return self._state.engine.pass_backward(rows, endpoints)

    @property
    def _state(self) -> EngineState:
        if self._open is None:
            raise AtlasError(SESSION_MISUSE, "the session is closed")
        return self._open

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Engines run without the GIL, so a second caller would race with the first."""
        if not self._busy.acquire(blocking=False):
            hint = "only cancel() may come from another thread or a progress function"
            raise AtlasError(SESSION_MISUSE, "the session is in the middle of another call", hint)
        try:
            yield
        finally:
            self._busy.release()

    def _require_current(self) -> None:
        if self._state and not self._current:
            message = "the session has no values: it is new, or its last propagation was cancelled or failed"
            raise AtlasError(SESSION_MISUSE, message, "call propagate() first")

    def _nodes(self, nodes: ArrayLike) -> Ints:
        listed = checks.given("nodes", nodes, np.int32)
        checks.require_range("nodes", listed, 0, self._graph.node_count, "nodes")
        return listed if (listed[1:] > listed[:-1]).all() else unique(listed)

    def _patch(self, patch: Callable[..., Ints], *arguments: ArrayLike) -> None:
        with self._alone():
            try:
                self._patched.append(patch(self._state, *arguments))
            except BaseException as failure:
                refused = isinstance(failure, AtlasError) and failure.cause is not codes.DEVICE_FAILURE
                self._current &= refused
                raise

    def _propagate(self, scope: Scope, read: ReadBack, progress: Progress) -> Propagation:
        state, read_back = self._state, self._reader(read)

        def checkpoint(fraction: float) -> None:
            progress("propagating", fraction)
            if self._cancelled:
                raise AtlasError(codes.CANCELLED, "the propagation was cancelled")

        self._cancelled = False
        began = perf_counter()
        passes, changed = self._run(scope, checkpoint)
        computed = perf_counter()
        values = read_back()
        upload_seconds, state.upload_seconds = state.upload_seconds, 0.0
        return Propagation(
            levels=sum(work.levels for work in passes),
            nodes_evaluated=sum(work.evaluated for work in passes),
            nodes_changed=changed,
            launches=sum(work.launches for work in passes),
            passes=len(passes),
            upload_seconds=upload_seconds,
            compute_seconds=computed - began,
            read_back_seconds=perf_counter() - computed,
            values=values,
        )

    def _run(self, scope: Scope, checkpoint: Checkpoint) -> tuple[list[Work], int]:
        """The work of each pass, and the number of nodes that they changed between them."""
        feedback = self._graph.feedback
        if feedback and len(feedback.feedback_node):
            # Values on a loop remember where they started, so every scope starts afresh.
            before = self.read() if self._current else None
            self._current = False
            passes = settle(self._state, feedback, checkpoint)
            after = self._state.view()
            changed = self._state.changed = differing_nodes(before, after) if before else after.nodes
            self._patched, self._current = [], True
            return passes, len(changed)

        self._current = False
        work = self._state.run(scope, checkpoint)
        waiting = np.concatenate([no_ids(), *self._patched])
        self._patched = [waiting[waiting < self._graph.level_start[scope.first_level]]]
        self._current = True
        return [work], work.changed

    def _reader(self, read: ReadBack) -> Callable[[], Values | None]:
        if not isinstance(read, str):
            nodes = self._nodes(read)
            return lambda: self._state.read(nodes)
        readers: dict[str, Callable[[], Values | None]] = {
            "none": lambda: None,
            "all": self.read,
            "changed": self.read_changed,
        }
        if read not in readers:
            raise AtlasError(
                SESSION_MISUSE, f"read is {read!r}, but must be nodes, 'none', 'all' or 'changed'"
            )
        return readers[read]


def _unheeded(fraction: float) -> None:
    """The checkpoint of a pass that shows no progress and cannot be cancelled."""
