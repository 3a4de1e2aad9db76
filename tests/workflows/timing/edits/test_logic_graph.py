"""The arrays that a sizer works from, on a circuit small enough to work out by hand."""

import math

import pytest

from atlas_cli import api
from tests.support.circuits import write

pytestmark = pytest.mark.usefixtures("tcl")

# At `j`, the path through `g` arrives 1 ns after the other.
CIRCUIT = "BUF k clk ck; DFF a ck in p; BUF g p m; DFF b ck in q; AND2 j m q d; DFF c ck d r"
SDC = "create_clock -name clk -period 2 clk; set_max_transition 0.3 j/A"


@pytest.fixture
def graph(tmp_path):
    with api.load_design(**write(tmp_path, CIRCUIT, SDC)) as design:
        made = design.logic_graph()
        design.insert_buffer("m", "DRV")
        return made


def test_it_knows_drivers_clocks_and_limits(graph):
    names = graph.pins.name
    row = {name: number for number, name in enumerate(names.tolist())}
    assert names[graph.endpoints].tolist() == ["c/D"]
    assert graph.slack[row["g/Y"]] == pytest.approx(2 - 0.2 - 2.5)
    assert set(names[graph.is_clock].tolist()) == {"clk", "k/A", "k/Y", "a/CK", "b/CK", "c/CK"}
    assert (names[graph.driver[row["j/A"]]], graph.driver[row["a/D"]]) == ("g/Y", -1)
    assert (graph.slew_limit[row["g/Y"]], graph.slew_limit[row["j/B"]]) == (0.3, math.inf)
    grouped = {cell.name: names[pins].tolist() for cell, pins in graph.by_cell([row["in"], *graph.outputs])}
    assert grouped == {"BUF": ["k/Y", "g/Y"], "DFF": ["a/Q", "b/Q", "c/Q"], "AND2": ["j/Y"]}
    buffers = graph.pins.instance[[row["k/Y"], row["g/Y"]]]
    assert names[graph.pins_named(buffers, "A")].tolist() == ["k/A", "g/A"]
    with pytest.raises(api.AtlasError, match="k has no pin 'B'"):
        graph.pins_named(buffers, "B")


def test_a_weight_flows_mostly_to_the_later_input(graph):
    weights = dict(zip(graph.pins.name.tolist(), graph.criticality([2], 1.0).tolist(), strict=True))
    later = 2 / (1 + 1 / math.e)
    expected = dict.fromkeys(["c/D", "j/Y"], 2) | dict.fromkeys(["j/B", "b/Q"], 2 - later)
    expected |= dict.fromkeys(["j/A", "g/Y", "g/A", "a/Q"], later)
    assert {pin: weight for pin, weight in weights.items() if weight} == pytest.approx(expected)
    with pytest.raises(api.AtlasError, match="softness is 0"):
        graph.criticality([2], 0)
