"""Each clock's latency, skew and minimum period, and slack by group and by class of path."""

import pytest

from atlas_cli import api
from atlas_cli.backends.cpu.backend import CpuBackend
from atlas_cli.core.timing.analysis.compiled import CompiledDesign
from atlas_cli.core.timing.analysis.groups import path_classes
from atlas_cli.core.timing.lowering.details import details_of
from atlas_cli.core.timing.lowering.lower import lower
from atlas_cli.core.timing.lowering.rules.limits import LimitFinder
from atlas_cli.workflows.timing.design.compiling import propagate_on_cpu
from atlas_cli.workflows.timing.timer import Timer
from tests.core.timing.lowering.test_against_enumeration import Circuit
from tests.support.circuits import compiled, verilog, write
from tests.support.netlists import design_from
from tests.support.round_cells import LIBERTY

CLOCK = "create_clock -name c -period 10 clk\n"

pytestmark = pytest.mark.usefixtures("tcl")


def timer_of(circuit):
    design = design_from(LIBERTY, verilog(";".join(circuit.cells)))
    constraints = circuit.constraints(design)
    made = lower(design, constraints, propagate=propagate_on_cpu)
    details = details_of(design, constraints, made, LimitFinder(design, constraints, made))
    return Timer(CompiledDesign(made.problem, made.signoff, details=details), CpuBackend(1))


def test_skew_is_the_largest_over_all_pairs_of_joined_registers():
    for seed in range(25):
        circuit = Circuit(seed)
        circuit.rules = []
        with timer_of(circuit) as timer:
            for late in 0, 1:
                skews = {}
                for name, (capture, capture_edge, _) in circuit.registers.items():
                    for start in {path[0] for path in circuit.paths(f"{name}_d", 0)} & set(circuit.registers):
                        launch, edge, _ = circuit.registers[start]
                        skew = circuit.latency(launch, edge, late) - circuit.latency(
                            capture, capture_edge, 1 - late
                        )
                        if launch.clock == capture.clock:
                            size = abs(skew - circuit.crpr(launch, edge, capture, capture_edge))
                            skews[launch.clock] = max(size, skews.get(launch.clock, 0))
                found = timer.inspection.clock_skews(hold=not late)
                assert {clock: abs(each.skew) for clock, each in found.items()} == pytest.approx(skews), seed


def test_each_class_has_the_worst_of_its_own_paths_to_each_endpoint():
    for seed in range(15):
        circuit = Circuit(seed)
        with timer_of(circuit) as timer:
            classes = path_classes(timer.inspection)
        for late in 0, 1:
            from_start = {start: circuit.slacks(late, start) for start in [*circuit.registers, "in0", "in1"]}
            for found in classes:
                worst = {}
                for start, slacks in from_start.items():
                    for end, slack in slacks.items():
                        if (
                            f"{'in' if start[0] == 'i' else 'reg'}-to-{'out' if end == 'out0' else 'reg'}"
                            == found.name
                        ):
                            worst[end] = min(slack, worst.get(end, slack))
                totals = found.setup if late else found.hold
                expected = (
                    len(worst),
                    min(worst.values(), default=None),
                    sum(min(each, 0) for each in worst.values()),
                )
                assert (totals.endpoints, totals.worst_slack_ns, totals.tns_ns) == pytest.approx(expected), (
                    seed
                )


def test_latency_and_skew_name_their_registers(tmp_path):
    circuit = "BUF t clk k; SLOW u k late; DFF a late in q; DFF b k q r; DFFN n late r out; DFF idle k in s"
    sdc = CLOCK + "set_propagated_clock c; set_clock_latency -source 0.25 c; set_clock_uncertainty 0.1 c\n"
    with api.load_design(
        **write(tmp_path, circuit, sdc + "set_timing_derate -late 1.5; set_false_path -from idle")
    ) as design:
        clock = design.clock_timing()["c"]
    assert (clock.registers, clock.earliest.latency_ns) == (4, 1.25)
    assert (clock.latest.pin, clock.latest.latency_ns) == ("a/CK", 6.25)
    assert (clock.skew.launch.pin, clock.skew.capture.pin, clock.skew.crpr_ns) == ("a/CK", "b/CK", 0.5)
    assert clock.skew.skew_ns == pytest.approx(6.25 + 0.1 - 1.25 - 0.5)


def test_opensta_reports_an_ideal_clock_with_the_delays_of_its_network(tmp_path):
    circuit = "SLOW t clk k; DFF a clk in q; DFF b k q r; DFF half clk in h; AND2 g clk h j; DFF c j in out"
    with Timer(
        compiled(tmp_path, circuit, CLOCK + "set_timing_derate -late 2").compiled, CpuBackend(1)
    ) as timer:
        inspection = timer.inspection
        assert (inspection.clock_skews()[0].skew, inspection.clock_skews(through_network=True)[0].skew) == (
            0,
            -3,
        )
        rise, *_, fall = inspection.clock_latencies()
    assert [each.latency for each in (rise.earliest, rise.latest, fall.latest)] == [0, 6, 4]


@pytest.mark.parametrize(
    ("circuit", "sdc", "overall", "internal"),
    [
        ("DFF a clk in q; SLOW g q d; DFF b clk d out", "", 3.7, 3.7),
        ("DFF a clk in q; SLOW g q d; DFFN b clk d out", "", 7.4, 7.4),
        (
            "DFF a clk in q; SLOW g q d; DFF b clk d out",
            "set_multicycle_path 2 -to b/D; set_multicycle_path 1 -hold -to b/D",
            1.85,
            1.85,
        ),
        ("DFF a clk in q; DFF b clk q out", "set_output_delay 12 -clock c out", 12.5, 0.7),
        (
            "DFF a clk in q; SLOW g q d; DFF h clk in k; DFF b k d out",
            "create_generated_clock -source clk -divide_by 2 h/Q",
            3.7,
            3.7,
        ),
        # The hold check is against the falling edge half a period earlier, which comes 6 ns late.
        (
            "DFF a clk in d; SLOW t clk j; SLOW u j k; INV i k n; DFF b n d out",
            "set_propagated_clock c",
            8.2,
            8.2,
        ),
    ],
)
def test_at_its_minimum_period_a_clock_just_meets_timing(circuit, sdc, overall, internal, tmp_path):
    with api.load_design(**write(tmp_path, circuit, CLOCK + sdc)) as design:
        clock = design.clock_timing()["c"]
    assert (clock.min_period.period_ns, clock.reg_to_reg_min_period.period_ns) == pytest.approx(
        (overall, internal)
    )
    assert not clock.min_period.is_estimate
    with api.load_design(**write(tmp_path, circuit, CLOCK.replace("10", str(overall)) + sdc)) as design:
        assert min(design.worst_slack(), design.worst_slack(hold=True)) == pytest.approx(0, abs=1e-6)


def test_paths_from_another_clock_set_no_minimum_period(tmp_path):
    circuit = "DFF a clk in q; DFF z other in p; SLOW s p n; AND2 g q n d; DFF b clk d out"
    with api.load_design(**write(tmp_path, circuit, CLOCK + "create_clock -period 10 other")) as design:
        clocks = design.clock_timing()
    assert (clocks["c"].min_period.period_ns, clocks["other"].min_period) == (pytest.approx(1.7), None)


def test_uncertainty_adds_to_the_skew_for_setup_and_takes_from_it_for_hold(tmp_path):
    sdc = CLOCK + "set_clock_uncertainty -setup 0.5 c; set_clock_uncertainty -hold 0.25 c"
    with Timer(compiled(tmp_path, "DFF a clk in q; DFF b clk q out", sdc).compiled, CpuBackend(1)) as timer:
        assert [timer.inspection.clock_skews(hold=hold)[0].skew for hold in (False, True)] == [0.5, -0.25]


def test_with_latches_the_minimum_period_is_marked_as_an_estimate(tmp_path):
    with api.load_design(**write(tmp_path, "DFF a clk in q; LATCHN l clk q out", CLOCK)) as design:
        found = design.clock_timing()["c"].min_period
    assert (found.period_ns, found.endpoint, found.is_estimate) == (pytest.approx(0.7), "l/D", True)


def test_a_group_takes_its_paths_from_the_clocks(tmp_path):
    sdc = (
        CLOCK
        + "set_input_delay 9.9 -clock c in; group_path -name inputs -from in\n"
        + "group_path -name none -from spare"
    )
    circuit = "DFF a clk spare q; AND2 g q in d; DFF b clk d out"
    with api.load_design(**write(tmp_path, circuit, sdc)) as design:
        groups = design.groups()
        assert design.path().group == "inputs"
    worst = {name: group.setup.worst_slack_ns for name, group in groups.items()}
    assert worst == pytest.approx({"inputs": -1.1, "none": None, "c": 8.3})
    assert (groups["inputs"].setup.violations, groups["c"].setup.violations) == (1, 0)
