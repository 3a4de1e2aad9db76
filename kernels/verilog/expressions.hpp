// What a structural netlist can connect: wires, selects, constants, concatenations and replications.
#pragma once

#include "verilog/lexer.hpp"
#include "verilog/netlist.hpp"

namespace atlas::verilog {

// Appends to the module's terms.
Expression read_expression(Lexer& in, Module& module, Netlist& netlist);

// At '[': `[left:right]`, or `[index]`.
Range read_range(Lexer& in);

}  // namespace atlas::verilog
