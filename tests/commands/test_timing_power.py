"""`atlas timing power`, and power against what LibreLane's script got from OpenSTA 3.1."""

import json
from dataclasses import replace

import pytest

from tests.support.command import atlas, atlas_json
from tests.support.exports import MAC, Block
from tests.support.shell import run

pytestmark = pytest.mark.usefixtures("tcl")


def watts(folder, script):
    run(folder, script + "report_power -format json -digits 9 > power.json")
    return json.loads((folder / "power.json").read_text())["Total"]


@pytest.mark.parametrize(
    "name",  # the largest case, ariane_asap7, is left to `make bench-exports`
    [
        "gcd_nangate45",
        "gcd_sky130hd",
        "clocking_sky130hd",
        "wb_dma_tau15",
        "ibex_sky130hd",
        "mockarray_asap7",
    ],
)
def test_each_part_is_within_two_percent_of_opensta(name, shared, tmp_path):
    case = shared / "timing" / name
    block = Block.of_case(case)
    # The script reads each SPEF with -corner, where OpenSTA 3.1 keeps only the last that it is given.
    ours = watts(tmp_path, replace(block, spef=block.spef[-1:]).as_librelane_loads_it())
    metrics = json.loads((case / "librelane" / "metrics.json").read_text())
    theirs = {key.split("__")[1]: float(value) for key, value in metrics.items() if key.startswith("power__")}
    assert ours == pytest.approx(theirs, rel=0.02, abs=0)


def test_the_command_gives_what_python_gives(tmp_path):
    document = atlas_json("timing", "power", *MAC.options(), "--highest", 2, "--instance", "acc3")
    with MAC.load() as design:
        power = design.power()
    assert document["total"] == dict(
        zip(["internal_w", "switching_w", "leakage_w", "total_w"], power.total, strict=True)
    )
    assert document["groups"]["clock"]["total_w"] == power.groups["clock"].total > 0
    assert [each["name"] for each in document["highest"]] == [*power.highest(2)]
    assert [(each["name"], each["total_w"]) for each in document["instances"]] == [
        ("acc3", power.instance("acc3").total)
    ]


def test_an_unknown_instance_is_a_usage_error():
    assert (
        "no instance 'nowhere'"
        in atlas("timing", "power", *MAC.options(), "--instance", "nowhere", status=2).stderr
    )
