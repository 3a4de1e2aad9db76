// Resolves the connections of one module, bit by bit.
#include <algorithm>
#include <numeric>
#include <utility>

#include "names/disjoint_sets.hpp"
#include "verilog/link.hpp"

namespace atlas::verilog {
namespace {

// A bit is a segment, or one of these.
constexpr int32_t kOpenBit = -1, kZeroBit = -2, kOneBit = -3;
constexpr int32_t kUntouched = -4;  // a pin that no connection has named
constexpr size_t kMostWarnings = 20;

class LayoutBuilder {
 public:
  LayoutBuilder(const Netlist& netlist, const Module& module, const Types& types, Faults& warnings,
                Faults& refusals)
      : netlist_(netlist),
        module_(module),
        types_(types),
        warnings_(warnings),
        refusals_(refusals),
        line_(module.line) {}

  ModuleLayout run() {
    reserve();
    add_segments();
    for (const Connection& port : module_.ports) attempt([&] { add_port(port); });
    for (const Assignment& assignment : module_.assignments) attempt([&] { assign(assignment); });
    for (size_t instance = 0; instance < module_.instances.size(); ++instance) add_instance(instance);
    point_to_roots(out_.segment_alias);
    return std::move(out_);
  }

 private:
  // Of one mistake that many lines repeat, such as a pin that a cell lacks, the first is enough.
  template <class Step>
  void attempt(Step step) {
    if (refusals_.size() >= kMostRefusals) return;
    try {
      step();
    } catch (const Fault& fault) {
      if (causes_.insert(fault.message.substr(place(module_.file, line_).size())).second)
        refusals_.push_back(fault);
    }
  }

  [[noreturn]] void fail(const std::string& message, const std::string& hint) const {
    throw Fault(Fault::kLink, place(module_.file, line_) + message, hint);
  }

  void warn(Fault::Kind kind, const std::string& message, const std::string& hint) {
    const auto count = size_t(std::ranges::count(warnings_, kind, &Fault::kind));
    if (count >= (kind == Fault::kPinOrderWarning ? 1 : kMostWarnings)) return;
    const char* more = count + 1 == kMostWarnings ? " (more of these are not listed)" : "";
    warnings_.emplace_back(kind, place(module_.file, line_) + message + more, hint);
  }

  // Enough for a module of scalar wires and single cells, as the largest are.
  void reserve() {
    const size_t instances = module_.instances.size();
    first_segment_.reserve(module_.wires.size());
    out_.segment_names.start.reserve(module_.wires.size() + 3);
    out_.segment_names.blob.reserve(module_.wire_names.names().blob.size() + 8);
    out_.leaf_names.start.reserve(instances + 1);
    out_.leaf_names.blob.reserve(module_.instance_names.names().blob.size());
    for (auto* array : {&out_.leaf_cell, &out_.leaf_line, &out_.leaf_pin_count}) array->reserve(instances);
    out_.pin_segment.reserve(module_.connections.size());
  }

  void add_segments() {
    for (size_t number = 0; number < module_.wires.size(); ++number) {
      const Wire& wire = module_.wires[number];
      first_segment_.push_back(out_.segment_names.size());
      add_bit_names(module_.wire_names[number], wire, out_.segment_names);
      out_.segment_level.resize(out_.segment_names.size(), wire.supply);
      out_.segment_form.resize(out_.segment_names.size(), wire.is_vector ? kBusBit : kScalar);
    }
    out_.segment_alias.resize(out_.segment_names.size());
    std::iota(out_.segment_alias.begin(), out_.segment_alias.end(), 0);
  }

  // Pins tied straight to a constant share a segment, made when first needed.
  int32_t segment_of(int32_t bit) {
    if (bit >= kOpenBit) return bit;
    const Level level = bit == kOneBit ? kOne : kZero;
    if (tie_[level] < 0) {
      tie_[level] = out_.segment_names.size();
      out_.segment_names.add(level == kOne ? "1'b1" : "1'b0");
      out_.segment_alias.push_back(tie_[level]);
      out_.segment_level.push_back(level);
      out_.segment_form.push_back(kLiteral);
    }
    return tie_[level];
  }

  // Returns whether every bit is a constant.
  bool read_bits(Expression value, std::vector<int32_t>& bits) const {
    bits.clear();
    bool is_constant = true;
    for (const Term& term : module_.terms_of(value)) {
      if (term.wire == Term::kConstant) {
        bits.insert(bits.end(), term.select.right, kZeroBit - term.select.left);
        continue;
      }
      is_constant = false;
      const int32_t first = first_segment_[term.wire] + offset_of(term);
      for (int64_t bit = 0, width = module_.width_of(term); bit < width; ++bit) bits.push_back(first + bit);
    }
    return is_constant;
  }

  int32_t offset_of(const Term& term) const {
    if (term.select.left == Term::kWhole) return 0;
    const Wire& wire = module_.wires[term.wire];
    const auto [left, right] = term.select;
    if (!wire.is_vector) {
      fail(shown(module_.wire_names[term.wire]) + " is indexed but is not declared as a vector",
           "declare it");
    }
    if (!wire.range.holds(left) || !wire.range.holds(right) ||
        wire.range.position(left) > wire.range.position(right)) {
      const auto text = [](Range range) {
        std::string bounds = std::to_string(range.left);
        if (range.width() > 1) bounds.append(":").append(std::to_string(range.right));
        return '[' + bounds + ']';
      };
      fail(text(term.select) + " is not a part of " + shown(module_.wire_names[term.wire]) + ", declared " +
               text(wire.range),
           "correct the index or the declaration");
    }
    return wire.range.position(left);
  }

  void add_port(const Connection& port) {
    for (const Term& term : module_.terms_of(port.value)) {
      if (term.wire == Term::kConstant || module_.wires[term.wire].direction == Direction::kNone) {
        fail("port " + shown(netlist_.symbols[port.port]) + " has no direction",
             "declare it as input, output or inout");
      }
      out_.port_direction.insert(out_.port_direction.end(), module_.width_of(term),
                                 module_.wires[term.wire].direction);
    }
    read_bits(port.value, bits_);
    out_.port_segment.insert(out_.port_segment.end(), bits_.begin(), bits_.end());
    add_port_names(netlist_, module_, port, out_.port_names);
  }

  // Verilog lines up unequal widths at the right and fills the left of a target with zeros.
  void assign(const Assignment& assignment) {
    line_ = assignment.line;
    std::vector<int32_t> targets;
    read_bits(assignment.target, targets);
    if (!read_bits(assignment.value, bits_) && bits_.size() != targets.size())
      warn_of_width("the target", targets.size());
    for (size_t bit = 1; bit <= targets.size(); ++bit) {
      const int32_t target = targets[targets.size() - bit];
      const int32_t value = bit <= bits_.size() ? bits_[bits_.size() - bit] : kZeroBit;
      if (target < 0) fail("a constant is assigned to", "put the net on the left");
      if (value >= 0) {
        join(out_.segment_alias, target, value);
      } else if (value != kOpenBit) {
        const Level level = value == kOneBit ? kOne : kZero;
        if (out_.segment_level[target] == !level) {
          fail("net " + shown(out_.segment_names[target]) + " is tied to both 0 and 1", "remove one tie");
        }
        out_.segment_level[target] = level;
      }
    }
  }

  void warn_of_width(const std::string& what, size_t width) {
    warn(Fault::kWidthWarning,
         what + " has a width of " + std::to_string(width) + " but is given " + std::to_string(bits_.size()),
         "the rightmost bits are connected, as in Verilog");
  }

  void add_instance(size_t number) {
    const Instance& instance = module_.instances[number];
    const Type& type = types_.by_symbol.at(instance.type);
    const bool is_leaf = type.module < 0;
    const int64_t copies = module_.copies_of(instance);
    line_ = instance.line;
    const Wire shape =
        instance.array == Instance::kSingle ? Wire{} : Wire{module_.arrays[instance.array], true};
    add_bit_names(module_.instance_names[number], shape, is_leaf ? out_.leaf_names : out_.child_names);
    for (int64_t copy = 0; copy < copies; ++copy) {
      if (is_leaf) {
        out_.leaf_cell.push_back(type.cell);
        out_.leaf_line.push_back(instance.line);
        out_.leaf_pin_count.push_back(type.pin_count);
      } else {
        out_.child_module.push_back(type.module);
      }
    }
    std::vector<int32_t>& all_pins = is_leaf ? out_.pin_segment : out_.child_pin_segment;
    all_pins.resize(all_pins.size() + copies * type.pin_count, kUntouched);
    const std::span pins = std::span(all_pins).last(copies * type.pin_count);
    size_t position = 0;
    for (const Connection& connection : module_.connections_of(instance)) {
      const bool is_named = connection.port != Connection::kByPosition;
      if (is_named && copies == 1 && connect_one_bit(type, connection, pins)) continue;
      attempt([&] {
        connect(instance, type, is_named ? connection.port : port_at(instance, type, position++),
                connection.value, pins);
      });
    }
    std::ranges::replace(pins, kUntouched, kOpenBit);
  }

  // Nearly every connection is a scalar wire on a free pin. False leaves any other to `connect`.
  bool connect_one_bit(const Type& type, const Connection& connection, std::span<int32_t> pins) const {
    if (connection.value.last - connection.value.first != 1) return false;
    const Term& term = module_.terms[connection.value.first];
    if (term.wire == Term::kConstant || term.select.left != Term::kWhole) return false;
    const int32_t segment = first_segment_[term.wire];
    const auto found = type.pins_of.find(connection.port);
    if (out_.segment_form[segment] != kScalar || found == type.pins_of.end() || found->second.size() != 1)
      return false;
    int32_t& pin = pins[found->second[0]];
    if (pin != kUntouched) return false;
    pin = segment;
    return true;
  }

  int32_t port_at(const Instance& instance, const Type& type, size_t position) {
    const auto name = [&] { return shown(netlist_.symbols[instance.type]); };
    if (position >= type.port_order.size()) {
      fail(name() + " has " + std::to_string(type.port_order.size()) + " ports but is given more",
           "connect the ports by name");
    }
    if (type.order_is_guessed && !std::exchange(warned_of_order_, true)) {
      warn(Fault::kPinOrderWarning,
           "cells such as " + name() + " are connected by position, in the library's order of pins",
           "connect by name, or add a Verilog file that declares the cells' ports");
    }
    return type.port_order[position];
  }

  void connect(const Instance& instance, const Type& type, int32_t port, Expression value,
               std::span<int32_t> pins) {
    const auto name = [&] { return shown(netlist_.symbols[port]); };
    const auto found = type.pins_of.find(port);
    if (found == type.pins_of.end()) {
      if (value.empty() || is_named_like_power(netlist_.symbols[port])) return;
      fail(shown(netlist_.symbols[instance.type]) + " has no pin " + name(),
           "check that the libraries and modules are those that the netlist was made with");
    }
    const std::vector<int32_t>& port_pins = found->second;
    if (value.empty() || (port_pins.empty() && !type.is_black_box)) return;
    const bool is_constant = read_bits(value, bits_);
    const size_t width = port_pins.size(), copies = module_.copies_of(instance);
    if (port_pins.empty()) {
      if (bits_.size() == 1 && !is_constant)
        out_.power_segment.resize(out_.power_segment.size() + copies, bits_[0]);
      return;
    }
    // An array shares a value as wide as one port, and deals out one as wide as all of them.
    const bool is_dealt = bits_.size() == width * copies;
    if (!is_dealt && !is_constant && bits_.size() != width) {
      if (copies > 1)
        fail("the value of pin " + name() + " fits neither one instance nor the array", "correct its width");
      warn_of_width("pin " + name() + " of " + shown(netlist_.symbols[instance.type]), width);
    }
    for (size_t copy = 0; copy < copies; ++copy) {
      const size_t end = is_dealt ? (copy + 1) * width : bits_.size();
      for (size_t bit = 1; bit <= width; ++bit) {
        int32_t& pin = pins[copy * type.pin_count + port_pins[width - bit]];
        if (pin != kUntouched) fail("pin " + name() + " is connected twice", "remove one connection");
        pin = segment_of(bit <= end ? bits_[end - bit] : is_constant ? kZeroBit : kOpenBit);
      }
    }
  }

  const Netlist& netlist_;
  const Module& module_;
  const Types& types_;
  Faults &warnings_, &refusals_;
  std::set<std::string> causes_;  // of the refusals, without their places
  int32_t line_;                  // of the statement in hand
  ModuleLayout out_;
  std::vector<int32_t> first_segment_;  // by wire
  std::vector<int32_t> bits_;
  int32_t tie_[2] = {-1, -1};
  bool warned_of_order_ = false;
};

}  // namespace

ModuleLayout lay_out(const Netlist& netlist, const Module& module, const Types& types, Faults& warnings,
                     Faults& refusals) {
  return LayoutBuilder(netlist, module, types, warnings, refusals).run();
}

}  // namespace atlas::verilog
