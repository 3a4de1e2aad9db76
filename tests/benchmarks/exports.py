"""Power, SDF and timing models against OpenSTA 3.1: how far the results differ, and what they cost."""

import argparse
import math
import re
import tempfile
from pathlib import Path

from tests.conftest import SHARED
from tests.support.exports import MAC, Block, our_slacks, peer_slacks, run_peer, top_around
from tests.support.shell import STA

CASES = "gcd_nangate45 gcd_sky130hd clocking_sky130hd wb_dma_tau15 ibex_sky130hd mockarray_asap7 ariane_asap7"
# The design is timed first, so each figure is the cost of the export alone.
_EXPORTS = """
worst_slack
proc timed {name script} {
  set began [clock microseconds]
  uplevel $script
  puts "SECONDS $name [expr {([clock microseconds] - $began) / 1e6}]"
}
timed power {report_power -digits 6}
timed sdf {write_sdf -digits 6 WHO.sdf}
timed model {write_timing_model WHO_after_timing.lib}
"""


def difference(ours, theirs):
    """How many slacks agree to 3 ps, and which do not."""
    errors = [1e3 * abs(ours[key] - theirs[key]) for key in ours.keys() & theirs.keys()]
    close = [error for error in errors if error <= 3]
    others = sorted(
        key for key in ours | theirs if not abs(ours.get(key, math.nan) - theirs.get(key, math.nan)) <= 3e-3
    )
    named = ", ".join(" ".join(key) for key in others[:4])
    return f"{len(close):,} slacks within {max(close, default=0):.3f} ps; {len(others)} differ" + (
        named and f": {named}"
    )


def compare(block, sta, folder):
    logs = [
        run_peer(program, folder, block.script() + _EXPORTS.replace("WHO", who))
        for who, program in (("ours", STA), ("theirs", sta))
    ]
    seconds = [dict(re.findall(r"SECONDS (\w+) (\S+)", log)) for log in logs]
    for name in seconds[0]:
        ours, theirs = (float(each[name]) for each in seconds)
        print(f"  {name + ' time':<26}{ours:.2f} s against {theirs:.2f} s, {theirs / ours:.1f} times as fast")

    watts = [map(float, re.search(r"(?m)^Total(( +\S+){4})", log)[1].split()) for log in logs]
    errors = (ours / theirs - 1 if theirs else ours for ours, theirs in zip(*watts, strict=True))
    print(f"  {'power':<26}internal {{:+.3%}}, switching {{:+.3%}}, leakage {{:+.3%}}".format(*errors))

    with block.load() as design:
        slacks = our_slacks(design)
    annotated = peer_slacks(sta, folder, block.script(wires=False) + "read_sdf ours.sdf\n")
    print(f"  {'OpenSTA with our SDF':<26}{difference(slacks, annotated)}")

    # After a report, OpenSTA's model of a routed block holds the loads of its ports, so this one comes first.
    for who, program in ("ours", STA), ("theirs", sta):
        run_peer(program, folder, f"{block.script()}write_timing_model {who}.lib")
    wanted = peer_slacks(sta, folder, top_around(folder, folder / "theirs.lib").script())
    top = top_around(folder, folder / "ours.lib")
    print(f"  {'OpenSTA with our model':<26}{difference(peer_slacks(sta, folder, top.script()), wanted)}")
    with top.load() as design:
        print(f"  {'Atlas with our model':<26}{difference(our_slacks(design), wanted)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sta", default="sta", help="OpenSTA 3.1")
    parser.add_argument("--keep", type=Path, help="a folder for both programs' files")
    parser.add_argument("cases", nargs="*", default=CASES.split(), help="of the timing corpus, or mac")
    options = parser.parse_args()
    for case in options.cases:
        print(case, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            folder = (options.keep or Path(scratch)).absolute() / case
            folder.mkdir(parents=True, exist_ok=True)
            compare(MAC if case == "mac" else Block.of_case(SHARED / "timing" / case), options.sta, folder)


if __name__ == "__main__":
    main()
