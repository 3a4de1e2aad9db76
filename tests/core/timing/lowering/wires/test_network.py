"""How files meet the design and each other, seen through lumped loads."""

import re

import pytest
from pytest import approx

from atlas_cli.core.errors import AtlasError
from atlas_cli.workflows.timing.design.constraints import read_constraints
from tests.support.mutation import mutants, outcomes
from tests.support.netlists import design_from
from tests.support.reader_samples import BLOCK_SPEF, ROUTED_VERILOG, TOP_SPEF
from tests.support.round_cells import LIBERTY
from tests.support.wires import HEADER, Routed, net_text

DESIGN = design_from(LIBERTY, ROUTED_VERILOG)
INPUT_NET = "*3 5\n*CONN\n*P *3 I\n*I *2:A I\n*CAP 1 *3 5\n*RES 1 *3 *2:A 0"


def lumped(top=TOP_SPEF, block=BLOCK_SPEF, **options):
    files = {name: text for name, text in {"": top, "b": block}.items() if text}
    return Routed(DESIGN, files, "lumped", **options)


def test_a_net_adds_up_over_the_files_that_it_crosses():
    routed = lumped()
    assert [routed.load(net) for net in ("a[0]", "n", "y")] == [
        approx([0.06] * 2),
        approx([0.12, 0.14]),
        approx([0.04] * 2),
    ]
    assert (routed.warnings, routed.wired.summary.covered_nets) == ({}, 3)


def test_a_block_without_a_file_has_ideal_wires_and_keeps_its_pins():
    routed = lumped(block=None)
    assert (routed.load("n"), routed.load("y")) == (approx([0.10, 0.12]), approx([0.01] * 2))
    assert routed.wired.summary.uncovered_nets == ("y", "n")
    assert routed.warnings == {
        "A0370": "parasitics are missing for 2 of 3 nets, which are timed with ideal wires: y and n"
    }


def test_a_block_may_have_the_only_file():
    routed = lumped(top=None)
    assert (routed.load("n"), routed.load("y")) == (approx([0.04] * 2), approx([0.03] * 2))
    assert routed.wired.summary.covered_nets == 0


def test_a_flat_file_may_name_pins_inside_blocks():
    text = HEADER + net_text("b/i", ["u.1:Y", "u2:A", "b/inner:A"], {"u2:A": 1}, [])
    assert lumped(text, None).load("n") == approx([1.02] * 2)


def test_a_pin_that_no_resistor_reaches_is_named_and_adds_no_load():
    routed = lumped(TOP_SPEF.replace("2 *1:1 u2:A 2000", ""))
    assert routed.load("n") == approx([0.10, 0.12])
    assert routed.wired.summary.unreached_pins == ("u2/A",)
    assert routed.warnings["A0372"].endswith(": u2/A")


def test_a_load_is_never_less_than_the_pins():
    assert lumped(HEADER + net_text("n", ["u.1:Y"], {"u.1:Y": 0.001}, []), None).load("n") == approx(
        [0.02] * 2
    )


@pytest.mark.parametrize("stranger", ["gone:A", "u2:Z", "b:o"])
def test_a_pin_that_the_netlist_has_elsewhere_or_nowhere_is_named(stranger):
    top = TOP_SPEF[: TOP_SPEF.index("*D_NET y")].replace("*I *2:Y", f"*I {stranger} I *I *2:Y")
    routed = lumped(top)
    assert routed.load("n") == approx([0.12, 0.14])
    assert routed.warnings["A0371"].startswith("top.spef:17: ")
    assert routed.warnings["A0371"].endswith(stranger.replace(":", "/"))


@pytest.mark.parametrize(
    ("old", "new", "code", "words", "load"),
    [
        ("PIN_CAP NONE", "PIN_CAP INPUT_OUTPUT", "A0373", "pins are included", 0.06),
        ("*CAP 1 *3 5", "*CAP 1 *3 -1 2 *2:A -1 3 *3 7", "A0374", "(and 1 more): a capacitance is", 0.06),
        ("*CAP 1 *3 5", "*CAP 1 *3 5 2 *3 n:1 -1", "A0374", "a capacitance is negative", 0.06),
        (INPUT_NET, "*3 7 *CONN *P *3 I *I *2:A I", "A0375", "no *CAP", 0.08),
        (INPUT_NET, "*3 0 *CONN *P *3 I *I *2:A I *CAP 1 *2:A 8", "A0375", "no *RES", 0.09),
        ("*INDUC", "*INDUC 1 *1:1 b:i 1", "A0376", "*INDUC is not used", 0.06),
        ("*P y O", "*P y O *C 1 1 *L 3", "A0376", "a port's *L, *S or *D", 0.06),
        ("*3 I *C 0 0", "*3 I *C 0 0 *L 0 *S 0 0 *D BUF", "A0376", "a port's *L, *S or *D", 0.06),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_is_odd_or_not_used_is_warned_of_with_its_line(old, new, code, words, load):
    line = TOP_SPEF[: TOP_SPEF.index(old)].count("\n") + 1
    routed = lumped(TOP_SPEF.replace(old, new))
    assert list(routed.warnings) == [code]
    assert re.match(rf"top.spef:{line}\b.*{re.escape(words)}", routed.warnings[code])
    assert routed.load("a[0]")[1] == approx(load)


def test_a_port_with_no_load_and_no_slew_is_not_warned_of():
    assert lumped(TOP_SPEF.replace("*P y O", "*P y O *L 0 *S 0.0 0:0:0")).warnings == {}


def test_set_load_adds_on_a_port_and_overrides_on_a_net(tmp_path):
    (tmp_path / "c.sdc").write_text("set_load 0.5 [get_ports y]; set_load 2 [get_nets n]")
    routed = lumped(constraints=read_constraints([tmp_path / "c.sdc"], DESIGN)[0])
    assert (routed.load("y"), routed.load("n")) == (approx([0.54] * 2), approx([2.02] * 2))


@pytest.mark.parametrize(
    ("top", "message"),
    [
        (BLOCK_SPEF, "top.spef: only 0 of its 4 pins fit module 'top'"),
        (HEADER, "top.spef: only 0 of its 0 pins fit"),
        (TOP_SPEF + "*D_NET n 1 *CONN *I u2:A I *END", "pin 'u2/A' is already on a net at top.spef:17"),
    ],
    ids=["another design", "no nets", "a net twice"],
)
def test_a_file_that_does_not_belong_is_refused(top, message):
    with pytest.raises(AtlasError, match=message) as raised:
        lumped(top)
    assert raised.value.code == "A0352"


def test_damaged_files_end_in_a_result_or_a_coded_error():
    def read(text):
        Routed(DESIGN, {"": text.decode("latin-1"), "b": BLOCK_SPEF})

    assert {"ok", "A0350"} <= outcomes(read, mutants(TOP_SPEF.encode(), 400))
