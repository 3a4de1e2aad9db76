"""`report_power`, `write_sdf` and `write_timing_model` in the shell."""

import gzip
import json
import re
from pathlib import Path

import pytest

from tests.support.exports import MAC, Block
from tests.support.shell import run, timed

pytestmark = pytest.mark.usefixtures("tcl")


def test_a_report_has_the_layout_and_the_figures_of_opensta(shared, tmp_path):
    case = shared / "timing" / "gcd_nangate45"
    ours = run(tmp_path, Block.of_case(case).as_librelane_loads_it() + "report_power -digits 6")
    log = gzip.decompress((case / "librelane" / "log.txt.gz").read_bytes()).decode()
    ours, theirs = (re.search(r"(?m)^Group +Internal(.*\n){11}", text)[0] for text in (ours, log))
    assert re.sub(r"\d\d\de-", "", ours) == re.sub(r"\d\d\de-", "", theirs)


def test_every_form_of_the_report_gives_the_same_watts(tmp_path):
    script = """
    report_power -format json -digits 12 > groups.json
    report_power -format json -digits 12 -instances [get_cells *] > instances.json
    report_power -highest_power_instances 2 > highest.txt
    puts [sta::design_power [sta::cmd_scene]]
    puts [sta::instance_power [get_cells ck_root] default]
    """
    design, root = ([*map(float, line.split())] for line in run(tmp_path, MAC.script() + script).splitlines())
    groups, instances = (
        json.loads((tmp_path / f"{name}.json").read_text()) for name in ("groups", "instances")
    )
    order = ["Total", "Sequential", "Combinational", "Clock", "Macro", "Pad"]
    assert design == pytest.approx([watts for name in order for watts in groups[name].values()], rel=1e-11)
    totals = [each["total"] for each in instances]
    assert totals == sorted(totals, reverse=True) and sum(totals) == pytest.approx(design[3], rel=1e-11)
    assert [[*each.values()][1:] for each in instances if each["name"] == "ck_root"] == [pytest.approx(root)]
    assert (tmp_path / "highest.txt").read_text().splitlines() == [
        "   Internal  Switching    Leakage      Total",
        "      Power      Power      Power      Power (Watts)",
        "-" * 44,
        *(
            "{internal:11.2e}{switching:11.2e}{leakage:11.2e}{total:11.2e} {name}".format(**each)
            for each in instances[:2]
        ),
    ]


def test_power_follows_a_later_activity(tmp_path):
    show = "puts [lindex [sta::design_power default] 9]\n"  # the gates' switching
    changes = ["", "set_power_activity -global -activity 0.1", "set_power_activity -global -activity 0.2"]
    changes.append("unset_power_activity -global")
    usual, low, high, again = map(
        float, run(tmp_path, MAC.script() + "".join(f"{each}\n{show}" for each in changes)).split()
    )
    assert (high, again) == (pytest.approx(2 * low), usual) and 0 < low != usual


def test_the_options_of_write_sdf(tmp_path):
    timed(
        tmp_path,
        "write_sdf a.sdf; write_sdf -divider . -include_typ -digits 1 -gzip -no_timestamp -no_version b",
    )
    plain, other = (tmp_path / "a.sdf").read_text(), gzip.decompress((tmp_path / "b").read_bytes()).decode()
    assert "(INTERCONNECT a/Q s/A (0.000::0.000))" in plain and "(DATE " in plain and "(VERSION " in plain
    assert "(IOPATH A Y (3.0:3.0:3.0) (2.0:2.0:2.0))" in other and "a.Q s.A" in other
    assert "(DATE " not in other and "(VERSION " not in other


def test_each_corner_writes_its_own_files_and_timing_goes_on(tmp_path):
    timed(tmp_path, "")
    Path(tmp_path, "slow.lib").write_text((tmp_path / "round.lib").read_text().replace('"3, 3"', '"4, 4"'))
    script = """
    define_corners fast slow
    read_liberty -corner fast round.lib; read_liberty -corner slow slow.lib
    read_verilog top.v; link_design top
    create_clock -name clk -period 10 clk
    foreach corner {fast slow} { write_sdf -corner $corner $corner.sdf }
    write_timing_model -scene slow -cell_name block model.lib
    puts [worst_slack -corner slow]
    write_sdf both.sdf
    """
    output = run(tmp_path, script, status=1)
    assert re.search(r"(?m)^5\.3", output) and "write_sdf: it writes one corner" in output
    assert ["(4.000::4.000)" in (tmp_path / f"{name}.sdf").read_text() for name in ("fast", "slow")] == [
        False,
        True,
    ]
    assert re.findall(r'(?:library|cell) \("(\w+)', (tmp_path / "model.lib").read_text()) == ["block"] * 2


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("report_power -format xml", "-format is text or json"),
        ("report_power -instances a -highest_power_instances 2", "exclude each other"),
        ("report_power -corner hot", "is not a corner"),
        ("write_sdf -divider : a.sdf", "only / and ."),
        ("write_sdf -digits 99 a.sdf", "from 0 to 15"),
        ("write_sdf missing/a.sdf", "No such file"),
        ("write_timing_model -scalar a.lib", "is not supported"),
    ],
)
def test_a_wrong_call_is_an_error_that_names_the_cause(tmp_path, command, words):
    assert words in timed(tmp_path, command, status=1)
    assert not list(tmp_path.glob("a.*"))
