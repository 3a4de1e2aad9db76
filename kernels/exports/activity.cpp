#include "exports/activity.hpp"

#include <cmath>

namespace atlas::exports {
namespace {

// Loops through registers need not settle, so the answer depends on these two. They are OpenSTA's.
constexpr int kMostCycles = 50;
constexpr double kLeastChange = 0.01;
constexpr double kLeastDensity = 1e-19;  // per ns; less counts as none

struct Activity {
  double density, duty;
};

bool differs(double now, double before) { return std::abs(now - before) > kLeastChange * before; }

class Spreader {
 public:
  Spreader(const ActivityNetlist& netlist, Functions& functions, std::span<double> density,
           std::span<double> duty)
      : netlist_(netlist),
        functions_(functions),
        density_(density),
        duty_(duty),
        state_(density.size(), kUnreached),
        changed_at_(netlist.pin_start.size(), 0),
        evaluated_at_(density.size(), 0) {}

  void run() {
    for (const int32_t seed : netlist_.seeds) state_[seed] = kGiven;
    for (const int32_t seed : netlist_.seeds) {
      if (netlist_.pin_instance[seed] >= 0) changed_at_[netlist_.pin_instance[seed]] = now_;
      send(seed);
    }
    settle_gates();
    for (int cycle = 0; cycle < kMostCycles && clock_registers(); ++cycle) settle_gates();
  }

 private:
  enum State : uint8_t { kUnreached, kReached, kGiven };

  const ActivitySource& source_of(int32_t pin) const { return netlist_.sources[netlist_.pin_cell_pin[pin]]; }

  // Whether an input of the pin's instance has changed since this was last asked.
  bool take_if_due(int32_t pin) {
    if (changed_at_[netlist_.pin_instance[pin]] <= evaluated_at_[pin]) return false;
    evaluated_at_[pin] = now_++;
    return true;
  }

  Activity evaluate(int32_t function, int32_t pin) {
    const int32_t first = netlist_.pin_start[netlist_.pin_instance[pin]];
    return {functions_.density(function, &density_[first], &duty_[first]),
            functions_.probability(function, &duty_[first])};
  }

  // Returns whether the change is worth passing on.
  bool store(int32_t pin, Activity activity) {
    if (state_[pin] == kGiven) return false;
    const double density =
        activity.density < kLeastDensity ? 0 : std::min(activity.density, netlist_.most_density[pin]);
    const bool matters =
        state_[pin] == kUnreached || differs(density, density_[pin]) || differs(activity.duty, duty_[pin]);
    state_[pin] = kReached, density_[pin] = density, duty_[pin] = activity.duty;
    return matters;
  }

  void send(int32_t driver) {
    for (int32_t at = netlist_.sink_start[driver]; at < netlist_.sink_start[driver + 1]; ++at) {
      const int32_t sink = netlist_.sinks[at], instance = netlist_.pin_instance[sink];
      if (store(sink, {density_[driver], duty_[driver]}) && instance >= 0) changed_at_[instance] = now_;
    }
  }

  void settle_gates() {
    for (const int32_t pin : netlist_.gates)
      if (take_if_due(pin) && store(pin, evaluate(source_of(pin).function, pin))) send(pin);
  }

  // Data that changes more than once a cycle is thinned out by the clock.
  Activity stored_by(int32_t pin) {
    const ActivitySource& source = source_of(pin);
    Activity data = evaluate(source.function, pin);
    const Activity clock = evaluate(source.clock, pin);
    if (data.density > clock.density / 2) {
      data.density =
          source.is_latch ? data.density * clock.duty : 2 * data.duty * (1 - data.duty) * clock.density;
    }
    return {data.density, source.inverts ? 1 - data.duty : data.duty};
  }

  // All registers take their data at once. Returns whether any had new data.
  bool clock_registers() {
    taken_.clear();
    for (const int32_t pin : netlist_.registers)
      if (take_if_due(pin)) taken_.emplace_back(pin, stored_by(pin));
    for (const auto& [pin, activity] : taken_) {
      if (!store(pin, activity)) continue;
      send(pin);
      if (source_of(pin).feeds_gate) changed_at_[netlist_.pin_instance[pin]] = now_;
    }
    return !taken_.empty();
  }

  const ActivityNetlist& netlist_;
  Functions& functions_;
  std::span<double> density_, duty_;
  std::vector<State> state_;
  int64_t now_ = 1;
  std::vector<int64_t> changed_at_, evaluated_at_;  // by instance, and by pin
  std::vector<std::pair<int32_t, Activity>> taken_;
};

}  // namespace

void spread_activity(const ActivityNetlist& netlist, Functions& functions, std::span<double> density,
                     std::span<double> duty) {
  Spreader(netlist, functions, density, duty).run();
}

}  // namespace atlas::exports
