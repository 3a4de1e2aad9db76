"""Linked designs for tests, from text or from the reference cases."""

import tomllib
from functools import cache

from atlas_cli.formats.liberty.groups import scan
from atlas_cli.formats.liberty.libraries import libraries_in
from atlas_cli.formats.verilog import VerilogReader
from atlas_cli.workflows.timing.design.netlists import link_design

CASES = [
    "aes_asap7",
    "clocking_sky130hd",
    "ethmac_sg13g2",
    "gcd_nangate45",
    "gcd_nangate45_fast",
    "gcd_nangate45_slow",
    "gcd_sky130hd",
    "housekeeping_sky130hd",
    "ibex_sky130hd",
    "jpeg_gf180",
    "mockarray_asap7",
    "pll_sky130hd",
    "riscv_latch_sg13g2",
    "tinyrocket_nangate45",
    "wb_dma_tau15",
]


def read_liberty(text, file):
    return libraries_in(scan(text, file))


def link(liberty_text, verilog_text, top=None):
    """The design and its warnings."""
    reader = VerilogReader()
    reader.read(verilog_text.encode(), "netlist.v")
    return reader.link(read_liberty(liberty_text.encode(), "cells.lib"), top)


def design_from(liberty_text, verilog_text, top=None):
    return link(liberty_text, verilog_text, top)[0]


@cache
def case_design(shared, name):
    folder = shared / "timing" / name
    case = tomllib.loads((folder / "case.toml").read_text())
    liberty, verilog = ([folder / file for file in case[key]] for key in ("liberty", "verilog"))
    return link_design(liberty, verilog, case["top"])[0]
