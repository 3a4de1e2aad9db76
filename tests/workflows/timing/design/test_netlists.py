import gzip
import os
import tomllib

import pytest

from atlas_cli.core.errors import AtlasError
from atlas_cli.formats import verilog
from atlas_cli.workflows.timing.design.netlists import link_design
from tests.support.netlists import CASES, case_design
from tests.support.reader_samples import LIBERTY, VERILOG


@pytest.mark.parametrize("case", CASES)
def test_a_real_design_has_the_cells_and_pins_that_opensta_counts(shared, case):
    counts = tomllib.loads((shared / "timing" / case / "case.toml").read_text())["counts"]
    design = case_design(shared, case)
    power_ports = sum(design.port_names.find(name) >= 0 for name in ("VPWR", "VGND"))
    assert (design.instance_count, design.pin_count - power_ports) == (counts["cells"], counts["pins"])


@pytest.fixture
def files(tmp_path):
    """The sample netlist in two files, one zipped, in a folder whose name is not UTF-8."""
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    folder.mkdir()
    first, second = VERILOG.split("endmodule", 1)
    (folder / "cells.lib").write_text(LIBERTY)
    (folder / "half.v").write_text(first + "endmodule")
    (folder / "top.v.gz").write_bytes(gzip.compress(second.encode()))
    return [folder / "cells.lib"], [folder / "top.v.gz", folder / "half.v"]


def test_modules_may_come_in_any_file_and_order(files):
    design, _ = link_design(*files)
    assert design.place_of(design.instance_names.find("left/g")).endswith("half.v:5")


def test_a_missing_library_is_named(files, tmp_path):
    with pytest.raises(AtlasError, match=r"absent\.lib: No such file"):
        link_design([*files[0], tmp_path / "absent.lib"], files[1])


def test_a_file_is_measured_as_it_unzips(files, monkeypatch):
    monkeypatch.setattr(verilog, "LARGEST_FILE", 100_000)
    files[1][0].write_bytes(gzip.compress(b" " * 10_000_000))
    with pytest.raises(AtlasError, match="larger than the limit"):
        link_design(*files)


def test_a_compressed_bomb_is_refused_long_before_it_is_unzipped(files):
    files[1][0].write_bytes(gzip.compress(b" " * (1 << 22)) * 2000)
    with pytest.raises(AtlasError, match="more than the limit of 200 times its size"):
        link_design(*files)
