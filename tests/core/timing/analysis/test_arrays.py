"""The importer's arrays in a problem file: an old file still runs, and a damaged one is refused."""

import csv
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.analysis.checker import open_checker
from atlas_cli.core.timing.analysis.clock_report import clock_report
from atlas_cli.core.timing.analysis.compiled import CompiledDesign
from atlas_cli.core.timing.analysis.details import detail_arrays, read_details
from atlas_cli.core.timing.analysis.explain.pins import explain_names
from atlas_cli.core.timing.analysis.inspection import Inspection
from atlas_cli.core.timing.analysis.paths.query import PathQuery
from atlas_cli.core.timing.analysis.pin_arrays import pin_arrays
from atlas_cli.core.timing.analysis.pins import pin_values
from atlas_cli.core.timing.analysis.signoff.arrays import read_signoff
from atlas_cli.core.timing.analysis.slacks import find_slacks
from atlas_cli.workflows.timing.backends import open_backend
from atlas_cli.workflows.timing.problems import load_problem
from tests.support.circuits import compiled
from tests.support.command import atlas
from tests.support.mutation import damaged_arrays

# Version 1 of the arrays, which every later Atlas must read. Never write this file again. Its circuit is
#   SLOW t clk k; DFF a k in q; SLOW s q d; LATCHN l k d m; DFF half k n h; INV i h n; DFF b h m out
# with a propagated clock of 10 ns and one of half its rate at half/Q, clock derates of 0.9 and 1.1, an input
# delay of 1, and `set_max_delay 2 -ignore_clock_latency -to out`.
VERSION_1 = Path(__file__).with_name("imported_v1.npz")


def test_a_version_1_file_gives_its_slacks():
    rows = atlas("timing", "run", VERSION_1, "--endpoints", "/dev/stdout", "--paths", 5).stdout.splitlines()[
        1:6
    ]
    slacks = {pin: [float(slack) for slack in both if slack] for pin, *both, _, _ in csv.reader(rows)}
    expected = {
        "out": [1.5],
        "a/D": [11.5, -2.4],
        "l/D": [0.4, 2.4],
        "half/D": [8.7, 0.8],
        "b/D": [5.65, 3.75],
    }
    assert slacks == {pin: pytest.approx(pair) for pin, pair in expected.items()}


@pytest.fixture(scope="module")
def loaded():
    file = load_problem(VERSION_1)
    with open_backend(threads=1).open(file.problem) as session:
        session.propagate()
        yield file.problem, {name: file.arrays[name] for name in file.arrays if "signoff" in name}, session


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("format", lambda old: old + 2, "signoff_format is 3, and this Atlas reads up to 2"),
        ("checks_capture_node", lambda old: old + 1000, "signoff_checks_capture_node[0] is outside -1 to"),
        ("layout_arc_role", lambda old: old[1:], "signoff_layout_arc_role has shape"),
        ("relations_margin", lambda old: old * np.nan, "signoff_relations_margin[0] is not finite"),
        ("relations_table", lambda old: old.astype(np.int64), "signoff_relations_table must be int32"),
        ("names_ports_start", lambda old: old * 2, "signoff_names_ports_start does not divide"),
    ],
)
def test_a_fault_is_named(loaded, name, change, message):
    problem, arrays, _ = loaded
    with pytest.raises(AtlasError) as refusal:
        read_signoff(arrays | {f"signoff_{name}": change(arrays[f"signoff_{name}"])}, problem, "old.npz")
    assert (refusal.value.code, f"old.npz: {message}" in refusal.value.message) == ("A0505", True)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_damaged_arrays_give_a_result_or_a_refusal(loaded):
    problem, arrays, session = loaded
    chance, values, outcomes = random.Random(0), session.read(), set()
    for _ in range(400):
        try:
            signoff = read_signoff(damaged_arrays(arrays, chance), problem, "old.npz")
        except AtlasError as error:
            outcomes.add(error.code)
            continue
        if signoff:
            signoff.names.take(find_slacks(signoff, problem, session).pins).tolist()
            pin_values(signoff, values)
            open_checker(signoff, problem, values).sample_checks()
            for setup in True, False:
                query = PathQuery(
                    9, chance.choice([[], ["*"]]), hold=not setup, per_endpoint=3, clock_trees=True
                )
                Inspection(CompiledDesign(problem, signoff), session).paths(query)
            outcomes.add("result")
    assert outcomes == {"result", "A0505"}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_damaged_details_give_an_explanation_or_a_refusal(tcl, tmp_path):
    circuit = "BUF t clk k; DFF a k in q; MUX2 m q in mode d; LATCHN l k d out; DFF z other q out2"
    sdc = "create_clock -period 9 clk; create_clock -period 7 other; set_propagated_clock clk\n"
    sdc += "set_clock_groups -asynchronous -group clk; set_case_analysis 0 mode\n"
    sdc += "set_output_delay 1 -clock clk out"
    design, chance, outcomes = compiled(tmp_path, circuit, sdc).compiled, random.Random(0), set()
    with open_backend(threads=1).open(design.problem) as session:
        session.propagate()
        for _ in range(150):
            try:
                arrays = damaged_arrays(detail_arrays(design.details), chance)
                details = read_details(arrays, design.problem, design.signoff, "new.npz")
            except AtlasError as error:
                outcomes.add(error.code)
                continue
            inspection = Inspection(replace(design, details=details), session)
            explain_names(inspection, ["m/B", "z/D", "a/Q", "mode"], PathQuery(1, nets=True))
            clock_report(inspection)
            assert len(pin_arrays(inspection).net_name)
            outcomes.add("result")
    assert outcomes == {"result", "A0505"}
