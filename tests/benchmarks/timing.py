"""Atlas beside OpenSTA. Every ratio is between two figures of the same run."""

import argparse
import json
import shutil
import statistics
import sys
import tempfile
from functools import cached_property
from pathlib import Path

from atlas_cli.render.words import duration
from tests.benchmarks import contenders
from tests.benchmarks.contenders import (
    CORES,
    FailedError,
    atlas_from_sources,
    atlas_import,
    atlas_propagate,
    atlas_run,
    version_of,
)
from tests.benchmarks.processes import measure

CELLS_PER_COPY = 4195
# The targets of the real designs are against OpenSTA 3.1, and those of the large one against Debian's 2.0.17.
REAL_DESIGNS = {
    "gcd_sky130hd": 1,
    "ibex_sky130hd": 1.8,
    "aes_asap7": 4.5,
    "jpeg_gf180": 4.5,
    "ethmac_sg13g2": 4.5,
    "ariane_asap7": 10,
}


def megabytes(count):
    return f"{count / 1e6:,.0f} MB"


def section(title, left, right):
    print(f"\n{title:<38}{left:>10}{right:>10}{'ratio':>8}  target")


def row(label, left, right, shown, *, least=None, most=None):
    """Two figures and right / left, judged against a target if there is one."""
    ratio = right / left
    target = ""
    if least or most:
        met = ratio >= least if least else ratio <= most
        target = f"  {'≥' if least else '≤'} {least or most:<4} {'met' if met else 'MISSED'}"
    digits = 0 if ratio >= 100 else 1 if ratio >= 10 else 2
    print(f"  {label:<36}{shown(left):>10}{shown(right):>10}{ratio:>7.{digits}f}x{target}", flush=True)


class Benchmark:
    """Each public method is a part. The large design is imported and run once for all of them."""

    def __init__(self, options, folder):
        self.copies, self.rounds, self.folder = options.copies, options.rounds, folder
        self.sta, self.large_sta = options.sta, options.large_sta or options.sta

    def _measured(self, design):
        return design, atlas_import(design, self.rounds), atlas_run(design, self.rounds)

    @cached_property
    def _large(self):
        return self._measured(contenders.benchmark_design(self.copies, self.folder / "large"))

    @cached_property
    def _propagation(self):
        return statistics.median(atlas_propagate(self._large[0]) for _ in range(self.rounds))

    @cached_property
    def _peer(self):
        return contenders.opensta(self._large[0], self.large_sta)

    def peer(self):
        design, imported, ran = self._large
        propagation, peer = self._propagation, self._peer
        ours, theirs = atlas_from_sources(design, self.rounds), peer.end_to_end
        section(f"Beside OpenSTA {version_of(self.large_sta)}", "Atlas", "OpenSTA")
        row("propagation, full update", propagation, peer.seconds["full_update"], duration, least=400)
        row("run process, first update", ran.seconds, peer.seconds["first_update"], duration, least=50)
        row("import, read", imported.seconds, peer.seconds["read"], duration)
        row("sources to slacks", ours.seconds, theirs.seconds, duration, least=25)
        row("  peak memory", ours.peak_bytes, theirs.peak_bytes, megabytes, least=1)
        section("Peak memory", "Atlas", "limit")
        row("run process", ran.peak_bytes, 1e9, megabytes, least=1)

    def routed(self):
        design = contenders.benchmark_design(self.copies, self.folder / "routed", routed=True)
        ours, theirs = (
            atlas_from_sources(design, self.rounds),
            contenders.opensta(design, self.large_sta).end_to_end,
        )
        section(f"With SPEF, beside OpenSTA {version_of(self.large_sta)}", "Atlas", "OpenSTA")
        row("sources to slacks", ours.seconds, theirs.seconds, duration, least=12)
        row("  peak memory", ours.peak_bytes, theirs.peak_bytes, megabytes)
        row("  peak memory, and its limit", ours.peak_bytes, 2e9, megabytes, least=1)

    def debugging(self):
        def figures(*options):
            probe = measure([sys.executable, "-m", "tests.benchmarks.debugging", *options])
            return json.loads(contenders.succeeded(probe).stdout)

        large, flies = figures("--problem", self._large[0].problem), figures()
        section("Slacks at every pin", "forward", "")
        row("forward plus backward", large["forward"], large["forward"] + large["backward"], duration, most=3)
        row("reading them out by pin", large["forward"], large["by_pin"], duration)
        row("all of it, the first time", large["forward"], large["pin_slacks"], duration)
        section(f"Paths, beside OpenSTA {version_of(self.large_sta)}", "Atlas", "OpenSTA")
        row(
            "100,000 as arrays, full update",
            large["paths"],
            self._peer.seconds["full_update"],
            duration,
            least=10,
        )
        section("CRPR on a butterfly, in registers", "4,096", "16,384")
        row("a run", flies["run 4096"], flies["run 16384"], duration, most=8)
        row("  with --pin-slacks", flies["pin_slacks 4096"], flies["pin_slacks 16384"], duration)

    def corners(self):
        design = contenders.benchmark_design(max(self.copies // 10, 1), self.folder / "small")
        section("Peak memory of a sweep, in corners", "1", "100")
        for label, samples in ("without samples", 0), ("with 64 samples", 64):
            one, many = (contenders.atlas_sweep(design, count, samples) for count in (1, 100))
            row(label, one.peak_bytes, many.peak_bytes, megabytes, most=2)

    def threads(self):
        design = self._large[0]
        pairs = [
            [atlas_propagate(design, "--threads", n) for n in (2, 1)] for _ in range(2 * self.rounds + 1)
        ]
        section("Threads, medians of interleaved runs", "two", "one")
        row("propagation", *map(statistics.median, zip(*pairs, strict=True)), duration, least=1.4)

    def scaling(self):
        copies = max(self.copies // 10, 1)
        small = self._measured(contenders.benchmark_design(copies, self.folder / "small"))
        section("Scaling, in cells", f"{copies * CELLS_PER_COPY:,}", f"{self.copies * CELLS_PER_COPY:,}")
        most = round(1.2 * self.copies / copies)
        for name, few, many in zip(("import", "run"), small[1:], self._large[1:], strict=True):
            row(name, few.seconds, many.seconds, duration, most=most)
            row("  peak memory", few.peak_bytes, many.peak_bytes, megabytes, most=most)

    def bandwidth(self):
        design, result = self._large[0], self.folder / "result.npz"
        atlas_propagate(design, "--out", result)
        probe = measure([sys.executable, "-m", "tests.benchmarks.bandwidth", design.problem, result])
        figures = json.loads(contenders.succeeded(probe).stdout)
        moved, rate = figures["propagation_bytes"], figures["bytes_per_second"]
        section("Memory bandwidth", "floor", "Atlas")
        row(
            f"{megabytes(moved)} at {rate / 1e9:.1f} GB/s, propagation",
            moved / rate,
            self._propagation,
            duration,
        )

    def real(self):
        section(f"Sources to slacks, OpenSTA {version_of(self.sta)}", "Atlas", "OpenSTA")
        for name, target in REAL_DESIGNS.items():
            design = contenders.real_design(name, self.folder / name)
            rounds = 2 if name == "ariane_asap7" else 2 * self.rounds - 1
            try:
                ours, peer = contenders.in_turns_from_sources(design, self.sta, rounds)
            except FailedError as failure:
                print(f"  {name:<36}    failed: {failure}")
                continue
            row(name, ours.seconds, peer.end_to_end.seconds, duration, least=target)
            row("  peak memory", ours.peak_bytes, peer.peak_bytes, megabytes)
            atlas_import(design, 1)
            row("  propagation, full update", atlas_propagate(design), peer.seconds["full_update"], duration)


PARTS = [name for name in vars(Benchmark) if not name.startswith("_")]


def program(name):
    return Path(shutil.which(name) or name).absolute()


def main():
    parser = argparse.ArgumentParser(prog="make bench BENCH=", description=__doc__)
    parser.add_argument("--copies", type=int, default=240, help="of a 4,195-cell block (default: 240)")
    parser.add_argument("--rounds", type=int, default=3, help="runs of Atlas per median (default: 3)")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    parser.add_argument(
        "--sta", type=program, default="sta", help="the OpenSTA to compare with (default: sta)"
    )
    parser.add_argument("--large-sta", type=program, help="another one, for the parts on the large design")
    options = parser.parse_args()
    if not contenders.SHARED.is_dir():
        sys.exit(f"the benchmark designs are not in {contenders.SHARED}")
    if {"peer", "routed", "debugging", "real"} & set(options.parts) and not options.sta.exists():
        sys.exit("OpenSTA is missing: give --sta PATH, or leave the parts that compare with it out")
    print(f"{options.copies * CELLS_PER_COPY:,} cells, {CORES} cores; OpenSTA at its better thread count")
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(options, Path(folder))
        for part in options.parts:
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
