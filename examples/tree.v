module top (input clk, input in, input mode, output out);
  wire trunk, left, right, q, n, d;
  BUF_X4 root (.A(clk), .Y(trunk));
  BUF_X1 west (.A(trunk), .Y(left));
  BUF_X4 east (.A(trunk), .Y(right));
  DFF_X1 first (.CK(left), .D(in), .Q(q));
  INV_X1 flip (.A(q), .Y(n));
  MUX2_X1 pick (.A(q), .B(n), .S(mode), .Y(d));
  DFF_X1 second (.CK(right), .D(d), .Q(out));
endmodule
