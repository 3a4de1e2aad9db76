// How large the flat design will be, counted before any of it is made.
#include "verilog/link.hpp"

namespace atlas::verilog {
namespace {

constexpr double kIndexBytes = 13;  // "[-2147483647]"

struct Limit {
  double Size::* count;
  double most;
  const char* text;
};

constexpr Limit kLimits[] = {
    {&Size::instances, 50e6, "50,000,000 instances"},
    {&Size::scopes, 10e6, "10,000,000 instances of modules"},
    {&Size::pins, 250e6, "250,000,000 pins"},
    {&Size::segments, 100e6, "100,000,000 nets"},
    {&Size::connected_bits, 500e6, "500,000,000 connected bits"},
    {&Size::name_bytes, 8e9, "8 GB of names"},
};

// All but what the module's instances add.
Size own_size(const Netlist& netlist, const Module& module) {
  Size size{.scopes = 1, .segments = 2, .name_bytes = 8};  // the nets of 1'b0 and 1'b1
  for (size_t number = 0; number < module.wires.size(); ++number) {
    const Wire& wire = module.wires[number];
    size.segments += wire.range.width();
    size.name_bytes += wire.range.width() * (module.wire_names[number].size() + wire.is_vector * kIndexBytes);
  }
  for (const Connection& port : module.ports) {
    const double width = module.width_of(port.value);
    size.pins += width;
    size.name_bytes += width * (netlist.symbols[port.port].size() + kIndexBytes);
  }
  for (const Assignment& assignment : module.assignments) {
    size.connected_bits += module.width_of(assignment.target) + module.width_of(assignment.value);
  }
  for (const Connection& connection : module.connections)
    size.connected_bits += module.width_of(connection.value);
  return size;
}

}  // namespace

Size check_size(const Netlist& netlist, const Resolution& resolution, const Types& types) {
  std::vector<Size> sizes(netlist.modules.size());
  std::vector<double> name_counts(netlist.modules.size());
  for (const int32_t number : resolution.expanded) {
    const Module& module = netlist.modules[number];
    Size& size = sizes[number] = own_size(netlist, module);
    double& name_count = name_counts[number] = size.segments + size.pins;
    for (size_t index = 0; index < module.instances.size(); ++index) {
      const Instance& instance = module.instances[index];
      const Type& type = types.by_symbol.at(instance.type);
      const double copies = module.copies_of(instance);
      // Everything inside an instance carries its name in front.
      const double names = copies * (1 + (type.module < 0 ? 0 : name_counts[type.module]));
      const double suffix = instance.array == Instance::kSingle ? 1 : 1 + kIndexBytes;
      name_count += names;
      size.name_bytes += names * (module.instance_names[index].size() + suffix);
      const Size one =
          type.module < 0 ? Size{.instances = 1, .pins = double(type.pin_count)} : sizes[type.module];
      for (const Limit& limit : kLimits) size.*limit.count += copies * one.*limit.count;
    }
    for (const Limit& limit : kLimits) {
      if (size.*limit.count <= limit.most) continue;
      throw Fault(Fault::kOversized,
                  place(module.file, module.line) + "module " + shown(netlist.symbols[module.name]) +
                      " expands past the limit of " + limit.text,
                  "time its blocks one at a time with --top");
    }
  }
  return sizes[resolution.expanded.back()];
}

}  // namespace atlas::verilog
