"""Running Atlas and OpenSTA on one design, each as a whole process."""

import gzip
import json
import os
import re
import statistics
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

from tests.benchmarks.processes import measure
from tests.support.command import COMMAND

SHARED = Path(__file__).resolve().parents[3] / "shared"
CORES = len(os.sched_getaffinity(0))
_PEER_MEMORY = 12_000_000 * 1024  # Debian's OpenSTA can take all memory
_PEER_CPU_SECONDS = 1800


class FailedError(Exception):
    """A contender did not finish the job."""


@dataclass(frozen=True)
class Design:
    """Uncompressed files in one folder, with OpenSTA's script `opensta.tcl` among them."""

    folder: Path
    top: str
    liberty: tuple[str, ...]
    verilog: tuple[str, ...]

    @property
    def problem(self):
        return self.folder / "problem.npz"


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int

    def then(self, other):
        return Cost(self.seconds + other.seconds, max(self.peak_bytes, other.peak_bytes))


@dataclass(frozen=True)
class Peer:
    """OpenSTA's seconds for each phase and its peak memory, each at its better thread count."""

    seconds: dict[str, float]
    peak_bytes: int

    @property
    def end_to_end(self):
        return Cost(self.seconds["read"] + self.seconds["first_update"], self.peak_bytes)


def benchmark_design(copies, folder):
    succeeded(measure([sys.executable, SHARED / "tools/benchmark_design.py", copies, folder]))
    return Design(folder, "top", ("cells.lib",), ("netlist.v",))


def real_design(name, folder):
    """Both read the case's expanded constraints, since Debian's OpenSTA lacks options of the originals."""
    source = SHARED / "timing" / name
    case = tomllib.loads((source / "case.toml").read_text())
    folder.mkdir(exist_ok=True)

    def unpacked(path, name=None):
        name = name or Path(path).stem
        (folder / name).write_bytes(gzip.decompress((source / path).read_bytes()))
        return name

    design = Design(folder, case["top"], *(tuple(map(unpacked, case[key])) for key in ("liberty", "verilog")))
    unpacked("expanded.sdc.gz", "constraints.sdc")
    for path in map(folder.joinpath, design.verilog):
        path.write_text(re.sub(r"assign \{(.*?)\} = (.*);", _through_a_wire, path.read_text()))
    reads = [
        *(f"read_liberty {file}" for file in design.liberty),
        *(f"read_verilog {file}" for file in design.verilog),
        f"link_design {design.top}",
        "read_sdc constraints.sdc",
    ]
    phases = {"read": "; ".join(reads), "first_update": "report_wns; report_tns"}
    phases["full_update"] = "set_delay_calculator dmp_ceff_two_pole; report_wns"  # drops every delay
    lines = (
        f'puts "{name} [expr {{[lindex [time {{{body}}}] 0] / 1e6}}]"\n' for name, body in phases.items()
    )
    (folder / "opensta.tcl").write_text("".join(lines))
    return design


def _through_a_wire(assignment):
    """Debian's OpenSTA rejects `assign {a[1:0], b[0]} = x`, so both get an equal netlist without it."""
    wire, width, lines = f"joined_{assignment.start()}", 0, []
    for part in reversed(assignment[1].split(",")):
        high, low = re.search(r"\[(\d+):?(\d*)\]", part).groups()
        bits = int(high) - int(low or high) + 1
        lines.append(f"assign {part} = {wire}[{width + bits - 1}:{width}];")
        width += bits
    return " ".join([f"wire [{width - 1}:0] {wire};", f"assign {wire} = {assignment[2]};", *lines])


def succeeded(measured):
    if measured.status != 0:
        last_words = (measured.stderr.strip() or measured.stdout.strip()).splitlines()[-2:]
        raise FailedError(f"exit {measured.status}: {' '.join(last_words)}")
    return measured


def opensta(design):
    runs = [_opensta_once(design, 1)]
    if CORES > 1:
        try:
            runs.append(_opensta_once(design, CORES))
        except FailedError as failure:  # with several threads it sometimes crashes
            print(f"  (OpenSTA failed on {CORES} threads, so its next figures are for one: {failure})")
    seconds = {phase: min(run.seconds[phase] for run in runs) for phase in runs[0].seconds}
    return Peer(seconds, min(run.peak_bytes for run in runs))


def _opensta_once(design, threads):
    command = ["sta", "-no_init", "-no_splash", "-threads", threads, "-exit", "opensta.tcl"]
    run = measure(command, cwd=design.folder, address_space=_PEER_MEMORY, cpu_seconds=_PEER_CPU_SECONDS)
    output = succeeded(run).stdout + run.stderr
    # It carries on after an error and exits with 0, having timed something else.
    if error := re.search(r"(?m)^Error.*", output):
        raise FailedError(error[0])
    phases = re.findall(r"(?m)^(read|first_update|full_update) ([\d.e-]+)$", output)
    return Peer({phase: float(seconds) for phase, seconds in phases}, run.peak_bytes)


def atlas_import(design, rounds):
    files = [
        word for flag in ("liberty", "verilog") for f in getattr(design, flag) for word in (f"--{flag}", f)
    ]
    arguments = ["import", *files, "--sdc", "constraints.sdc", "--top", design.top, "-o", design.problem]
    return _median_cost([_atlas(design, *arguments) for _ in range(rounds)])


def atlas_run(design, rounds):
    return _median_cost([_atlas(design, "run", design.problem) for _ in range(rounds)])


def atlas_propagate(design, *options):
    """The median seconds of a full propagation on the open session."""
    run = _atlas(design, "run", design.problem, "--repeat", 9, "--json", *options)
    return json.loads(run.stdout)["seconds"]["propagate"]


def _atlas(design, *arguments):
    return succeeded(measure([*COMMAND, "timing", *arguments], cwd=design.folder))


def _median_cost(runs):
    return Cost(statistics.median(run.seconds for run in runs), max(run.peak_bytes for run in runs))
