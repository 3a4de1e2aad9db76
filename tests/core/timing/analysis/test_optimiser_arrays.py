"""The arrays of pins, arcs and paths."""

import numpy as np
import pytest

from atlas_cli import api
from tests.support.circuits import write
from tests.support.imported import EXAMPLES

pytestmark = pytest.mark.usefixtures("tcl")

CIRCUIT = "DFF a clk in q; DRV g q n; INV \\i[0] n d; DFF b clk d out;"
CIRCUIT += "TBUF s q en bus; TBUF t n en bus; BUF u bus out2"
SDC = """create_clock -period 10 clk; set_driving_cell -lib_cell DRV in; set_input_delay 1 -clock clk in
set_max_transition 0.5 [get_pins g/Y]; set_max_fanout 3 [current_design]; set_max_capacitance 0.25 in"""


def test_a_pins_row(tmp_path):
    with api.load_design(**write(tmp_path, CIRCUIT, SDC)) as design:
        pins, arcs = design.pin_arrays(), design.arc_arrays()
        design.set_load("n", 1.0)
        assert design.pin_slack("g/Y") == pytest.approx(7.6 - 10)
        assert (design.pin_slack("en"), design.pin_slack("g/Y", hold=True)) == (None, pytest.approx(12.1))
    row = {name: number for number, name in enumerate(pins.name.tolist())}
    at = row["g/Y"]
    assert (pins.net_name[pins.net[at]], pins.instance_name[pins.instance[at]]) == ("n", "g")
    assert (pins.cell_name[pins.instance[at]], pins.direction[at], pins.instance[row["in"]]) == ("DRV", 1, -1)
    for name, expected in {
        "load": 0.02,
        "slew": 0.14,
        "arrival": 1.7,
        "slack": [2.1, 7.6],
        "required": [-0.4, 9.3],
    }.items():
        assert getattr(pins, name)[at] == pytest.approx(np.broadcast_to(expected, (2, 2))), name
    assert (pins.load[row["i[0]/A"]].max(), pins.load[row["in"]].max()) == (0, 0.01)
    assert (pins.required[row["en"], 0].tolist(), pins.slack[row["en"]].min()) == ([-np.inf, np.inf], np.inf)
    assert (pins.max_transition[at].tolist(), pins.max_fanout[at]) == ([0.5, 0.5], 3)
    assert (pins.max_capacitance[row["in"]], pins.max_capacitance[at]) == (0.25, np.inf)

    ends = zip(pins.name[arcs.from_pin].tolist(), pins.name[arcs.to_pin].tolist(), strict=True)
    arc = {pair: number for number, pair in enumerate(ends)}
    assert [
        arcs.kind[arc[pair]] for pair in [("s/Y", "u/A"), ("t/Y", "u/A"), ("g/A", "g/Y"), ("a/CK", "a/Q")]
    ] == [0, 0, 1, 2]
    assert np.array_equal(
        arcs.delay[arc["i[0]/A", "i[0]/Y"], :, :, 1], [[np.nan, 0.5], [0.5, np.nan]], equal_nan=True
    )
    assert arcs.delay[arc["in", "a/D"], 0, 0, 1] == pytest.approx(0.1)


@pytest.mark.parametrize("spef", [(), EXAMPLES / "pair.spef"], ids=["ideal", "rc"])
def test_the_arcs_add_up_to_the_arrivals_and_paths_follow_them(spef):
    files = (EXAMPLES / name for name in ("cells.lib", "pair.v", "pair.sdc"))
    with api.load_design(*files, spef=spef) as design:
        pins, arcs, paths = design.pin_arrays(), design.arc_arrays(), design.path_arrays(9, per_endpoint=9)
        named = design.paths(9, per_endpoint=9)
    logic = arcs.kind < 2
    latest = np.full((len(pins), 2), -np.inf)
    through = pins.arrival[arcs.from_pin, :, None, 1] + arcs.delay[..., 1]
    np.fmax.at(latest, arcs.to_pin[logic], np.fmax.reduce(through[logic], axis=1))
    inner = np.unique(arcs.to_pin[logic])
    assert len(inner) > 2 and latest[inner] == pytest.approx(pins.arrival[inner, :, 1])

    assert len(named) > 1 and paths.slack.tolist() == [path.slack for path in named]
    listed = np.split(pins.name[paths.pin], paths.offset[1:-1])
    assert [each.tolist() for each in listed] == [[point.pin for point in path.points] for path in named]
    # What torch.from_numpy asks for.
    for record in pins, arcs, paths:
        for name, array in vars(record).items():
            if not name.startswith("_") and "name" not in name and name != "warnings":
                assert array.dtype.kind in "bif" and array.flags.writeable and array.flags.c_contiguous, name


def test_pin_slacks_follow_edits_of_the_netlist(tmp_path):
    with api.load_design(**write(tmp_path, CIRCUIT, SDC)) as design:
        before = design.pin_slack("a/CK")
        design.insert_buffer("n", "SLOW", name="added")
        design.swap_cell("g", "DRV2")
        live = {pin: design.pin_slack(pin) for pin in ("a/CK", "a/Q", "g/Y", "added/A", "added/Y", "b/D")}
        pins = design.pin_arrays()
    fresh = dict(zip(pins.name.tolist(), pins.slack[:, :, 1].min(axis=1).tolist(), strict=True))
    assert live == {pin: fresh[pin] for pin in live} and live["a/CK"] < before - 2
