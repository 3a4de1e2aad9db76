"""The hardest circuit for CRPR: every register reaches every other, by paths that are about equally long."""

SDC = """create_clock -period 10 clk
set_propagated_clock clk
set_timing_derate -early 0.95
set_timing_derate -late 1.05
"""


def butterfly(registers):
    """Verilog for examples/cells.lib: a power of two of registers on a binary clock tree, and NAND gates."""
    stages = registers.bit_length() - 1
    lines = ["module top (input clk);", "BUF_X1 t1 (.A(clk), .Y(k1));"]
    lines += (f"BUF_X1 t{node} (.A(k{node // 2}), .Y(k{node}));" for node in range(2, registers))
    for row in range(registers):
        lines.append(f"DFF_X1 r{row} (.CK(k{(registers + row) // 2}), .D(n{stages}_{row}), .Q(n0_{row}));")
        lines += (
            f"NAND2_X1 g{at}_{row} (.A(n{at}_{row}), .B(n{at}_{row ^ 1 << at}), .Y(n{at + 1}_{row}));"
            for at in range(stages)
        )
    return "\n".join([*lines, "endmodule\n"])
