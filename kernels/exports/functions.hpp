// Boolean functions of a cell's pins as decision diagrams, which give the probability that a function is
// true.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace atlas::exports {

template <class T>
using Array = std::span<const T>;

// The pins of a function are numbered within the cell, so `duty` and `density` point at an instance's first.
class Functions {
 public:
  // A node of a diagram: go on to `low` while the pin is 0, and to `high` while it is 1.
  struct Decision {
    int32_t pin, low, high;
  };
  // A pin, and the function that is true while a change of that pin changes the signal.
  using Input = std::pair<int32_t, int32_t>;

  // The first nodes of every diagram, and the first functions: never, always, and half of the time.
  static constexpr int32_t kConstants = 3;

  // Returns the new function's number. `steps` are those of Function in core/timing/design/liberty/logic.py,
  // and `pins` has each variable's pin, or -1 for one that counts as 0. If `flipped` is a variable, the
  // function is the boolean difference in it. Throws std::length_error for a diagram that grows too large.
  int32_t add(const std::vector<int32_t>& steps, const std::vector<int32_t>& pins, int32_t flipped);

  // The same function under a new number, with the inputs that its density needs.
  int32_t add_signal(int32_t function, const std::vector<Input>& inputs);

  // The pins are taken to be independent.
  double probability(int32_t function, const double* duty) {
    const Entry& entry = entries_[function];
    double* next = values_.data() + kConstants;
    for (size_t at = entry.first_decision; at < entry.last_decision; ++at) {
      const Decision& decision = decisions_[at];
      *next++ =
          values_[decision.low] * (1 - duty[decision.pin]) + values_[decision.high] * duty[decision.pin];
    }
    return values_[entry.root];
  }

  // Najm's transition density: each input's transitions count while the function is sensitive to that input.
  double density(int32_t signal, const double* density, const double* duty) {
    double sum = 0;
    for (size_t at = entries_[signal].first_input; at < entries_[signal].last_input; ++at)
      sum += density[inputs_[at].first] * probability(inputs_[at].second, duty);
    return sum;
  }

 private:
  struct Entry {
    int32_t root;
    size_t first_decision = 0, last_decision = 0, first_input = 0, last_input = 0;
  };

  std::vector<Entry> entries_{{0}, {1}, {2}};
  std::vector<Decision> decisions_;  // of each function, every one after those that it leads to
  std::vector<Input> inputs_;
  std::vector<double> values_{0.0, 1.0, 0.5};  // of the nodes of the function at hand
};

}  // namespace atlas::exports
