// Structural Verilog as written: modules that know nothing yet of each other or of a library.
#pragma once

#include <cstdlib>
#include <set>
#include <string>
#include <vector>

#include "names/interner.hpp"
#include "text/fault.hpp"

namespace atlas::verilog {

inline constexpr int64_t kWidest = 1 << 20;   // bits in a vector or an expression; instances in an array
inline constexpr size_t kMostRefusals = 100;  // as MOST_COMBINED in core/errors.py

enum class Direction : int8_t {
  kInput,
  kOutput,
  kInout,
  kNone = 4
};  // as in core/timing/design/liberty/cell.py
enum Level : int8_t { kOpen = -1, kZero, kOne };  // x and z connect to nothing

struct Range {
  int32_t left = 0, right = 0;

  int64_t width() const { return std::abs(int64_t(left) - right) + 1; }
  int32_t index(int64_t position) const { return left >= right ? left - position : left + position; }
  int64_t position(int32_t index) const {
    return left >= right ? int64_t(left) - index : int64_t(index) - left;
  }
  bool holds(int32_t index) const { return position(index) >= 0 && position(index) < width(); }
  bool operator==(const Range&) const = default;
};

struct Wire {
  Range range;
  bool is_vector = false;
  Direction direction = Direction::kNone;
  Level supply = kOpen;
};

// One part of a concatenation. It is resolved late, since a wire may be declared after its use.
struct Term {
  static constexpr int32_t kConstant = -1, kWhole = INT32_MIN;

  int32_t wire;  // or kConstant: `select.right` bits at the level `select.left`
  Range select{kWhole, 0};
};

struct Expression {
  uint32_t first = 0, last = 0;  // terms, leftmost first

  bool empty() const { return first == last; }
};

struct Connection {
  static constexpr int32_t kByPosition = -1;

  int32_t port;  // a symbol
  Expression value;
};

struct Instance {
  static constexpr int32_t kSingle = -1;

  int32_t type;  // a symbol
  int32_t line;
  int32_t array;  // in `Module::arrays`
  uint32_t first_connection, last_connection;
};

struct Assignment {
  Expression target, value;
  int32_t line;
};

struct Module {
  int32_t name;  // a symbol
  std::string file;
  int32_t line;
  std::vector<Connection> ports;
  Interner wire_names;
  std::vector<Wire> wires;
  Interner instance_names;
  std::vector<Instance> instances;
  std::vector<Range> arrays;
  std::vector<Connection> connections;
  std::vector<Assignment> assignments;
  std::vector<Term> terms;
  // The statements that were not read. They matter only if the design needs this body, so
  // that a file may carry the behavioural models of library cells.
  Faults refusals;
  bool has_supply_port = false;
  bool is_primitive = false;

  bool is_empty() const {
    return instances.empty() && assignments.empty() && !has_supply_port && refusals.empty();
  }

  int32_t wire_called(std::string_view name, uint32_t hash) {
    const int32_t wire = wire_names.intern(name, hash);
    if (size_t(wire) == wires.size()) wires.emplace_back();
    return wire;
  }
  std::span<const Term> terms_of(Expression value) const {
    return std::span(terms).subspan(value.first, value.last - value.first);
  }
  std::span<const Connection> connections_of(const Instance& instance) const {
    const size_t count = instance.last_connection - instance.first_connection;
    return std::span(connections).subspan(instance.first_connection, count);
  }
  int64_t copies_of(const Instance& instance) const {
    return instance.array == Instance::kSingle ? 1 : arrays[instance.array].width();
  }
  int64_t width_of(const Term& term) const {
    if (term.wire == Term::kConstant) return term.select.right;
    return (term.select.left == Term::kWhole ? wires[term.wire].range : term.select).width();
  }
  int64_t width_of(Expression value) const {
    int64_t width = 0;
    for (const Term& term : terms_of(value)) width += width_of(term);
    return width;
  }
};

struct Netlist {
  Interner symbols;  // the names of modules, cells and ports
  std::vector<Module> modules;
  std::set<std::string, std::less<>> macros;  // defined so far; they last from file to file
  int64_t replicated_terms = 0;
};

// Adds the modules of one file.
void parse(std::string_view text, std::string_view file, Netlist& netlist);

}  // namespace atlas::verilog
