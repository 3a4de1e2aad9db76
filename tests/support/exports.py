"""Comparing SDF files and timing models by the slacks that a timer finds with them."""

import gzip
import re
import shutil
import subprocess
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path

from atlas_cli import api
from tests.conftest import lacking
from tests.support.imported import EXAMPLES

ROUTED = Path(__file__).resolve().parents[1] / "commands" / "routed"
_PEER_MEMORY = 8 << 30  # Debian's OpenSTA can take all memory
_PRINT_SLACKS = """
foreach {check delay} {setup max hold min} {
  foreach end [find_timing_paths -path_delay $delay -group_count 1000000] {
    puts "SLACK $check [expr {[$end slack] * 1e9}] [get_full_name [[$end vertex] pin]]"
  }
}
"""


@dataclass(frozen=True)
class Block:
    """A design's files. Each of `spef` is a file with the instance that it describes, if any."""

    top: str
    liberty: list[Path]
    verilog: list[Path]
    sdc: list[Path]
    spef: list[tuple[str, Path]]

    @classmethod
    def of_case(cls, folder):
        case = tomllib.loads((folder / "case.toml").read_text())
        spef = [("", folder / case["spef"])] if "spef" in case else []
        spef += [(name, folder / case["block_spef"]) for name in case.get("block_instances", [])]
        files = (
            [folder / name for name in names] for names in (case["liberty"], case["verilog"], [case["sdc"]])
        )
        return cls(case["top"], *files, spef)

    @property
    def _spef_words(self):
        return [f"{name}={file}" if name else file for name, file in self.spef]

    def load(self):
        files = self.liberty, self.verilog, self.sdc
        return api.load_design(*files, top=self.top, spef=self._spef_words, threads=1)

    def options(self):
        """Those of the command line."""
        files = {"liberty": self.liberty, "verilog": self.verilog, "sdc": self.sdc, "spef": self._spef_words}
        return [f"--top={self.top}", *(f"--{kind}={file}" for kind, some in files.items() for file in some)]

    def unzipped(self, folder):
        """With plain copies of the libraries, netlists and constraints, for programs that read no gzip."""

        def copy(path):
            (plain := folder / path.name.removesuffix(".gz")).write_text(text_of(path))
            return plain

        return Block(
            self.top, *([*map(copy, each)] for each in (self.liberty, self.verilog, self.sdc)), self.spef
        )

    def script(self, *, wires=True):
        """Tcl that loads it."""
        lines = [f"read_liberty {{{file}}}" for file in self.liberty]
        lines += [*(f"read_verilog {{{file}}}" for file in self.verilog), f"link_design {self.top}"]
        lines += [f"read_sdc {{{file}}}" for file in self.sdc]
        lines += [f"read_spef {name and '-path'} {name} {{{file}}}" for name, file in self.spef if wires]
        return "\n".join(lines) + "\n"

    def as_librelane_loads_it(self):
        """Its script propagates a routed design's clocks, unless the constraints have chosen."""
        script = self.script()
        if self.spef and "set_propagated_clock" not in text_of(self.sdc[0]):
            script += "set_propagated_clock [all_clocks]\n"
        return script


MAC = Block(
    "mac", [EXAMPLES / "cells.lib"], [ROUTED / "mac.v"], [ROUTED / "mac.sdc"], [("", ROUTED / "mac.spef.gz")]
)


def mac_without_derates(folder, more=""):
    (folder / "mac.sdc").write_text(re.sub("set_timing_derate.*", "", MAC.sdc[0].read_text()) + more)
    return replace(MAC, sdc=[folder / "mac.sdc"])


def installed(program, package):
    path = shutil.which(program, path="/usr/bin")  # not a link named `sta` that leads to Atlas
    if not path:
        lacking(f"Debian's {package} is not installed")
    return path


def text_of(path):
    return (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode()


def our_slacks(design):
    checks = {"setup": design.slacks(), "hold": design.slacks(hold=True)}
    return {(check, pin): slack for check, slacks in checks.items() for pin, slack in slacks.items()}


def run_peer(sta, folder, script):
    (folder / "peer.tcl").write_text(script + "\nexit\n")
    done = subprocess.run(
        ["prlimit", f"--as={_PEER_MEMORY}", sta, "-no_init", "-no_splash", "peer.tcl"],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=1800,
    )
    assert done.returncode == 0 and not re.search("(?m)^Error", done.stdout), done.stdout[-2000:]
    return done.stdout


def peer_slacks(sta, folder, script):
    """OpenSTA's slacks after the script, as `our_slacks` gives them."""
    slacks = {}
    for check, slack, pin in re.findall(
        r"(?m)^SLACK (\w+) (\S+) (.+)", run_peer(sta, folder, script + _PRINT_SLACKS)
    ):
        key = check, pin.replace("\\", "")
        slacks[key] = min(float(slack), slacks.get(key, float("inf")))
    return slacks


def top_around(folder, model):
    """A top whose ports are those of the model's cell, with propagated clocks, port delays and loads."""
    text = text_of(model)
    cell = re.search(r'cell \("(.+?)"\)', text)[1]
    pins = re.findall(r'pin ?\("(.+?)"\) \{\s*direction : (input|output|inout);\s*(clock)?', text)
    ports = {name: re.sub(r"\W", "_", name) for name, _, _ in pins}
    buses = {}
    for name in sorted(ports, key=lambda name: -int("".join(re.findall(r"\[(\d+)\]$", name)) or 0)):
        buses.setdefault(re.sub(r"\[\d+\]$", "", name), []).append(ports[name])
    connections = ", ".join(f".\\{bus} ({{{', '.join(bits)}}})" for bus, bits in buses.items())
    netlist = [f"module top ({', '.join(ports.values())});"]
    netlist += [*(f"{way} {ports[name]};" for name, way, _ in pins), f"{cell} block ({connections});"]
    (folder / "top.v").write_text("\n".join([*netlist, "endmodule\n"]))

    clocks = sorted(ports[name] for name, _, is_clock in pins if is_clock)
    inputs = " ".join(ports[name] for name, way, is_clock in pins if way == "input" and not is_clock)
    load = 2 if "1ps" in text[:1000] else 0.01
    lines = [f"create_clock -name {clock} -period 10 {clock}" for clock in clocks]
    lines += ["set_propagated_clock [all_clocks]", "create_clock -name outside -period 10"]
    lines += [
        f"set_input_delay 1 -clock outside {{{inputs}}}",
        "set_output_delay 2 -clock outside [all_outputs]",
    ]
    (folder / "top.sdc").write_text("\n".join([*lines, f"set_load {load} [all_outputs]\n"]))
    return Block("top", [model], [folder / "top.v"], [folder / "top.sdc"], [])
