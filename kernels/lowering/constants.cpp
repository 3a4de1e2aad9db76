#include "lowering/constants.hpp"

namespace atlas::lowering {
namespace {

class Spreader {
 public:
  Spreader(const PinsAndNets& netlist, std::span<const int8_t> known, const Evaluate& evaluate)
      : netlist_(netlist),
        evaluate_(evaluate),
        pins_on_(group_by_key(netlist.pin_net, netlist.net_count)),
        value_(known.begin(), known.end()),
        net_is_known_(netlist.net_count) {}

  Constants run() && {
    for (int32_t pin = 0; size_t(pin) < value_.size(); ++pin)
      if (value_[pin] != kUnknown) pending_.push_back(pin);
    while (!pending_.empty()) {
      const int32_t pin = pending_.back(), instance = netlist_.pin_instance[pin];
      pending_.pop_back();
      if (netlist_.drives[pin] && netlist_.pin_net[pin] >= 0) drive(netlist_.pin_net[pin], value_[pin]);
      if (netlist_.receives[pin] && instance >= 0) evaluate(instance);
    }
    Constants constants;
    std::unordered_map<Members, int32_t, HashInts> numbers;
    for (int32_t instance = 0; size_t(instance) < netlist_.instance_cell.size(); ++instance) {
      const auto [entry, is_new] = numbers.try_emplace(pattern(instance), int32_t(numbers.size()));
      if (is_new) constants.patterns.push_back(entry->first);
      constants.instance_pattern.push_back(entry->second);
    }
    constants.pin_value = std::move(value_);
    return constants;
  }

 private:
  const Members& pattern(int32_t instance) {
    pattern_.assign(1, netlist_.instance_cell[instance]);
    pattern_.insert(pattern_.end(), value_.begin() + netlist_.pin_start[instance],
                    value_.begin() + netlist_.pin_start[instance + 1]);
    return pattern_;
  }

  void settle(int32_t pin, int32_t value) {
    if (value == kUnknown || value_[pin] != kUnknown) return;
    value_[pin] = int8_t(value);
    pending_.push_back(pin);
  }

  // A net is constant only if all its drivers agree; otherwise its paths must still be timed.
  void drive(int32_t net, int8_t value) {
    if (net_is_known_[net]) return;
    for (const int32_t pin : pins_on_[net])
      if (netlist_.drives[pin] && !netlist_.receives[pin] && value_[pin] != value) return;
    net_is_known_[net] = true;
    for (const int32_t pin : pins_on_[net])
      if (netlist_.receives[pin]) settle(pin, value);
  }

  void evaluate(int32_t instance) {
    const auto [entry, is_new] = evaluated_.try_emplace(pattern(instance));
    if (is_new) entry->second = evaluate_(pattern_[0], Members(pattern_.begin() + 1, pattern_.end()));
    const int32_t first = netlist_.pin_start[instance];
    for (int32_t pin = first; pin < netlist_.pin_start[instance + 1]; ++pin)
      settle(pin, entry->second.at(pin - first));
  }

  const PinsAndNets& netlist_;
  const Evaluate& evaluate_;
  const Grouped<> pins_on_;
  std::vector<int8_t> value_;
  std::vector<bool> net_is_known_;
  std::vector<int32_t> pending_;
  Members pattern_;
  std::unordered_map<Members, Members, HashInts> evaluated_;
};

}  // namespace

Constants spread_constants(const PinsAndNets& netlist, std::span<const int8_t> known,
                           const Evaluate& evaluate) {
  return Spreader(netlist, known, evaluate).run();
}

}  // namespace atlas::lowering
