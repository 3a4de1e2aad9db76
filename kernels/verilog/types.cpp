// The ports of library cells, modules and black boxes, in one form.
#include <algorithm>
#include <charconv>
#include <map>
#include <numeric>

#include "verilog/link.hpp"

namespace atlas::verilog {
namespace {

constexpr int64_t kMostBlackBoxPins = 1'000'000;  // over all kinds of black box
constexpr int64_t kMostPortBits = 50'000'000;     // over all modules

Wire of_width(int64_t width) { return {{int32_t(width - 1), 0}, width > 1}; }

void add_port(Type& type, int32_t symbol, int64_t width) {
  std::vector<int32_t> pins(width);
  std::iota(pins.begin(), pins.end(), type.pin_count);
  type.pin_count += width;
  type.pins_of.emplace(symbol, std::move(pins));
  type.port_order.push_back(symbol);
}

class TypeBuilder {
 public:
  TypeBuilder(Netlist& netlist, const Resolution& resolution) : netlist_(netlist), resolution_(resolution) {}

  Types run(const std::vector<LibraryCell>& cells) {
    int32_t cell_count = 0;
    for (const int32_t symbol : resolution_.library_cells) {
      Type& type = out_.by_symbol[symbol] = library_type(cells.at(cell_count), stub_of(symbol));
      type.cell = cell_count++;
    }
    gather_black_box_ports();
    for (const int32_t symbol : resolution_.black_boxes) {
      Type& type = out_.by_symbol[symbol] = black_box_type(symbol);
      type.cell = cell_count++;
    }
    for (const int32_t number : resolution_.expanded) {
      const Module& module = netlist_.modules[number];
      Type& type = out_.by_symbol[module.name];
      type.module = number;
      for (const Connection& port : module.ports) {
        add_port(type, port.port, spend(module.width_of(port.value), port_bits_left_, module, module.line));
      }
    }
    return std::move(out_);
  }

 private:
  const Module* stub_of(int32_t symbol) const {
    const int32_t module = resolution_.module_of[symbol];
    return module < 0 ? nullptr : &netlist_.modules[module];
  }

  static int64_t spend(int64_t bits, int64_t& left, const Module& module, int32_t line) {
    if ((left -= bits) >= 0) return bits;
    throw Fault(
        Fault::kOversized,
        place(module.file, line) +
            "ports have more bits than the limit of 50,000,000 for modules or 1,000,000 for black boxes");
  }

  Type library_type(const LibraryCell& cell, const Module* stub) {
    Type type;
    type.pin_count = cell.pin_count;
    // Liberty lists pins in no set order, so a Verilog declaration is the better witness.
    type.order_is_guessed = stub == nullptr || stub->ports.empty();
    for (const CellPort& port : cell.ports) {
      const int32_t symbol = netlist_.symbols.intern(port.name);
      type.pins_of.emplace(symbol, port.pins);
      if (port.has_position && type.order_is_guessed) type.port_order.push_back(symbol);
    }
    if (!type.order_is_guessed) {
      for (const Connection& port : stub->ports) type.port_order.push_back(port.port);
    }
    return type;
  }

  // A black box with no stub has every port that an instance connects, at its widest.
  void gather_black_box_ports() {
    if (resolution_.black_boxes.empty()) return;
    std::vector<bool> is_undeclared(netlist_.symbols.size());
    for (const int32_t symbol : resolution_.black_boxes) is_undeclared[symbol] = !stub_of(symbol);
    for (const int32_t number : resolution_.expanded) {
      const Module& module = netlist_.modules[number];
      for (const Instance& instance : module.instances) {
        if (is_undeclared[instance.type]) gather(module, instance, used_ports_[instance.type]);
      }
    }
  }

  struct UsedPorts {
    std::map<int32_t, int64_t> width;  // by symbol
    std::vector<int32_t> by_position;
  };

  void gather(const Module& module, const Instance& instance, UsedPorts& ports) {
    size_t position = 0;
    for (const Connection& connection : module.connections_of(instance)) {
      const bool is_named = connection.port != Connection::kByPosition;
      if (!is_named && position == ports.by_position.size()) {
        ports.by_position.push_back(netlist_.symbols.intern(std::to_string(position + 1)));
      }
      int64_t& width = ports.width[is_named ? connection.port : ports.by_position[position++]];
      const int64_t given = module.width_of(connection.value), copies = module.copies_of(instance);
      const int64_t needed = std::max<int64_t>(given % copies == 0 ? given / copies : given, 1);
      if (needed > width) width += spend(needed - width, black_box_pins_left_, module, instance.line);
    }
  }

  Type black_box_type(int32_t symbol) {
    Type type;
    type.is_black_box = true;
    Names& pins = out_.black_box_pins.emplace_back();
    const auto is_power = [this](int32_t port) { return is_named_like_power(netlist_.symbols[port]); };
    if (const Module* stub = stub_of(symbol)) {
      for (const Connection& port : stub->ports) {
        const int64_t width = is_power(port.port) ? 0 : stub->width_of(port.value);
        add_port(type, port.port, spend(width, black_box_pins_left_, *stub, stub->line));
        if (width > 0) add_port_names(netlist_, *stub, port, pins);
      }
      return type;
    }
    for (const auto& [port, width] : used_ports_[symbol].width) {
      add_port(type, port, is_power(port) ? 0 : width);
      if (!is_power(port)) add_bit_names(netlist_.symbols[port], of_width(width), pins);
    }
    type.port_order = used_ports_[symbol].by_position;
    return type;
  }

  Netlist& netlist_;
  const Resolution& resolution_;
  Types out_;
  std::unordered_map<int32_t, UsedPorts> used_ports_;
  int64_t black_box_pins_left_ = kMostBlackBoxPins, port_bits_left_ = kMostPortBits;
};

}  // namespace

Types describe_types(Netlist& netlist, const Resolution& resolution, const std::vector<LibraryCell>& cells) {
  return TypeBuilder(netlist, resolution).run(cells);
}

bool is_named_like_power(std::string_view pin) {
  std::string name(pin.substr(0, 8));
  for (char& c : name) c = c >= 'a' && c <= 'z' ? c - ('a' - 'A') : c;
  constexpr std::string_view kPrefixes[] = {"VDD", "VSS",  "VCC",  "VEE",  "GND",  "VPWR", "VGND",
                                            "VPB", "VNB",  "VNW",  "VPW",  "VBB",  "VPP",  "VBP",
                                            "VBN", "DVDD", "DVSS", "AVDD", "AVSS", "KAPWR"};
  return std::ranges::any_of(kPrefixes,
                             [&name](std::string_view prefix) { return name.starts_with(prefix); });
}

void add_bit_names(std::string_view name, const Wire& shape, Names& names) {
  if (!shape.is_vector) return names.add(name);
  for (int64_t position = 0; position < shape.range.width(); ++position) {
    char suffix[16] = "[";
    char* close = std::to_chars(suffix + 1, suffix + 14, shape.range.index(position)).ptr;
    *close = ']';
    names.write(name);
    names.add({suffix, close + 1});
  }
}

void add_port_names(const Netlist& netlist, const Module& module, const Connection& port, Names& names) {
  const std::string_view name = netlist.symbols[port.port];
  const int64_t width = module.width_of(port.value);
  Wire shape = of_width(width);
  if (const auto terms = module.terms_of(port.value); terms.size() == 1 && terms[0].wire != Term::kConstant) {
    const bool is_whole = terms[0].select.left == Term::kWhole;
    if (module.wire_names[terms[0].wire] == name)
      shape = is_whole ? module.wires[terms[0].wire] : Wire{terms[0].select, true};
  }
  if (width > 0) add_bit_names(name, shape, names);
}

}  // namespace atlas::verilog
