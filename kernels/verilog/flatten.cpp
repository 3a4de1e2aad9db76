// Stamps out the layout of each module once for each of its instances.
#include <algorithm>
#include <iterator>

#include "names/disjoint_sets.hpp"
#include "verilog/link.hpp"

namespace atlas::verilog {
namespace {

void add_paths(std::string_view prefix, const Names& local, Names& paths) {
  if (prefix.empty() && paths.size() == 0) {
    paths = local;
    return;
  }
  for (size_t row = 0; row < local.size(); ++row) {
    paths.write(prefix);
    paths.add(local[row]);
  }
}

int32_t shifted(int32_t segment, int32_t first) { return segment < 0 ? segment : first + segment; }

class Flattener {
 public:
  Flattener(const Netlist& netlist, const std::vector<ModuleLayout>& layouts, const Size& size, Design& out)
      : netlist_(netlist), layouts_(layouts), out_(out) {
    for (auto* array : {&out.instance_cell, &out.instance_scope, &out.instance_line, &out.pin_start}) {
      array->reserve(size.instances + 1);
    }
    for (auto* array : {&out.segment_alias, &parent_}) array->reserve(size.segments);
    out.pin_segment.reserve(size.pins);
    out.instance_names.start.reserve(size.instances + 1);
    out.segment_names.start.reserve(size.segments + 1);
  }

  void run(int32_t top) {
    const ModuleLayout& layout = layouts_[top];
    out_.port_names = layout.port_names;
    for (const Direction direction : layout.port_direction) out_.port_direction.push_back(int8_t(direction));
    out_.pin_segment.assign(layout.port_segment.begin(), layout.port_segment.end());
    out_.pin_start.push_back(layout.port_segment.size());
    enter(top);
    while (!stack_.empty()) {
      Frame& frame = stack_.back();
      if (frame.next_child < frame.layout->child_module.size()) {
        enter_next_child(frame);
      } else {
        stack_.pop_back();
      }
    }
    number_nets();
  }

 private:
  struct Frame {
    const ModuleLayout* layout;
    int32_t scope, first_segment;
    size_t prefix_length, next_child = 0, next_child_pin = 0;
  };

  // `path_` is the scope's own path.
  void enter(int32_t module) {
    const ModuleLayout& layout = layouts_[module];
    const int32_t scope = out_.scope_module.size(), first = parent_.size();
    out_.scope_names.add(path_);
    out_.scope_module.push_back(module);
    if (scope > 0) path_ += kDivider;
    stack_.push_back({&layout, scope, first, path_.size()});

    add_paths(path_, layout.segment_names, out_.segment_names);
    for (const int32_t alias : layout.segment_alias) out_.segment_alias.push_back(first + alias);
    parent_.insert(parent_.end(), out_.segment_alias.begin() + first, out_.segment_alias.end());
    std::ranges::copy(layout.segment_level, std::back_inserter(out_.segment_constant));
    std::ranges::copy(layout.segment_form, std::back_inserter(out_.segment_form));
    out_.segment_scope.resize(parent_.size(), scope);

    add_paths(path_, layout.leaf_names, out_.instance_names);
    out_.instance_cell.insert(out_.instance_cell.end(), layout.leaf_cell.begin(), layout.leaf_cell.end());
    out_.instance_line.insert(out_.instance_line.end(), layout.leaf_line.begin(), layout.leaf_line.end());
    out_.instance_scope.resize(out_.instance_cell.size(), scope);
    for (const int32_t count : layout.leaf_pin_count) out_.pin_start.push_back(out_.pin_start.back() + count);
    out_.pin_segment.insert(out_.pin_segment.end(), layout.pin_segment.begin(), layout.pin_segment.end());
    for (int32_t& segment : std::span(out_.pin_segment).last(layout.pin_segment.size()))
      segment = shifted(segment, first);
    for (const int32_t segment : layout.power_segment) out_.power_segment.push_back(shifted(segment, first));
  }

  void enter_next_child(Frame& frame) {
    const Frame outer = frame;  // entering moves the stack
    const int32_t module = outer.layout->child_module[outer.next_child];
    const ModuleLayout& layout = layouts_[module];
    ++frame.next_child;
    frame.next_child_pin += layout.port_segment.size();
    path_.resize(outer.prefix_length);
    path_ += outer.layout->child_names[outer.next_child];
    enter(module);

    add_paths(path_, layout.port_names, out_.boundary_names);
    for (size_t pin = 0; pin < layout.port_segment.size(); ++pin) {
      const int32_t inside = stack_.back().first_segment + layout.port_segment[pin];
      const int32_t outside =
          shifted(outer.layout->child_pin_segment[outer.next_child_pin + pin], outer.first_segment);
      out_.boundary_scope.push_back(stack_.back().scope);
      out_.boundary_direction.push_back(int8_t(layout.port_direction[pin]));
      out_.boundary_inside.push_back(inside);
      out_.boundary_outside.push_back(outside);
      if (outside >= 0) join(parent_, inside, outside);
    }
  }

  void number_nets() {
    out_.segment_net.resize(parent_.size());
    out_.net_segment.reserve(parent_.size());
    for (int32_t segment = 0; size_t(segment) < parent_.size(); ++segment) {
      const int32_t root = root_of(parent_, segment);
      if (root == segment) {
        out_.segment_net[segment] = out_.net_segment.size();
        out_.net_segment.push_back(segment);
        out_.net_constant.push_back(kOpen);
      }
      const int32_t net = out_.segment_net[segment] = out_.segment_net[root];
      const int8_t level = out_.segment_constant[segment];
      if (level == kOpen) continue;
      if (out_.net_constant[net] == !level) refuse_short(root);
      out_.net_constant[net] = level;
    }
    out_.pin_net.reserve(out_.pin_segment.size());
    for (const int32_t segment : out_.pin_segment)
      out_.pin_net.push_back(segment < 0 ? -1 : out_.segment_net[segment]);
  }

  [[noreturn]] void refuse_short(int32_t segment) const {
    const Module& module = netlist_.modules[out_.scope_module[0]];
    std::string name(out_.segment_names[segment]);
    for (char& c : name) c = c == kDivider ? '/' : c;
    throw Fault(Fault::kLink,
                place(module.file, module.line) + "net " + shown(name) + " is tied to both 0 and 1",
                "remove one tie");
  }

  const Netlist& netlist_;
  const std::vector<ModuleLayout>& layouts_;
  Design& out_;
  std::vector<Frame> stack_;
  std::string path_;
  std::vector<int32_t> parent_;  // disjoint sets of segments: the nets
};

}  // namespace

Design flatten(Netlist& netlist, const Resolution& resolution, const std::vector<LibraryCell>& cells) {
  Types types = describe_types(netlist, resolution, cells);
  const Size size = check_size(netlist, resolution, types);
  Design design;
  Faults refusals;
  std::vector<ModuleLayout> layouts(netlist.modules.size());
  for (const int32_t number : resolution.expanded) {
    Module& module = netlist.modules[number];
    layouts[number] = lay_out(netlist, module, types, design.warnings, refusals);
    Module heading;
    heading.name = module.name;
    heading.file = module.file;
    heading.line = module.line;
    module = std::move(heading);
  }
  if (!refusals.empty()) throw refusals;
  Flattener(netlist, layouts, size, design).run(resolution.expanded.back());
  design.black_box_pins = std::move(types.black_box_pins);
  design.warnings.insert(design.warnings.end(), resolution.warnings.begin(), resolution.warnings.end());
  return design;
}

}  // namespace atlas::verilog
