"""Flaws in the inputs that make a slack optimistic or leave it out. `--strict` fails on each of them.

They complete `Signoff.findings`, and are stored apart because the first release did not record them.
"""

from collections.abc import Mapping

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.signoff.storage import ArrayReader, flattened
from atlas_cli.core.timing.arrays import Array
from atlas_cli.core.timing.design.netlist.names import Names

VERSION = 1
_PREFIX = "gaps"


@frozen(eq=False)
class Gaps:
    undriven_inputs: Names  # input pins of cells, open or on a net that nothing drives
    nets_without_parasitics: Names  # signal nets that no SPEF file describes, where SPEF was given
    pins_without_parasitics: Names  # pins that their net's SPEF does not connect to its driver
    arcs_without_delay: Names  # outputs whose arc lacks its delay table or its slew table, or is missing
    unconverged_latches: Names  # latches whose transparency window still moved in the last round
    unapplied_checks: Names  # pins with a timing group or a gating check that Atlas warned it leaves out


def gap_arrays(gaps: Gaps) -> dict[str, Array]:
    return flattened(gaps, _PREFIX, VERSION)


def read_gaps(arrays: Mapping[str, Array], file: str) -> Gaps | None:
    """None for a file from a release that did not record them."""
    return ArrayReader(arrays, _PREFIX, file).read(Gaps, VERSION)
