"""Passes over a problem whose loops run through latches, until they settle."""

import numpy as np

from atlas_cli.backends.engine import Checkpoint, Scope, Work
from atlas_cli.backends.engine_state import EngineState
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.problem import codes
from atlas_cli.core.timing.problem.record import ABSENT, Feedback

# A cone costs more per node than a full pass, and in a design of latches it is soon the whole design.
_MOST_SEEDS_PER_NODE = 1 / 200


def settle(state: EngineState, feedback: Feedback, checkpoint: Checkpoint) -> list[Work]:
    """Propagate from absent feedback nodes, and return the work of each pass."""
    packed, engine = state.packed, state.engine
    nodes, sources = feedback.feedback_node, feedback.feedback_source
    # A feedback node has exactly its source's rows, so these line up.
    places = np.concatenate([packed.start_of[nodes], packed.launch_places(nodes)])
    owners = np.concatenate([nodes, np.repeat(nodes, packed.row_counts(nodes))])
    source_rows = packed.rows_of(sources)
    state.write("starts", places, np.tile(ABSENT, (len(places), 1, 1)))

    passes = [state.run(Scope(), checkpoint)]
    while True:
        taken = np.concatenate([engine.read("slew", sources), engine.read("arrival", source_rows)])
        differs = (taken != packed.inputs["starts"][places]).any(axis=(1, 2))
        seeds = np.unique(owners[differs])
        if not len(seeds):
            return passes
        if len(passes) == feedback.feedback_limit:
            message = f"feedback node {seeds[0]} still changes after {len(passes)} passes, the feedback_limit"
            raise AtlasError(codes.UNSETTLED, message, "look for a latch loop that gains time on every turn")
        checkpoint(0.0)
        state.write("starts", places[differs], taken[differs])
        few = len(seeds) <= _MOST_SEEDS_PER_NODE * packed.problem.graph.node_count
        passes.append(state.run(Scope(seeds=seeds if few else None), checkpoint))
