#include "spef/scan.hpp"

#include "spef/tokens.hpp"

namespace atlas::spef {
namespace {

constexpr size_t kMostElements = 500'000'000;  // of nodes, and of resistors

struct Unit {
  std::string_view name;
  double size;
};

class Scanner {
 public:
  Scanner(std::string_view text, std::string_view file) : in_(text, file) {}

  Parasitics run(void (*poll)()) {
    if (in_.text != "*SPEF") in_.expected("*SPEF");
    while (!in_.text.empty()) {
      if (in_.text == "*D_NET") {
        if (out_.net_line.size() % 8192 == 0) poll();
        read_net();
      } else if (in_.text == "*R_NET") {
        in_.fail(Fault::kUnsupported, "a reduced net (*R_NET) is not supported",
                 "extract detailed nets (*D_NET)");
      } else if (in_.text == "*D_PNET" || in_.text == "*R_PNET") {
        skip_power_net();
      } else {
        read_header_entry();
      }
    }
    return std::move(out_);
  }

 private:
  void read_header_entry() {
    if (in_.accept("*DIVIDER")) {
      spelling_.divider = in_.take("a character")[0];
    } else if (in_.accept("*DELIMITER")) {
      spelling_.delimiter = in_.take("a character")[0];
    } else if (in_.accept("*BUS_DELIMITER")) {
      read_bus_delimiters();
    } else if (in_.accept("*C_UNIT")) {
      capacitance_unit_ = read_unit({{"PF", 1}, {"FF", 1e-3}}, "PF or FF");
    } else if (in_.accept("*R_UNIT")) {
      resistance_unit_ = read_unit({{"KOHM", 1}, {"OHM", 1e-3}}, "OHM or KOHM");
    } else if (in_.accept("*NAME_MAP")) {
      read_name_map();
    } else if (in_.accept("*DESIGN_FLOW")) {
      for (; in_.at_data(); in_.advance()) out_.may_include_pins |= in_.text.starts_with("\"PIN_CAP INPUT");
    } else {
      skip_entry({"*SPEF", "*DESIGN", "*DATE", "*VENDOR", "*PROGRAM", "*VERSION", "*T_UNIT", "*L_UNIT",
                  "*PORTS", "*PHYSICAL_PORTS", "*POWER_NETS", "*GROUND_NETS", "*DEFINE", "*PDEFINE",
                  "*VARIATION_PARAMETERS", "*C", "*L", "*S", "*D"},
                 "*D_NET or a header entry");
    }
  }

  void skip_entry(std::initializer_list<std::string_view> keywords, const char* what) {
    if (std::ranges::find(keywords, in_.text) == keywords.end()) in_.expected(what);
    in_.advance();
    in_.skip_data();
  }

  void read_bus_delimiters() {
    std::string pair;
    for (; in_.at_data() && pair.size() < 2; in_.advance()) pair += in_.text;
    if (pair.size() != 2) {
      in_.fail(Fault::kUnsupported, "the *BUS_DELIMITER " + shown(pair) + " is not a pair",
               "extract with []");
    }
    spelling_.bus_open = pair[0];
    spelling_.bus_close = pair[1];
  }

  double read_unit(std::initializer_list<Unit> units, const char* what) {
    const std::optional<double> count = to_number(in_.text);
    if (!count || *count <= 0) in_.expected("a positive number");
    in_.advance();
    for (const Unit& unit : units) {
      if (!std::ranges::equal(in_.text, unit.name, {}, [](char c) { return c & ~0x20; })) continue;
      in_.advance();
      return *count * unit.size;
    }
    in_.expected(what);
  }

  void read_name_map() {
    while (in_.at_data()) {
      if (!in_.text.starts_with('*')) in_.expected("an index such as *12");
      const std::string_view index = in_.take("an index");
      spelling_.define(index, in_.take("a name"));
    }
  }

  void skip_power_net() {
    while (!in_.accept("*END")) {
      if (in_.text.empty()) in_.expected("*END");
      in_.advance();
    }
  }

  void read_net() {
    if (capacitance_unit_ == 0 || resistance_unit_ == 0)
      in_.expected("*C_UNIT and *R_UNIT before the first net");
    out_.net_line.push_back(in_.line());
    in_.advance();
    out_.net_names.add(spelling_.of_net(in_.take("the name of a net"), in_));
    const Pair total = in_.take_value(capacitance_unit_);
    first_node_ = out_.capacitance.size() / 2;
    nodes_.clear();
    couplings_.clear();
    const size_t resistors_before = out_.resistance.size();
    bool has_capacitors = false;
    while (!in_.accept("*END")) {
      if (in_.accept("*P") || in_.accept("*I")) {
        read_terminal();
      } else if (in_.accept("*CAP")) {
        for (; in_.at_data(); has_capacitors = true) read_capacitor();
      } else if (in_.accept("*RES")) {
        while (in_.at_data()) read_resistor();
      } else {
        skip_entry({"*CONN", "*V", "*N", "*C", "*L", "*S", "*D", "*INDUC", "*SC"},
                   "a part of a net, or *END");
      }
    }
    ground_couplings();
    if (!has_capacitors && nodes_.size() > 0) add_capacitance(first_node_, total);
    if (out_.resistance.size() == resistors_before) {  // only capacitance was extracted
      for (size_t node = 1; node < nodes_.size(); ++node)
        add_resistor(first_node_, first_node_ + node, {0, 0});
    }
    out_.net_node_start.push_back(out_.capacitance.size() / 2);
    out_.net_resistor_start.push_back(out_.resistance.size() / 2);
  }

  int32_t node_called(std::string_view name) {
    const size_t node = first_node_ + nodes_.intern(name);
    if (node == kMostElements) too_many();
    if (2 * node == out_.capacitance.size()) out_.capacitance.insert(out_.capacitance.end(), 2, 0.0);
    return node;
  }

  int32_t take_node() { return node_called(spelling_.of_node(in_.take("a node"), in_)); }

  void read_terminal() {
    const std::string_view name = spelling_.of_node(in_.take("a pin"), in_);
    const size_t mark = name.find(Spelling::kPinMark);
    out_.terminal_net.push_back(out_.net_line.size() - 1);
    out_.terminal_node.push_back(node_called(name));
    out_.terminal_instance.push_back(mark == name.npos ? -1
                                                       : out_.instance_names.intern(name.substr(0, mark)));
    out_.terminal_pin.push_back(out_.pin_names.intern(name.substr(mark + 1)));
    in_.take("a direction");
  }

  void take_number() {
    if (!std::ranges::all_of(in_.text, is_digit)) in_.expected("the number of an element");
    in_.advance();
  }

  Pair take_element_value(double unit) {
    const Pair value = in_.take_value(unit);
    if (in_.accept("*SC")) {  // sensitivities to process parameters
      while (in_.at_data() && in_.text.find(':') != in_.text.npos) in_.advance();
    }
    return value;
  }

  void read_capacitor() {
    take_number();
    const std::string_view first = in_.take("a node");
    if (in_.as_value()) {
      const int32_t node = node_called(spelling_.of_node(first, in_));
      return add_capacitance(node, take_element_value(capacitance_unit_));
    }
    const std::string_view second = in_.take("a node or a value");
    couplings_.push_back({{first, second}, take_element_value(capacitance_unit_)});
  }

  // Either end may be written first, so the net's own is known only once all its nodes are.
  void ground_couplings() {
    if (couplings_.empty()) return;
    const std::string own_prefix =
        std::string(out_.net_names[out_.net_names.size() - 1]) + Spelling::kPinMark;
    for (const Coupling& coupling : couplings_) {
      bool is_grounded = false;
      for (const std::string_view end : coupling.ends) {
        const std::string_view name = spelling_.of_node(end, in_);
        if (nodes_.find(name) < 0 && !name.starts_with(own_prefix)) continue;
        add_capacitance(node_called(name), coupling.value);
        is_grounded = true;
      }
      if (!is_grounded)
        add_capacitance(node_called(spelling_.of_node(coupling.ends[0], in_)), coupling.value);
    }
  }

  void read_resistor() {
    take_number();
    const int32_t from = take_node(), to = take_node();
    if (in_.text.starts_with('-') && in_.as_value() < Pair{0, 0})
      in_.expected("a resistance that is not negative");
    add_resistor(from, to, take_element_value(resistance_unit_));
  }

  void add_capacitance(int32_t node, Pair value) {
    out_.capacitance[2 * size_t(node)] += value[0];
    out_.capacitance[2 * size_t(node) + 1] += value[1];
  }

  void add_resistor(int32_t from, int32_t to, Pair value) {
    if (from == to) return;
    if (out_.resistance.size() == 2 * kMostElements) too_many();
    out_.resistor_nodes.insert(out_.resistor_nodes.end(), {from, to});
    out_.resistance.insert(out_.resistance.end(), value.begin(), value.end());
  }

  [[noreturn]] void too_many() {
    in_.fail(Fault::kOversized, "more nodes or resistors than the limit of 500,000,000", "");
  }

  struct Coupling {
    std::string_view ends[2];
    Pair value;
  };

  Tokens in_;
  Spelling spelling_;
  Parasitics out_;
  double capacitance_unit_ = 0, resistance_unit_ = 0;
  // Of the net in hand.
  size_t first_node_ = 0;
  Interner nodes_;
  std::vector<Coupling> couplings_;
};

}  // namespace

Parasitics scan(std::string_view text, std::string_view file, void (*poll)()) {
  return Scanner(text, file).run(poll);
}

}  // namespace atlas::spef
