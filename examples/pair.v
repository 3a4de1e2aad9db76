// Two buffers with a long wire between them. pair.spef has its parasitics.
module pair (input a, output y);
  wire across;
  BUF_X4 near (.A(a), .Y(across));
  BUF_X1 far (.A(across), .Y(y));
endmodule
