#include "exports/activity.hpp"

#include <algorithm>
#include <cmath>

namespace atlas::exports {
namespace {

// Loops through registers need not settle, so the answer depends on these two. They are OpenSTA's.
constexpr int kMostCycles = 50;
constexpr double kLeastChange = 0.01;
constexpr double kLeastDensity = 1e-19;  // per ns; less counts as none

constexpr size_t kFetchedAhead = 8;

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
        gates_(outputs_at(netlist.gates)),
        registers_(outputs_at(netlist.registers)) {}

  void run() {
    for (const int32_t seed : netlist_.seeds) state_[seed] = kGiven;
    for (const int32_t seed : netlist_.seeds) {
      if (netlist_.pin_instance[seed] >= 0) changed_at_[netlist_.pin_instance[seed]] = now_;
      const size_t first = sinks_.size();
      send(seed, first, add_sinks(seed));
    }
    settle_gates();
    for (int cycle = 0; cycle < kMostCycles && clock_registers(); ++cycle) settle_gates();
  }

 private:
  enum State : uint8_t { kUnreached, kReached, kGiven };

  // The loops go over every output up to 50 times, so all that they need of it lies together, in their order.
  struct Output {
    int32_t pin, instance, first_pin;
    ActivitySource source;
    size_t first_sink, last_sink;
    double most_density;
    int64_t evaluated_at = 0;
  };
  struct Sink {
    int32_t pin, instance;
    double most_density;
  };

  // Returns where they end.
  size_t add_sinks(int32_t driver) {
    for (int32_t at = netlist_.sink_start[driver]; at < netlist_.sink_start[driver + 1]; ++at) {
      const int32_t pin = netlist_.sinks[at];
      sinks_.push_back({pin, netlist_.pin_instance[pin], netlist_.most_density[pin]});
    }
    return sinks_.size();
  }

  std::vector<Output> outputs_at(Array<int32_t> pins) {
    std::vector<Output> outputs;
    outputs.reserve(pins.size());
    for (const int32_t pin : pins) {
      const int32_t instance = netlist_.pin_instance[pin];
      outputs.push_back({pin, instance, netlist_.pin_start[instance],
                         netlist_.sources[netlist_.pin_cell_pin[pin]], sinks_.size(), add_sinks(pin),
                         netlist_.most_density[pin]});
    }
    return outputs;
  }

  // Whether an input of the output's instance has changed since this was last asked.
  bool take_if_due(Output& output) {
    if (changed_at_[output.instance] <= output.evaluated_at) return false;
    output.evaluated_at = now_++;
    return true;
  }

  Activity evaluate(int32_t function, const Output& output) {
    const int32_t first = output.first_pin;
    return {functions_.density(function, &density_[first], &duty_[first]),
            functions_.probability(function, &duty_[first])};
  }

  // Returns whether the change is worth passing on.
  bool store(int32_t pin, double most_density, Activity activity) {
    if (state_[pin] == kGiven) return false;
    const double density = activity.density < kLeastDensity ? 0 : std::min(activity.density, most_density);
    const bool matters =
        state_[pin] == kUnreached || differs(density, density_[pin]) || differs(activity.duty, duty_[pin]);
    state_[pin] = kReached, density_[pin] = density, duty_[pin] = activity.duty;
    return matters;
  }

  void send(int32_t driver, size_t first_sink, size_t last_sink) {
    const Activity activity{density_[driver], duty_[driver]};
    for (const Sink& sink : std::span(sinks_).subspan(first_sink, last_sink - first_sink))
      if (store(sink.pin, sink.most_density, activity) && sink.instance >= 0)
        changed_at_[sink.instance] = now_;
  }

  bool drive(const Output& output, Activity activity) {
    if (!store(output.pin, output.most_density, activity)) return false;
    send(output.pin, output.first_sink, output.last_sink);
    return true;
  }

  // Pins lie in the netlist's order, so those of the coming gates are fetched ahead.
  void settle_gates() {
    for (size_t at = 0; at < gates_.size(); ++at) {
      const Output& coming = gates_[std::min(at + kFetchedAhead, gates_.size() - 1)];
      fetch(coming.first_pin);
      for (size_t sink = coming.first_sink; sink < std::min(coming.last_sink, coming.first_sink + 4); ++sink)
        fetch(sinks_[sink].pin);
      if (Output& gate = gates_[at]; take_if_due(gate)) drive(gate, evaluate(gate.source.function, gate));
    }
  }

  void fetch(int32_t pin) const { __builtin_prefetch(&density_[pin]), __builtin_prefetch(&duty_[pin]); }

  // Data that changes more than once a cycle is thinned out by the clock.
  Activity stored_by(const Output& output) {
    const ActivitySource& source = output.source;
    Activity data = evaluate(source.function, output);
    const Activity clock = evaluate(source.clock, output);
    if (data.density > clock.density / 2) {
      data.density =
          source.is_latch ? data.density * clock.duty : 2 * data.duty * (1 - data.duty) * clock.density;
    }
    return {data.density, source.inverts ? 1 - data.duty : data.duty};
  }

  // All registers take their data at once. Returns whether any had new data.
  bool clock_registers() {
    taken_.clear();
    for (Output& output : registers_)
      if (take_if_due(output)) taken_.emplace_back(&output, stored_by(output));
    for (const auto& [output, activity] : taken_)
      if (drive(*output, activity) && output->source.feeds_gate) changed_at_[output->instance] = now_;
    return !taken_.empty();
  }

  const ActivityNetlist& netlist_;
  Functions& functions_;
  std::span<double> density_, duty_;
  std::vector<State> state_;
  int64_t now_ = 1;
  std::vector<int64_t> changed_at_;  // by instance
  std::vector<Sink> sinks_;
  std::vector<Output> gates_, registers_;
  std::vector<std::pair<const Output*, Activity>> taken_;
};

}  // namespace

void spread_activity(const ActivityNetlist& netlist, Functions& functions, std::span<double> density,
                     std::span<double> duty) {
  Spreader(netlist, functions, density, duty).run();
}

}  // namespace atlas::exports
