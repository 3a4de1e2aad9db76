#include "spef/scan.hpp"

#include "spef/nodes.hpp"

namespace atlas::spef {
namespace {

struct Unit {
  std::string_view name;
  double size;
};

class Scanner {
 public:
  Scanner(Tokens& in, const Header& header, Header* editable)
      : in_(in), header_(header), editable_(editable) {}

  Parasitics run() {
    while (!in_.text.empty()) {
      if (in_.text == "*D_NET") {
        read_net();
      } else if (in_.text == "*R_NET") {
        note(kReducedNet);
        skip_net();
      } else if (in_.text == "*D_PNET" || in_.text == "*R_PNET") {
        skip_net();
      } else if (editable_) {
        read_header_entry(*editable_);
      } else {
        in_.expected("*D_NET");
      }
    }
    out_.instance_names = instance_names_.names(), out_.pin_names = pin_names_.names();
    return std::move(out_);
  }

 private:
  void note(Oddity oddity, int32_t line = 0) {
    if (out_.oddity_count[oddity]++ == 0) out_.oddity_line[oddity] = line ? line : in_.line();
  }

  void read_header_entry(Header& header) {
    if (in_.accept("*DIVIDER")) {
      header.divider = in_.take("a character")[0];
    } else if (in_.accept("*DELIMITER")) {
      header.delimiter = in_.take("a character")[0];
    } else if (in_.accept("*BUS_DELIMITER")) {
      read_bus_delimiters(header);
    } else if (in_.accept("*C_UNIT")) {
      header.capacitance_unit = read_unit({{"PF", 1}, {"FF", 1e-3}}, "PF or FF");
    } else if (in_.accept("*R_UNIT")) {
      header.resistance_unit = read_unit({{"KOHM", 1}, {"OHM", 1e-3}}, "OHM or KOHM");
    } else if (in_.accept("*NAME_MAP")) {
      read_name_map(header.name_map);
    } else if (in_.accept("*DESIGN_FLOW")) {
      for (; in_.at_data(); in_.advance()) {
        if (in_.text.starts_with("\"PIN_CAP INPUT")) note(kPinsIncluded);
      }
    } else if (in_.accept("*PORTS")) {
      read_ports();
    } else {
      skip_entry({"*SPEF", "*DESIGN", "*DATE", "*VENDOR", "*PROGRAM", "*VERSION", "*T_UNIT", "*L_UNIT",
                  "*PHYSICAL_PORTS", "*POWER_NETS", "*GROUND_NETS", "*DEFINE", "*PDEFINE",
                  "*VARIATION_PARAMETERS", "*C", "*L", "*S", "*D"},
                 "*D_NET or a header entry");
    }
  }

  void skip_entry(std::initializer_list<std::string_view> keywords, const char* what) {
    if (std::ranges::find(keywords, in_.text) == keywords.end()) in_.expected(what);
    in_.advance();
    in_.skip_data();
  }

  void read_bus_delimiters(Header& header) {
    std::string pair;
    for (; in_.at_data() && pair.size() < 2; in_.advance()) pair += in_.text;
    if (pair.size() != 2) {
      in_.fail(Fault::kUnsupported, "the *BUS_DELIMITER " + shown(pair) + " is not a pair",
               "extract with []");
    }
    header.bus_open = pair[0];
    header.bus_close = pair[1];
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

  void read_name_map(NameMap& map) {
    while (in_.at_data()) {
      const std::optional<uint64_t> index = in_.text[0] == '*' ? to_index(in_.text.substr(1)) : std::nullopt;
      if (!index) in_.expected("an index such as *12");
      in_.advance();
      map.define(*index, in_.take("a name"));
    }
  }

  void read_ports() {
    do in_.skip_data();
    while (in_.accept("*C") || accept_port_condition());
  }

  // A load, two slews or a driving cell. Those of a port are outside the design, which is for SDC to
  // describe.
  bool accept_port_condition() {
    const int values = in_.text == "*L" ? 1 : in_.text == "*S" ? 2 : 0;
    if (values == 0 && in_.text != "*D") return false;
    const int32_t line = in_.line();
    in_.advance();
    bool is_zero = values > 0;
    for (int count = 0; count < values && in_.at_data(); ++count, in_.advance()) {
      is_zero &= in_.as_value() == Pair{0, 0};
    }
    if (!is_zero) note(kPortCondition, line);
    in_.skip_data();
    return true;
  }

  void skip_net() {
    while (!in_.accept("*END")) {
      if (in_.text.empty()) in_.expected("*END");
      in_.advance();
    }
  }

  void read_net() {
    if (header_.capacitance_unit == 0 || header_.resistance_unit == 0)
      in_.expected("*C_UNIT and *R_UNIT before the first net");
    const int32_t line = in_.line();
    out_.net_line.push_back(line);
    in_.advance();
    const std::string_view token = in_.take("the name of a net"), name = spelling_.of_net(token);
    out_.net_names.add(name);
    nodes_.start_net(token, name);
    const Pair total = in_.take_value(header_.capacitance_unit);
    couplings_.clear();
    const size_t resistors_before = out_.resistance.size();
    const bool has_capacitors = read_parts();
    ground_couplings();
    const bool has_nodes = nodes_.end > nodes_.first;
    if (!has_capacitors && has_nodes && total != Pair{0, 0}) {
      add_capacitance(nodes_.first, total);
      note(kNoCapacitors, line);
    }
    if (out_.resistance.size() == resistors_before && nodes_.end > nodes_.first + 1) {
      for (int32_t node = nodes_.first + 1; node < nodes_.end; ++node)
        add_resistor(nodes_.first, node, {0, 0});
      if (has_capacitors) note(kNoResistors, line);
    }
    out_.capacitance.resize(2 * size_t(nodes_.end));
    out_.net_node_start.push_back(nodes_.end);
    out_.net_resistor_start.push_back(out_.resistance.size() / 2);
  }

  // Returns whether there were capacitors.
  bool read_parts() {
    bool has_capacitors = false, is_at_port = false;
    while (!in_.accept("*END")) {
      if (in_.text == "*I" || in_.text == "*P") {
        is_at_port = in_.text == "*P";
        in_.advance();
        read_terminal();
      } else if (in_.accept("*CAP")) {
        for (; in_.at_data(); has_capacitors = true) read_capacitor();
      } else if (in_.accept("*RES")) {
        while (in_.at_data()) read_resistor();
      } else if (in_.accept("*INDUC")) {
        if (in_.at_data()) note(kInductor);
        in_.skip_data();
      } else if (!(is_at_port && accept_port_condition())) {
        skip_entry({"*CONN", "*V", "*N", "*C", "*L", "*S", "*D", "*SC"}, "a part of a net, or *END");
      }
    }
    return has_capacitors;
  }

  void read_terminal() {
    const std::string_view token = in_.take("a pin"), name = spelling_.of_node(token);
    const size_t mark = name.find(Spelling::kPinMark);
    out_.terminal_net.push_back(out_.net_line.size() - 1);
    out_.terminal_node.push_back(nodes_.terminal(token, name));
    out_.terminal_instance.push_back(mark == name.npos ? -1 : instance_names_.intern(name.substr(0, mark)));
    out_.terminal_pin.push_back(pin_names_.intern(name.substr(mark + 1)));
    in_.take("a direction");
  }

  void take_number() {
    if (!std::ranges::all_of(in_.text, is_digit)) in_.expected("the number of an element");
    in_.advance();
  }

  Pair take_element_value(const std::optional<Pair>& written, double unit) {
    const Pair value = in_.take_value(written, unit);
    if (in_.accept("*SC")) {  // sensitivities to process parameters
      while (in_.at_data() && in_.text.find(':') != in_.text.npos) in_.advance();
    }
    return value;
  }

  void read_capacitor() {
    take_number();
    const std::string_view first = in_.take("a node");
    std::optional<Pair> value = in_.as_value();
    const int32_t node = value ? nodes_.written(first) : -1;
    const std::string_view second = value ? "" : in_.take("a node or a value");
    if (!value) value = in_.as_value();
    if (value && (*value)[0] < 0) note(kNegativeCapacitor);
    const Pair size = take_element_value(value, header_.capacitance_unit);
    if (node >= 0) return add_capacitance(node, size);
    couplings_.push_back(
        {{first, second}, {std::max(size[0], 0.0), std::max(size[1], 0.0)}});  // as in OpenSTA
  }

  // Either end may be written first, so the net's own is known only once all its nodes are.
  void ground_couplings() {
    for (const Coupling& coupling : couplings_) {
      bool is_grounded = false;
      for (const std::string_view end : coupling.ends) {
        const int32_t node = nodes_.own(end);
        if (node >= 0) add_capacitance(node, coupling.value), is_grounded = true;
      }
      if (!is_grounded) add_capacitance(nodes_.written(coupling.ends[0]), coupling.value);
    }
  }

  void read_resistor() {
    take_number();
    const int32_t from = nodes_.written(in_.take("a node")), to = nodes_.written(in_.take("a node"));
    const std::optional<Pair> value = in_.as_value();
    if (value && (*value)[0] < 0) in_.expected("a resistance that is not negative");
    add_resistor(from, to, take_element_value(value, header_.resistance_unit));
  }

  void add_capacitance(int32_t node, Pair value) {
    std::vector<double>& all = out_.capacitance;
    if (all.size() <= 2 * size_t(node)) all.resize(2 * size_t(node) + 32);
    all[2 * size_t(node)] += value[0], all[2 * size_t(node) + 1] += value[1];
  }

  void add_resistor(int32_t from, int32_t to, Pair value) {
    if (from == to) return;
    for (const int32_t end : {from, to}) out_.resistor_nodes.push_back(end);
    for (const double each : value) out_.resistance.push_back(each);
  }

  struct Coupling {
    std::string_view ends[2];
    Pair value;
  };

  Tokens& in_;
  const Header& header_;
  Header* const editable_;
  Spelling spelling_{header_, in_};
  Nodes nodes_{header_, spelling_};
  Interner instance_names_, pin_names_;
  std::vector<Coupling> couplings_;  // of the net in hand
  Parasitics out_;
};

}  // namespace

Parasitics scan(Tokens& in, const Header& header, Header* editable) {
  return Scanner(in, header, editable).run();
}

}  // namespace atlas::spef
