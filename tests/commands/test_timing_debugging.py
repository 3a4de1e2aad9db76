"""The flags of `timing run` that find out why a design fails, and their answers beside OpenSTA's."""

import csv
import gzip
from collections import Counter

import numpy as np
import pytest

from atlas_cli import api
from tests.support.circuits import write
from tests.support.command import COMMAND, atlas, atlas_json
from tests.support.imported import EXAMPLES, imported_case
from tests.support.terminal import on_terminal, without_styles

pytestmark = pytest.mark.usefixtures("tcl")

DEEP = "the_processor_core/the_arithmetic_unit/the_first_adder"
NESTED = """module adder (input ck, input a, output y);
wire n, d;
DRV a_rather_long_name_of_a_gate_that_leaves_no_room_at_all (.A(a), .Y(n));
SLOW s (.A(n), .Y(d));
DFF sum (.CK(ck), .D(d), .Q(y));
endmodule
module alu (input ck, input a, output y, output z);
adder the_first_adder (.ck(ck), .a(a), .y(y));
DFF flag (.CK(ck), .D(a), .Q(z));
endmodule
module core (input ck, input a, output y, output z);
alu the_arithmetic_unit (.ck(ck), .a(a), .y(y), .z(z));
endmodule
module top (input clk, input in, output y, output z);
wire k, j, q;
BUF root (.A(clk), .Y(k));
BUF leaf (.A(k), .Y(j));
DFF first (.CK(k), .D(in), .Q(q));
core the_processor_core (.ck(j), .a(q), .y(y), .z(z));
endmodule
"""
SDC = """create_clock -name c -period 10 clk; set_propagated_clock c; set_clock_latency -source 0.5 c
set_timing_derate -clock -late 1.5; set_driving_cell -lib_cell DRV in; set_input_delay 1 -clock c in
set_max_delay 4 -from first/CK -to [get_pins */*/*/sum/D]
"""


@pytest.fixture
def nested(tmp_path):
    files = write(tmp_path, NESTED, SDC)
    return ["timing", "run", *(word for key, file in files.items() for word in (f"--{key}", file))]


def words(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_a_path_with_its_clock_trees_nets_and_exception(nested, tmp_path):
    text = atlas(*nested, "--clock-tree", "--nets", "--no-summary").stdout
    gate = f"{DEEP}/a_rather_long_name_of_a_gate_that_leaves_no_room_at_all"
    assert words(text) == [
        "Path 1 setup; times in ns, loads in pF",
        "from first/CK (register, clock c)",
        f"to {DEEP}/sum/D (clock c)",
        f"exception path delay 4 ns (setup) at {tmp_path}/top.sdc:3",
        "common pin root/Y",
        "",
        "fanout slew load delay time edge pin (cell)",
        "0.0000 0.0000 rise launch clock c",
        "0.5000 0.5000 source latency",
        "1 0.0000 0.0100 0.0000 0.5000 rise clk (port)",
        "clk (net)",
        "0.0000 0.0000 0.5000 rise root/A (BUF)",
        "2 0.0000 0.0200 1.5000 2.0000 rise root/Y (BUF) common pin",
        "k (net)",
        "0.0000 0.0000 2.0000 rise first/CK (DFF)",
        "2 0.0000 0.0200 0.5000 2.5000 rise first/Q (DFF)",
        "q (net)",
        f"0.0000 0.0000 2.5000 rise {gate}/A (DRV)",
        f"1 0.1200 0.0100 1.1000 3.6000 rise {gate}/Y (DRV)",
        f"{DEEP}/n (net)",
        f"0.1200 0.0000 3.6000 rise {DEEP}/s/A (SLOW)",
        f"1 0.0000 0.0100 3.0000 6.6000 rise {DEEP}/s/Y (SLOW)",
        f"{DEEP}/d (net)",
        f"0.0000 0.0000 6.6000 rise {DEEP}/sum/D (DFF)",
        "6.6000 arrival time",
        "",
        "4.0000 4.0000 max delay",
        "0.0000 4.0000 rise capture clock c",
        "0.5000 4.5000 source latency",
        "1 0.0000 0.0100 0.0000 4.5000 rise clk (port)",
        "clk (net)",
        "0.0000 0.0000 4.5000 rise root/A (BUF)",
        "2 0.0000 0.0200 1.0000 5.5000 rise root/Y (BUF) common pin",
        "k (net)",
        "0.0000 0.0000 5.5000 rise leaf/A (BUF)",
        "2 0.0000 0.0200 1.0000 6.5000 rise leaf/Y (BUF)",
        "j (net)",
        f"0.0000 0.0000 6.5000 rise {DEEP}/sum/CK (DFF)",
        "0.5000 7.0000 pessimism removed",
        "-0.2000 6.8000 setup time",
        "6.8000 required time",
        "0.2000 slack, met",
    ]


def test_a_driving_cell_has_its_own_row(nested):
    rows = words(atlas(*nested, "--from", "in", "--no-summary").stdout)
    assert rows[rows.index("1.0000 1.5000 input delay") + 1 :][:3] == [
        "0.1200 0.0100 0.0000 1.5000 rise in (port)",
        "0.1000 1.6000 driving cell",
        "0.1200 0.0000 1.6000 rise first/D (DFF)",
    ]


def test_long_names_stay_whole_at_80_columns(nested):
    lines = without_styles(on_terminal([*COMMAND, *nested, "--paths", 1, "--no-summary"])).splitlines()
    assert max(map(len, lines)) <= 80
    block = lines.index(f"  in {DEEP}/")
    assert lines[block + 2] == "  a_rather_long_name_of_a_gate_that_leaves_no_room_at_all/A (DRV)"
    assert lines[block + 5].endswith("rise  s/A (SLOW)")


def test_a_name_that_must_be_folded_is_folded_between_its_levels(nested):
    arguments = [*COMMAND, *nested, "--paths", 1, "--clocks", "--no-summary"]
    lines = without_styles(on_terminal(arguments, columns=60)).splitlines()
    assert max(map(len, lines)) <= 60
    words = {word for line in lines for word in line.replace("/", " ").split()}
    assert {word for word in words if word.startswith("th") and "_" in word} == set(DEEP.split("/"))


def test_names_may_be_pasted_from_reports_and_arrays(tmp_path):
    with api.load_design(**write(tmp_path, NESTED, SDC)) as design:
        names = design.pin_arrays().name
        assert design.paths(ends=f"{DEEP}/")[0].endpoint == f"{DEEP}/sum/D"
        assert len(design.paths(9, ends=names[np.strings.endswith(names, "/D")][1:])) == 2
        with pytest.raises(TypeError, match="integer"):
            design.paths(2.5)


@pytest.mark.parametrize(
    ("circuit", "sdc", "named"),
    [
        ("DFF r clk in out", "", None),
        ("DFF r clk in out", "set_clock_latency 1 [get_clocks clk]", "r/CK"),
        ("BUF b clk k; DFF r k in out", "", "r/CK"),
        ("BUF b clk k; DFF r k in out", "set_propagated_clock clk", None),
        ("LATCHN l clk in out", "", None),
        ("SLOW s in n; AND2 g in n d; SLOW t d e; LATCHN l clk e out", "", "l/D"),
    ],
)
def test_a_warning_says_where_a_pin_can_have_more_slack_than_its_paths(tmp_path, circuit, sdc, named):
    ports = "set_input_delay 1 -clock clk in; set_output_delay 0 -clock clk out"
    files = write(tmp_path, circuit, f"create_clock -period 10 clk; {ports}; {sdc}")
    warnings = api.run_timing(**files, pin_slacks=tmp_path / "slacks.csv").warnings
    assert [(each.code, named in each.message) for each in warnings] == [("A0712", True)] * bool(named)
    with api.load_design(**files) as design:
        pins = design.pin_arrays()
        assert pins.warnings == warnings
        exceeds = [
            design.pin_slack(pin, hold=hold) > path.slack + 1e-9
            for pin in pins.name
            for hold in (False, True)
            for path in design.paths(through=pin, hold=hold)
            if design.pin_slack(pin, hold=hold) is not None
        ]
        assert any(exceeds) == bool(named)


def test_a_block_covers_all_that_is_inside_it(tmp_path):
    with api.load_design(**write(tmp_path, NESTED, SDC)) as design:
        alu = DEEP.rpartition("/")[0]
        for pattern in (
            "the_processor_core",
            f"{alu}/*",
            "the_processor_core/**",
            "**/sum/D",
            "**/the_first_adder",
        ):
            assert design.paths(ends=pattern)[0].endpoint == f"{DEEP}/sum/D", pattern
        assert [path.endpoint for path in design.paths(9, ends=f"{alu}/*/D")] == [f"{alu}/flag/D"]
        assert len(design.paths(9, through=["q", DEEP], per_endpoint=9)) == 2
        assert design.paths(9, through=[DEEP, "q"]) == ()


def test_json_has_every_section(nested):
    document = atlas_json(*nested, "--groups", "--clocks", "--explain", "first", "--explain", "y", "--hold")
    assert document["paths"] == [] and [group["name"] for group in document["groups"]] == ["c"]
    assert [each["setup"]["endpoints"] for each in document["path_classes"]] == [1, 2, 0, 0]
    assert document["clock_timing"][0]["latest"]["latency_ns"] == 3.5
    explained = {each["pin"]: each for each in document["explanations"]}
    assert explained["first/D"]["path"]["slack_ns"] == explained["first/D"]["hold"]["slack_ns"]
    assert explained["first/D"]["path"]["drive_delay_ns"] == pytest.approx(0.1)
    assert [cause["kind"] for cause in explained["y"]["causes"]] == ["no output delay"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"explain": "nowhere"}, "'nowhere' names no port, pin, instance, block or net"),
        ({"explain": "g*"}, "names 66 pins, and --explain takes up to 64 at once"),
        ({"per_endpoint": 0}, "--per-endpoint is 0, but must be at least 1"),
    ],
)
def test_a_wrong_argument_is_named(options, message, tmp_path):
    chain = ";".join(f"BUF g{number} n{number} n{number + 1}" for number in range(33))
    with pytest.raises(api.AtlasError, match=message):
        api.run_timing(**write(tmp_path, chain, ""), **options)


@pytest.mark.parametrize("sdc", ["", "create_clock -name v -period 1"], ids=["no clock", "a virtual clock"])
@pytest.mark.parametrize(
    "cells", ["assign out = in;", "DFF r (.CK(in), .D(in), .Q(out));"], ids=["no cell", "a register"]
)
def test_a_design_with_nothing_to_time(cells, sdc, tmp_path):
    files = write(tmp_path, f"module top (input in, output out); {cells} endmodule", sdc)
    run = api.run_timing(
        **files,
        groups=True,
        clocks=True,
        explain="out",
        through="in",
        clock_tree=True,
        nets=True,
        pin_slacks=tmp_path / "slacks.csv",
    )
    assert (run.groups, run.paths, numbers(tmp_path / "slacks.csv")[1]) == ((), (), [])
    assert "no output delay" in [cause.kind for cause in run.explanations[0].causes]
    with api.load_design(**files) as design:
        assert len(design.arc_arrays().kind) and np.isinf(design.pin_arrays().slack).all()
        assert design.path_arrays(5).offset.tolist() == [0]


def test_a_file_of_the_first_release_gives_pin_slacks_and_names_what_it_lacks(tmp_path):
    old = EXAMPLES.parent / "tests/core/timing/analysis/imported_v1.npz"
    run = api.run_timing(old, pin_slacks=tmp_path / "slacks.csv", paths=3, per_endpoint=3, clock_tree=True)
    assert np.nanmin(numbers(tmp_path / "slacks.csv")[2][:, :2]) <= run.setup.worst_slack_ns
    for options in {"explain": "*"}, {"clocks": True}, {"groups": True}, {"nets": True}:
        with pytest.raises(api.AtlasError) as refusal:
            api.run_timing(old, **options)
        assert (refusal.value.code, refusal.value.hint) == ("A0710", "import the design again")


def numbers(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", newline="") as file:
        header, *rows = csv.reader(file)
    return header, [row[0] for row in rows], np.array([[float(x or "nan") for x in row[1:]] for row in rows])


@pytest.mark.parametrize(
    "name",
    [
        "gcd_nangate45",
        "gcd_sky130hd",
        "ibex_sky130hd",
        "riscv_latch_sg13g2",
        "tinyrocket_nangate45",
        "wb_dma_tau15",
    ],
)
def test_pin_slacks_and_paths_equal_the_reference(name, shared, tmp_path):
    case = shared / "timing" / name
    problem = imported_case(case, tmp_path / "problem.npz")
    api.run_timing(problem, pin_slacks=tmp_path / "slacks.csv")
    (header, names, ours), (columns, known, theirs) = map(
        numbers, (tmp_path / "slacks.csv", case / "ideal/pin_slacks.csv.gz")
    )
    assert header == [*columns, *(column.replace("slack", "required") for column in columns[1:])]
    with api.open_problem(problem) as design:
        pins = design.pin_arrays()
        paths = {
            "setup": design.path_arrays(1000, per_endpoint=10),
            "hold": design.path_arrays(1000, per_endpoint=10, hold=True),
        }
    row, place = ({pin: number for number, pin in enumerate(each)} for each in (pins.name.tolist(), known))
    # OpenSTA takes an input that leads nowhere to be required at 0.
    assert all(
        pins.instance[row[pin]] < 0 and pins.direction[row[pin]] == 0 for pin in set(known) - set(names)
    )
    theirs, arrival = theirs[[place[pin] for pin in names]], pins.arrival[[row[pin] for pin in names]]
    arrival = arrival.swapaxes(1, 2)[:, ::-1].reshape(-1, 4)
    assert np.array_equal(np.isnan(ours[:, :4]), np.isnan(theirs))
    assert np.nanmax(np.abs((ours[:, 4:] - arrival) * [1, 1, -1, -1] - ours[:, :4])) < 1e-9
    # The arrival that lies behind a slack is the one at the end of its path.
    distance = np.nan_to_num(np.abs(ours[:, :4] - theirs)).max(axis=1)
    apart = distance[distance > 1e-5 + 1e-5 * pins.arrival[..., 1].max()]
    # Data that misses a latch's closing edge goes on a little apart in the two tools. See the docs.
    assert (len(apart), round(apart.max(initial=0), 4)) == ((152, 0.0044) if "latch" in name else (0, 0))

    with gzip.open(case / "ideal/paths.csv.gz", "rt") as file:
        listed = list(csv.DictReader(file))
    for check, found in paths.items():
        expected = sorted(
            (float(path["slack"]), path["endpoint"]) for path in listed if path["check"] == check
        )
        slacks = np.array([slack for slack, _ in expected])
        if (name, check) == ("wb_dma_tau15", "setup"):  # its clock is propagated, and OpenSTA misses paths
            assert (found.slack <= slacks + 1e-5).all()
            continue
        assert found.slack == pytest.approx(slacks, abs=1e-5, rel=1e-5)
        # Which of the paths that tie for the last place is listed is arbitrary.
        ends = pins.name[found.pin[found.offset[1:] - 1]][found.slack < slacks[-1] - 2e-5].tolist()
        assert not Counter(ends) - Counter(end for _, end in expected)
