"""Running Atlas and OpenSTA on one design, each as a whole process."""

import gzip
import json
import os
import re
import shutil
import statistics
import sys
import tomllib
from dataclasses import dataclass
from functools import cache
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
    spef: tuple[str, ...] = ()

    @property
    def sources(self):
        """The options that name its files."""
        files = [
            word
            for flag in ("liberty", "verilog", "spef")
            for f in getattr(self, flag)
            for word in (f"--{flag}", f)
        ]
        return [*files, "--sdc", "constraints.sdc", "--top", self.top]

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

    seconds: dict[str, float]  # `start` is what its process took beside the script's phases
    peak_bytes: int

    @property
    def end_to_end(self):
        return Cost(sum(self.seconds[phase] for phase in ("start", "read", "first_update")), self.peak_bytes)


def benchmark_design(copies, folder, *, routed=False):
    maker = [sys.executable, SHARED / "tools/benchmark_design.py", copies, folder]
    succeeded(measure(maker + ["--routed"] * routed))
    if routed:  # its second update would take minutes, and nothing is compared with it
        script = folder / "opensta.tcl"
        script.write_text(re.sub(r"(?m)^phase full_update.*", "", script.read_text()))
    return Design(folder, "top", ("cells.lib",), ("netlist.v",), ("parasitics.spef",) * routed)


def real_design(name, folder):
    """Both read the case's expanded constraints, if any, as OpenSTA 2 lacks options of the originals."""
    source = SHARED / "timing" / name
    case = tomllib.loads((source / "case.toml").read_text())
    folder.mkdir(exist_ok=True)

    def unpacked(path, name=None):
        name = name or Path(path).stem
        (folder / name).write_bytes(gzip.decompress((source / path).read_bytes()))
        return name

    files = case["liberty"], case["verilog"], [case["spef"]] if "spef" in case else []
    design = Design(folder, case["top"], *(tuple(map(unpacked, each)) for each in files))
    if (source / "expanded.sdc.gz").exists():
        unpacked("expanded.sdc.gz", "constraints.sdc")
    else:
        shutil.copyfile(source / case["sdc"], folder / "constraints.sdc")
    for path in map(folder.joinpath, design.verilog):
        path.write_text(re.sub(r"assign \{(.*?)\} = (.*);", _through_a_wire, path.read_text()))
    reads = [
        *(f"read_liberty {file}" for file in design.liberty),
        *(f"read_verilog {file}" for file in design.verilog),
        f"link_design {design.top}",
        "read_sdc constraints.sdc",
        *(f"read_spef {file}" for file in design.spef),
    ]
    phases = {"read": "; ".join(reads), "first_update": "report_wns; report_tns"}
    phases["full_update"] = "set_delay_calculator dmp_ceff_elmore; report_wns"  # drops every delay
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


def version_of(sta):
    return succeeded(measure([sta, "-version"])).stdout.split()[0]


def opensta(design, sta="sta", rounds=1, before_each=lambda: None):
    def median(threads):
        runs = []
        for _ in range(rounds):
            before_each()
            runs.append(_opensta_once(design, sta, threads))
        return _combined(runs, statistics.median)

    runs = [median(1)]
    if CORES > 1:
        try:
            runs.append(median(CORES))
        except FailedError as failure:  # with several threads it sometimes crashes
            print(f"  (OpenSTA failed on {CORES} threads, so its next figures are for one: {failure})")
    return _combined(runs, min)


def in_turns_from_sources(design, sta, rounds):
    """Atlas's cost and OpenSTA's. Their runs take turns, so that a machine's slow spell falls on both."""
    ours = []
    peer = opensta(design, sta, rounds, lambda: ours.append(_atlas(design, "run", *design.sources)))
    return _median_cost(ours), peer


def _combined(runs, choose):
    seconds = {phase: choose(run.seconds[phase] for run in runs) for phase in runs[0].seconds}
    return Peer(seconds, choose(run.peak_bytes for run in runs))


def _opensta_once(design, sta, threads):
    command = [sta, "-no_init", "-no_splash", "-threads", threads, "-exit", "opensta.tcl"]
    run = measure(command, cwd=design.folder, address_space=_PEER_MEMORY, cpu_seconds=_PEER_CPU_SECONDS)
    output = succeeded(run).stdout + run.stderr
    # It carries on after an error and exits with 0, having timed something else.
    if error := re.search(r"(?m)^Error.*", output):
        raise FailedError(error[0])
    phases = re.findall(r"(?m)^(read|first_update|full_update) ([\d.e-]+)$", output)
    seconds = {phase: float(seconds) for phase, seconds in phases}
    return Peer(
        seconds | {"start": min(run.seconds - sum(seconds.values()), _idle_seconds(sta))}, run.peak_bytes
    )


@cache
def _idle_seconds(sta):
    """To start and end with nothing to do. The time that it takes to free a design is not held against it."""
    return min(measure([sta, "-no_init", "-no_splash", "-exit", os.devnull]).seconds for _ in range(3))


def atlas_import(design, rounds):
    return _median_cost(
        [_atlas(design, "import", *design.sources, "-o", design.problem) for _ in range(rounds)]
    )


def atlas_from_sources(design, rounds):
    return _median_cost([_atlas(design, "run", *design.sources) for _ in range(rounds)])


def atlas_sweep(design, corners, samples):
    """From a corners file in which every corner is the same."""
    keys = {"liberty": design.liberty, "verilog": design.verilog, "sdc": ["constraints.sdc"]}
    lines = [f"{key} = {json.dumps(files)}" for key, files in keys.items()]
    (design.folder / "corners.toml").write_text(
        "\n".join(lines + [f"[corners.c{n}]" for n in range(corners)])
    )
    return _median_cost([_atlas(design, "sweep", "--corners", "corners.toml", "--samples", samples)])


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
