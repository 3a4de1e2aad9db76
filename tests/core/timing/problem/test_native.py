"""Arrays and structs reach the native code by name."""

import numpy as np
import pytest

from atlas_cli import _native, api
from atlas_cli.core.timing.analysis.arcs import arc_delays
from atlas_cli.core.timing.problem.native import native_arrays, struct_type
from tests.support.circuits import verilog
from tests.support.imported import imported
from tests.support.round_cells import LIBERTY


@pytest.fixture
def problem(tmp_path):
    return api.read_problem(imported(tmp_path, verilog("SLOW g in out"), "", LIBERTY))


def test_an_arc_has_a_delay_for_each_pair_of_transitions_that_it_joins(problem):
    delays = arc_delays(problem, np.zeros_like(problem.state.load))
    np.testing.assert_array_equal(delays[0], [[[3, 3], [np.nan] * 2], [[np.nan] * 2, [2, 2]]])


def test_a_missing_or_mistyped_array_is_named(problem):
    arrays = native_arrays(problem) | {"slew": np.zeros_like(problem.state.load)}
    with pytest.raises(TypeError, match="arc_class has the wrong type"):
        _native.arc_delays(arrays | {"arc_class": arrays["arc_class"].astype(np.int64)})
    del arrays["wire_delay"]
    with pytest.raises(KeyError, match="wire_delay"):
        _native.arc_delays(arrays)


# Native code fills a PairedClass, and Python uses only one of its fields.
@pytest.mark.parametrize("struct", sorted(_native.describe_structs().keys() - {"MapRecord", "PairedClass"}))
def test_no_field_of_a_struct_is_left_undescribed(struct):
    described = struct_type(struct)
    padding = described.itemsize - sum(described[name].itemsize for name in described.names)
    assert padding == 0 or (padding == 4 and any(described[name].itemsize == 8 for name in described.names))
