"""The delay of every arc, for optimisers and for exports such as SDF."""

from atlas_cli import _native
from atlas_cli.core.timing.arrays import Reals
from atlas_cli.core.timing.problem.native import native_arrays
from atlas_cli.core.timing.problem.record import Problem


def arc_delays(problem: Problem, slew: Reals) -> Reals:
    """[arcs, input transition, output transition, min/max], derates included, at every node's `slew`.

    NaN stands where the arc does not join the two transitions, or its source has no slew.
    """
    return _native.arc_delays(native_arrays(problem) | {"slew": slew}).reshape(-1, 2, 2, 2)
