// Finds the top module and what lies under it.
#include <algorithm>

#include "verilog/link.hpp"

namespace atlas::verilog {
namespace {

class Resolver {
 public:
  Resolver(const Netlist& netlist, const std::vector<std::string>& library_names)
      : netlist_(netlist), in_library_(netlist.symbols.size()), state_(netlist.symbols.size(), kUnseen) {
    for (const std::string& name : library_names) {
      if (const int32_t symbol = netlist.symbols.find(name); symbol >= 0) in_library_[symbol] = true;
    }
    out_.module_of.assign(netlist.symbols.size(), -1);
    for (size_t module = 0; module < netlist.modules.size(); ++module) define(module);
  }

  Resolution run(std::string_view top) {
    descend(top.empty() ? only_top() : named_top(top));
    if (!refusals_.empty()) throw refusals_;
    return std::move(out_);
  }

 private:
  enum State : int8_t { kUnseen, kEntered, kDone };

  std::string name_of(const Module& module) const { return shown(netlist_.symbols[module.name]); }

  // A stub may repeat, or stand beside the module's body; two bodies are one too many.
  void define(int32_t number) {
    const Module& module = netlist_.modules[number];
    int32_t& known = out_.module_of[module.name];
    if (known < 0 || netlist_.modules[known].is_empty()) {
      known = number;
    } else if (!module.is_empty() && !in_library_[module.name]) {
      const Module& first = netlist_.modules[known];
      throw Fault(Fault::kLink,
                  place(module.file, module.line) + "module " + name_of(module) + " is also defined at " +
                      first.file + ":" + std::to_string(first.line),
                  "give each module once");
    }
  }

  std::vector<int32_t> top_candidates() const {
    std::vector<bool> excluded = in_library_;
    for (const Module& module : netlist_.modules) {
      if (module.is_primitive) excluded[module.name] = true;
      for (const Instance& instance : module.instances) {
        if (instance.type != module.name) excluded[instance.type] = true;
      }
    }
    std::vector<int32_t> bodies, stubs;
    for (const int32_t module : out_.module_of) {
      if (module < 0 || excluded[netlist_.modules[module].name]) continue;
      (netlist_.modules[module].is_empty() ? stubs : bodies).push_back(module);
    }
    const auto size = [this](int32_t module) { return netlist_.modules[module].instances.size(); };
    std::ranges::stable_sort(bodies, std::greater(), size);  // the likeliest first
    return bodies.empty() ? stubs : bodies;
  }

  std::string listed(const std::vector<int32_t>& modules) const {
    constexpr size_t kShown = 8;
    std::string list;
    for (size_t index = 0; index < std::min(modules.size(), kShown); ++index) {
      list += (index > 0 ? ", " : "") + name_of(netlist_.modules[modules[index]]);
    }
    return modules.size() > kShown ? list + " and " + std::to_string(modules.size() - kShown) + " more"
                                   : list;
  }

  int32_t only_top() const {
    const std::vector<int32_t> candidates = top_candidates();
    if (candidates.size() == 1) return candidates[0];
    if (candidates.empty()) {
      throw Fault(Fault::kTop, "every module is a library cell, a primitive, or held by another",
                  "name one with --top");
    }
    const auto is_refused = [this](int32_t module) { return !netlist_.modules[module].refusals.empty(); };
    if (std::ranges::all_of(candidates, is_refused)) return candidates[0];
    std::string message = "more than one module could be the top: " + listed(candidates);
    // A module that is held only in a refused statement, such as a generate block, seems to be free.
    for (const Module& module : netlist_.modules) {
      if (module.refusals.empty() || in_library_[module.name]) continue;
      message += "; " + name_of(module) + " was not read whole: " + module.refusals[0].what();
      break;
    }
    throw Fault(Fault::kTop, message, "name one with --top");
  }

  int32_t named_top(std::string_view name) const {
    const int32_t symbol = netlist_.symbols.find(name);
    if (symbol >= 0 && out_.module_of[symbol] >= 0) return out_.module_of[symbol];
    const std::string candidates = listed(top_candidates());
    throw Fault(Fault::kTop, "the Verilog has no module " + shown(name),
                candidates.empty() ? "check --top" : "the top could be " + candidates);
  }

  void descend(int32_t top) {
    std::vector<std::pair<int32_t, size_t>> stack{{top, 0}};  // a module and its next instance
    state_[netlist_.modules[top].name] = kEntered;
    while (!stack.empty()) {
      const auto [number, next] = stack.back();
      const Module& module = netlist_.modules[number];
      if (next == 0 && refusals_.size() < kMostRefusals)
        refusals_.insert(refusals_.end(), module.refusals.begin(), module.refusals.end());
      if (next == module.instances.size()) {
        state_[module.name] = kDone;
        out_.expanded.push_back(number);
        stack.pop_back();
        continue;
      }
      ++stack.back().second;
      const Instance& instance = module.instances[next];
      if (state_[instance.type] == kEntered) {
        throw Fault(Fault::kLink,
                    place(module.file, instance.line) + "module " + shown(netlist_.symbols[instance.type]) +
                        " holds an instance of itself",
                    "a netlist cannot be recursive");
      }
      if (state_[instance.type] == kUnseen && meet(instance.type)) {
        stack.emplace_back(out_.module_of[instance.type], 0);
      }
    }
  }

  // Whether a type, seen for the first time, is to be expanded.
  bool meet(int32_t type) {
    const Module* module = out_.module_of[type] < 0 ? nullptr : &netlist_.modules[out_.module_of[type]];
    const bool expands = !in_library_[type] && module && !module->is_empty();
    state_[type] = expands ? kEntered : kDone;
    if (!expands) (in_library_[type] ? out_.library_cells : out_.black_boxes).push_back(type);
    if (in_library_[type] && module && !module->instances.empty() && module->refusals.empty()) {
      out_.warnings.emplace_back(
          Fault::kShadowWarning,
          place(module->file, module->line) + "module " + name_of(*module) + " is timed by its library cell",
          "to time its contents, leave out the library that describes it");
    }
    return expands;
  }

  const Netlist& netlist_;
  std::vector<bool> in_library_;  // by symbol
  std::vector<State> state_;      // by symbol
  Faults refusals_;
  Resolution out_;
};

}  // namespace

Resolution resolve(const Netlist& netlist, std::string_view top,
                   const std::vector<std::string>& library_names) {
  return Resolver(netlist, library_names).run(top);
}

}  // namespace atlas::verilog
