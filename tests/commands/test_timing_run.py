"""`atlas timing run`: its report, its files and its verdicts."""

import csv
import gzip
import re
from pathlib import Path

import numpy as np
import pytest

from atlas_cli.api import AtlasError, run_timing
from tests.support.command import COMMAND, atlas, atlas_json
from tests.support.imported import EXAMPLES, imported
from tests.support.random_problems import chain
from tests.support.terminal import on_terminal, without_styles

EXAMPLE = EXAMPLES / "circuit.npz"  # six of its 170 endpoints fail setup
LONG = "a_very_long_instance_name_" * 4
TWO_CLOCKS = rf"""
module top (input fast, input slow, input a, output y, output z);
  DFF_X1 \=SUM(A1,"x") (.CK(fast), .D(a), .Q(n1));
  INV_X1 \{LONG}[red] (.A(n1), .Y(n2));
  DFF_X1 r2 (.CK(slow), .D(n2), .Q(y));
  INV_X1 last (.A(y), .Y(z));
  EXTRA
endmodule
"""
SDC = """
create_clock -period 1 fast; create_clock -period 2 slow
set_input_delay 0.25 -clock fast a; set_output_delay 0.5 -clock slow {y z}
"""


def two_clocks(folder, verilog="", sdc=""):
    return imported(folder, TWO_CLOCKS.replace("EXTRA", verilog), SDC + sdc)


def rows_of(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", newline="") as file:
        return list(csv.DictReader(file))


def failure(*arguments, **options):
    with pytest.raises(AtlasError) as caught:
        run_timing(*arguments, **options)
    return caught.value


@pytest.fixture
def bare(tmp_path):
    np.savez(tmp_path / "bare.npz", **chain(12, delay=0.5))
    return tmp_path / "bare.npz"


def test_the_summary_the_csv_files_and_the_path_agree(tmp_path):
    files = ["--endpoints", tmp_path / "e.csv", "--pins", tmp_path / "p.csv.gz"]
    document = atlas_json("timing", "run", EXAMPLE, *files, "--paths", 1, "--repeat", 3)
    assert (document["ok"], document["backend"]) == (True, "cpu")
    assert list(document["seconds"]) == ["load", "open", "propagate", "report", "write", "total"]
    endpoints = rows_of(tmp_path / "e.csv")
    for name in ("setup", "hold"):
        side, slacks = document[name], sorted(float(row[f"{name}_slack"]) for row in endpoints)
        assert [end["slack_ns"] for end in side["worst_endpoints"]] == slacks[:5]
        assert (side["worst_slack_ns"], side["endpoints"]) == (slacks[0], 170)
        assert side["tns_ns"] == pytest.approx(sum(slack for slack in slacks if slack < 0))
        assert sum(each["count"] for each in side["histogram"]) == 170

    (path,), pins = document["paths"], {row["pin"]: row for row in rows_of(tmp_path / "p.csv.gz")}
    assert (path["endpoint"], path["slack_ns"]) == ("stage2/acc15/D", document["setup"]["worst_slack_ns"])
    assert path["required_ns"] == pytest.approx(1.0 + path["adjustments_ns"]["setup time"])
    assert path["required_ns"] - path["arrival_ns"] == pytest.approx(path["slack_ns"])
    for point in path["points"][1:]:
        row = pins[point["pin"]]
        assert float(row[f"arrival_max_{point['edge']}"]) == pytest.approx(point["arrival_ns"])
        assert float(row[f"slew_max_{point['edge']}"]) == point["slew_ns"]


def test_the_csv_files_have_the_reference_columns(shared, tmp_path):
    run_timing(EXAMPLE, endpoints=tmp_path / "endpoints.csv.gz", pins=tmp_path / "pins.csv.gz")
    for name in ("endpoints.csv.gz", "pins.csv.gz"):
        assert list(rows_of(tmp_path / name)[0]) == list(
            rows_of(shared / "timing/gcd_nangate45/ideal" / name)[0]
        )


def test_check_prints_the_report_writes_the_files_and_exits_6(tmp_path):
    done = atlas("timing", "run", EXAMPLE, "--check", "--endpoints", tmp_path / "e.csv", status=6)
    assert done.stdout.startswith("top fails timing")
    assert done.stderr.startswith("error A0701 TIMING_VIOLATED: top fails setup at 6 of 170 endpoints")
    assert len(rows_of(tmp_path / "e.csv")) == 170
    assert failure(EXAMPLE, strict=True).result.setup.violations == 6


def test_each_clock_has_its_own_summary(tcl, tmp_path):
    run = run_timing(two_clocks(tmp_path), strict=True)
    assert [(c.name, c.period_ns, c.setup.endpoints) for c in run.clocks] == [("fast", 1, 1), ("slow", 2, 3)]
    # The input arrives at 0.25 with no slew, where the table gives a falling setup time of 0.044.
    assert run.clocks[0].setup.worst_slack_ns == pytest.approx(1 - 0.25 - 0.044, abs=2e-3)
    assert run.setup.worst_slack_ns == min(clock.setup.worst_slack_ns for clock in run.clocks)


def test_paths_are_chosen_by_start_end_and_analysis(tcl, tmp_path):
    problem = two_clocks(tmp_path)

    def ends(**options):
        return [(path.startpoint, path.endpoint, path.check) for path in run_timing(problem, **options).paths]

    assert ends() == []
    assert ends(ends="z") == [("r2/CK", "z", "output setup")]
    assert ends(starts="r2", paths=9, hold=True) == [
        ("r2/CK", "y", "output hold"),
        ("r2/CK", "z", "output hold"),
    ]
    assert [notice.code for notice in run_timing(problem, starts="a", ends="z").warnings] == ["A0705"]
    assert "'nowhere' names no port" in failure(problem, ends="nowhere").message


@pytest.mark.parametrize(
    ("verilog", "sdc", "field", "first"),
    [
        ("PLL box (.OUT(n1), .REF(a));", "", "connected_black_boxes", "PLL"),
        ("", "set_load 1 [get_ports gone*]", "empty_patterns", "gone*"),
        ("", "set_false_path -to [get_ports gone*]", "empty_patterns", "gone*"),
        ("DFF_X1 idle (.CK(n1), .D(a), .Q());", "", "unconstrained_endpoints", "idle/D"),
    ],
)
def test_strict_fails_on_what_check_lets_pass(tcl, tmp_path, verilog, sdc, field, first):
    problem = two_clocks(tmp_path, verilog, sdc)
    listed = getattr(run_timing(problem, check=True).untimed, field)
    assert listed.count == 1 and first in listed.first[0]
    error = failure(problem, strict=True)
    assert (error.code, error.kind.exit_code) == ("A0702", 6)
    assert field.replace("_", " ") in error.message


def test_a_supply_port_is_no_endpoint_and_a_driven_inout_is(tcl, tmp_path):
    netlist = """module top (input a, inout VDD, VSS, pad);
        BUF_X1 b (.A(a), .Y(pad), .VDD(VDD), .VSS(VSS));
    endmodule"""
    untimed = run_timing(imported(tmp_path, netlist, "set_output_delay 1 VSS")).untimed
    assert untimed.unconstrained_endpoints.first == ("pad",)


def test_a_design_without_clocks_does_not_claim_to_meet_timing(tcl, tmp_path):
    done = atlas("timing", "run", imported(tmp_path, TWO_CLOCKS.replace("EXTRA", ""), ""))
    assert done.stdout.startswith("top is not timed") and done.stderr.startswith("warning A0704")
    assert re.search(r"4  unconstrained endpoints(?s:.*)2  unclocked registers", done.stdout)


def test_names_stay_text_in_a_pipe_on_a_terminal_and_in_csv(tcl, tmp_path):
    arguments = ["timing", "run", two_clocks(tmp_path), "--to", "r2/D", "--pins", tmp_path / "p.csv"]
    piped = atlas(*arguments).stdout
    assert f"  {LONG}[red]/Y (INV_X1)\n" in piped and not re.search(r"\x1b| \n", piped)
    names = {row["pin"] for row in rows_of(tmp_path / "p.csv")}
    assert {'\'=SUM(A1,"x")/Q', f"{LONG}[red]/Y"} <= names

    shown = on_terminal([*COMMAND, *arguments])
    lines = without_styles(shown.rpartition("\x1b[2K")[2]).splitlines()  # after any progress line
    assert "\x1b[1;32mmeets timing" in shown and max(map(len, lines[1:])) <= 80
    assert f"{LONG}[red]/Y" in "".join(line[line.rfind("  ") + 2 :] for line in lines)


def test_a_problem_with_no_design_is_reported_by_node(bare, tmp_path):
    files = ["--pins", tmp_path / "p.csv", "--out", tmp_path / "r.npz"]
    document = atlas_json("timing", "run", bare, *files, "--worst", 2)
    assert (document["setup"], document["hold"]) == (None, None)
    assert [(each["node"], each["arrival_ns"]) for each in document["latest_arrivals"]] == [
        (11, 5.5),
        (10, 5.0),
    ]
    rows = [(row["pin"], float(row["arrival_max_fall"])) for row in rows_of(tmp_path / "p.csv")]
    assert rows == [(str(node), node / 2) for node in range(12)]
    with np.load(tmp_path / "r.npz") as result:
        assert result["from_node"][:, 0, 0].tolist() == list(range(-1, 11))
    assert re.search(r"\n +11 +0 +rise +5\.5000 ", atlas("timing", "run", bare).stdout)


@pytest.mark.parametrize("option", [{"check": True}, {"strict": True}, {"paths": 1}, {"endpoints": "e.csv"}])
def test_a_problem_with_no_design_refuses_what_needs_slacks(bare, option):
    error = failure(bare, **option)
    assert (error.code, error.kind.exit_code) == ("A0703", 2) and error.message.endswith(
        f"--{next(iter(option))}"
    )


def test_a_table_longer_than_one_portion_is_whole(tmp_path):
    np.savez(tmp_path / "long.npz", **chain(40_000))
    run_timing(tmp_path / "long.npz", pins=tmp_path / "p.csv")
    table = np.loadtxt(tmp_path / "p.csv", delimiter=",", skiprows=1, usecols=(0, 1))
    assert (table == np.arange(40_000)[:, None]).all()


def test_wrong_options_are_refused_before_anything_is_written(bare, tmp_path):
    before = bare.read_bytes()
    assert "is also an input" in failure(bare, out=tmp_path / "." / bare.name).message
    assert "is also another output" in failure(bare, out=tmp_path / "x", pins=tmp_path / "x").message
    assert failure(bare, repeat=0).message == "--repeat is 0, but must be at least 1"
    assert failure(bare, precision="f32").code == "A0501"
    assert failure(bare, out=Path("/no/such/folder/r.npz")).code == "A0004"
    assert (list(tmp_path.iterdir()), bare.read_bytes()) == ([bare], before)
