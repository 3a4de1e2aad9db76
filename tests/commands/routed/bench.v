// Adds 3 * 5 for a few cycles, with the delays of mac.sdf, and prints each change of the sum.
`timescale 1ns / 1ps

module bench;
  reg clk = 0;
  wire [7:0] y;
  mac dut (.clk(clk), .clear(1'b0), .a(4'd3), .b(4'd5), .y(y));
  always #5 clk = !clk;
  initial begin
    $sdf_annotate("mac.sdf", dut);
    #1 $monitor("SUM %.3f %0d", $realtime, y);
    #59 $finish;
  end
endmodule
