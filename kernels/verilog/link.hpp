// From modules to a flat design, in stages: resolve, describe_types, check_size, lay_out, flatten.
#pragma once

#include <unordered_map>

#include "verilog/netlist.hpp"

namespace atlas::verilog {

// What each name after the top stands for. A library cell wins over a module of the same name.
struct Resolution {
  std::vector<int32_t> module_of;                   // by symbol, or -1
  std::vector<int32_t> expanded;                    // modules, each after all that it holds; the top is last
  std::vector<int32_t> library_cells, black_boxes;  // symbols
  Faults warnings;
};

// With an empty `top`, the top is the one module that no other holds.
Resolution resolve(const Netlist& netlist, std::string_view top,
                   const std::vector<std::string>& library_names);

struct CellPort {
  std::string name;
  std::vector<int32_t> pins;  // leftmost bit first; none for a power pin
  bool has_position;          // a bit of a bus can be connected only by name
};

struct LibraryCell {
  int32_t pin_count;
  std::vector<CellPort> ports;
};

// How an instance of a cell or of a module is connected.
struct Type {
  int32_t cell = -1, module = -1;  // one of the two
  int32_t pin_count = 0;
  bool is_black_box = false;
  std::unordered_map<int32_t, std::vector<int32_t>> pins_of;  // by the port's symbol
  std::vector<int32_t> port_order;                            // symbols
  bool order_is_guessed = false;
};

struct Types {
  std::unordered_map<int32_t, Type> by_symbol;
  std::vector<Names> black_box_pins;  // cells are numbered library cells first, then black boxes
};

// `cells` follows `resolution.library_cells`.
Types describe_types(Netlist& netlist, const Resolution& resolution, const std::vector<LibraryCell>& cells);

// Netlists connect supplies that libraries do not always list.
bool is_named_like_power(std::string_view pin);

// Appends the name of each bit of a module's port.
void add_port_names(const Netlist& netlist, const Module& module, const Connection& port, Names& names);

// Appends the name of a scalar, or that of each bit of a vector.
void add_bit_names(std::string_view name, const Wire& shape, Names& names);

// Doubles, because a hierarchy can multiply out past any integer.
struct Size {
  double scopes = 0, instances = 0, pins = 0, segments = 0, connected_bits = 0, name_bytes = 0;
};

// Refuses a design that would expand past the limits, by counting alone. Returns upper bounds.
Size check_size(const Netlist& netlist, const Resolution& resolution, const Types& types);

// The same numbers as SegmentForm in atlas_cli/core/timing/design/netlist/design.py.
enum SegmentForm : int8_t { kScalar, kBusBit, kLiteral };

// One module bit by bit, with its segments numbered from 0; -1 is an open connection.
struct ModuleLayout {
  Names segment_names;
  std::vector<int32_t> segment_alias;
  std::vector<Level> segment_level;
  std::vector<int8_t> segment_form;
  Names port_names;
  std::vector<int32_t> port_segment;
  std::vector<Direction> port_direction;
  Names leaf_names;
  std::vector<int32_t> leaf_cell, leaf_line, leaf_pin_count, pin_segment;
  std::vector<int32_t> power_segment;  // of each connected power pin of a black box
  Names child_names;
  std::vector<int32_t> child_module, child_pin_segment;
};

ModuleLayout lay_out(const Netlist& netlist, const Module& module, const Types& types, Faults& warnings,
                     Faults& refusals);

// The arrays of atlas_cli/core/timing/design/netlist/design.py.
struct Design {
  Names port_names, instance_names, scope_names, boundary_names, segment_names;
  std::vector<int8_t> port_direction, boundary_direction, net_constant, segment_form, segment_constant;
  std::vector<int32_t> instance_cell, instance_scope, instance_line, pin_start, pin_net, pin_segment;
  std::vector<int32_t> scope_module, boundary_scope, boundary_inside, boundary_outside;
  std::vector<int32_t> segment_scope, segment_alias, segment_net, net_segment, power_segment;
  std::vector<Names> black_box_pins;
  Faults warnings;
};

// Runs the stages after `resolve`. It empties the bodies of the modules as it goes, to save memory.
Design flatten(Netlist& netlist, const Resolution& resolution, const std::vector<LibraryCell>& cells);

}  // namespace atlas::verilog
