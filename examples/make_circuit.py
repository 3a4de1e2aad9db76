"""Write a gate-level circuit of any size for cells.lib, and its constraints.

The circuit is a pipeline of 16-bit accumulators: each stage adds the register of the stage before it to
its own. The stages cut their carry chains to different lengths, so that their slacks differ.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

WIDTH = 16
CHAINS = (4, 8, 16, 6, 12)  # the carry chains of successive stages, in bits
PORTS = f"input clk, input en, input [{WIDTH - 1}:0] a, output valid, output [{WIDTH - 1}:0] y"

CONSTRAINTS = """\
create_clock -name clk -period {period} [get_ports clk]
set_input_delay 0.1 -clock clk [get_ports {{en a[*]}}]
set_input_transition 0.03 [get_ports {{en a[*]}}]
set_output_delay 0.1 -clock clk [all_outputs]
set_load 0.004 [all_outputs]
"""


def stage_cells(chain: int) -> Iterator[str]:
    yield "DFF_X1 valid_reg (.CK(clk), .D(en), .Q(valid));"
    yield "BUF_X4 en_buf (.A(en), .Y(load));"
    for i in range(WIDTH):
        first, last = i % chain == 0, (i + 1) % chain == 0 or i + 1 == WIDTH
        yield f"XOR2_X1 half{i} (.A(a[{i}]), .B(q[{i}]), .Y({'s' if first else 'p'}[{i}]));"
        if not first:
            yield f"XOR2_X1 sum{i} (.A(p[{i}]), .B(c[{i}]), .Y(s[{i}]));"
        if not last:
            yield f"NAND2_X1 gen{i} (.A(a[{i}]), .B(q[{i}]), .Y(g[{i}]));"
            if first:
                yield f"INV_X1 carry{i} (.A(g[{i}]), .Y(c[{i + 1}]));"
            else:
                yield f"NAND2_X1 pass{i} (.A(c[{i}]), .B(p[{i}]), .Y(t[{i}]));"
                yield f"NAND2_X1 carry{i} (.A(t[{i}]), .B(g[{i}]), .Y(c[{i + 1}]));"
        yield f"MUX2_X1 keep{i} (.A(q[{i}]), .B(s[{i}]), .S(load), .Y(d[{i}]));"
        yield f"DFF_X1 acc{i} (.CK(clk), .D(d[{i}]), .Q(q[{i}]));"
        yield f"BUF_X1 out{i} (.A(q[{i}]), .Y(y[{i}]));"


def stage_module(chain: int) -> Iterator[str]:
    yield f"module stage_by_{chain} ({PORTS});"
    yield "  wire load;"
    yield f"  wire [{WIDTH - 1}:0] c, d, g, p, q, s, t;"
    yield from (f"  {cell}" for cell in stage_cells(chain))
    yield "endmodule\n"


def top_module(chains: list[int]) -> Iterator[str]:
    links = [("en", "a"), *((f"v{n}", f"y{n}") for n in range(len(chains) - 1)), ("valid", "y")]
    yield f"module top ({PORTS});"
    for valid, data in links[1:-1]:
        yield f"  wire {valid}; wire [{WIDTH - 1}:0] {data};"
    for n, chain in enumerate(chains):
        (en, a), (valid, y) = links[n : n + 2]
        yield f"  stage_by_{chain} stage{n} (.clk(clk), .en({en}), .a({a}), .valid({valid}), .y({y}));"
    yield "endmodule"


def write_circuit(folder: Path, cells: int = 1000, period: float = 1.5) -> int:
    """Write circuit.v and circuit.sdc with the fewest stages that reach `cells`; return the exact count."""
    sizes = {chain: len(list(stage_cells(chain))) for chain in CHAINS}
    chains: list[int] = []
    count = 0
    while count < max(cells, 1):
        chains.append(CHAINS[len(chains) % len(CHAINS)])
        count += sizes[chains[-1]]
    lines = [line for chain in sorted(set(chains)) for line in stage_module(chain)]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "circuit.v").write_text("\n".join([*lines, *top_module(chains), ""]))
    (folder / "circuit.sdc").write_text(CONSTRAINTS.format(period=period))
    return count


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets circuit.v and circuit.sdc")
    parser.add_argument("--cells", type=int, default=1000, help="at least this many (default: 1000)")
    parser.add_argument("--period", type=float, default=1.5, help="of the clock, in ns (default: 1.5)")
    options = parser.parse_args()
    print(f"{write_circuit(options.folder, options.cells, options.period):,} cells")
