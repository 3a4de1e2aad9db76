// Boolean functions of a cell's pins as decision diagrams, which give the probability that a function is
// true. atlas_cli/core/timing/exports/power/functions.py makes the arrays.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace atlas::exports {

template <class T>
using Array = std::span<const T>;

// The pins of a function are numbered within the cell, so `duty` and `density` point at an instance's first.
class Functions {
 public:
  struct Arrays {
    Array<int32_t> root, decision_start;  // by function
    Array<int32_t> decisions;             // [n, pin / value if it is 0 / value if it is 1]
    Array<int32_t> input_start;           // by function
    Array<int32_t> inputs;                // [n, pin / the function that is true while that pin decides]
  };

  explicit Functions(const Arrays& arrays) : arrays_(arrays) {
    int32_t most = 0;
    for (size_t function = 0; function < arrays.root.size(); ++function)
      most = std::max(most, arrays.decision_start[function + 1] - arrays.decision_start[function]);
    values_.resize(kConstants + most);
  }

  // The pins are taken to be independent. Each decision's value follows the constants and earlier decisions.
  double probability(int32_t function, const double* duty) {
    double* next = values_.data() + kConstants;
    for (int32_t at = arrays_.decision_start[function]; at < arrays_.decision_start[function + 1]; ++at) {
      const int32_t* decision = &arrays_.decisions[3 * size_t(at)];
      const double high = duty[decision[0]];
      *next++ = values_[decision[1]] * (1 - high) + values_[decision[2]] * high;
    }
    return values_[arrays_.root[function]];
  }

  // Najm's transition density: each input's transitions count while the function is sensitive to that input.
  double density(int32_t function, const double* density, const double* duty) {
    double sum = 0;
    for (int32_t at = arrays_.input_start[function]; at < arrays_.input_start[function + 1]; ++at) {
      const int32_t* input = &arrays_.inputs[2 * size_t(at)];
      sum += density[input[0]] * probability(input[1], duty);
    }
    return sum;
  }

 private:
  static constexpr size_t kConstants = 3;

  Arrays arrays_;
  std::vector<double> values_{0.0, 1.0, 0.5};
};

}  // namespace atlas::exports
