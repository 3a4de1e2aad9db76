// Simulation models of the cells of examples/cells.lib. Their delays are 0 until an SDF file gives them.
`timescale 1ns / 1ps

module INV_X1 (input A, output Y); not (Y, A); specify (A => Y) = 0; endspecify endmodule
module INV_X4 (input A, output Y); not (Y, A); specify (A => Y) = 0; endspecify endmodule
module BUF_X1 (input A, output Y); buf (Y, A); specify (A => Y) = 0; endspecify endmodule
module BUF_X4 (input A, output Y); buf (Y, A); specify (A => Y) = 0; endspecify endmodule

module NAND2_X1 (input A, B, output Y);
  nand (Y, A, B);
  specify (A => Y) = 0; (B => Y) = 0; endspecify
endmodule

module NAND2_X2 (input A, B, output Y);
  nand (Y, A, B);
  specify (A => Y) = 0; (B => Y) = 0; endspecify
endmodule

module NOR2_X1 (input A, B, output Y);
  nor (Y, A, B);
  specify (A => Y) = 0; (B => Y) = 0; endspecify
endmodule

module XOR2_X1 (input A, B, output Y);
  xor (Y, A, B);
  specify (A => Y) = 0; (B => Y) = 0; endspecify
endmodule

module MUX2_X1 (input A, B, S, output Y);
  assign Y = S ? B : A;
  specify (A => Y) = 0; (B => Y) = 0; (S => Y) = 0; endspecify
endmodule

module DFF_X1 (input CK, D, output Q);
  reg state = 0;
  always @(posedge CK) state <= D;
  buf (Q, state);
  specify (posedge CK => (Q +: D)) = 0; endspecify
endmodule
