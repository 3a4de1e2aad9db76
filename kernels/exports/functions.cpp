#include "exports/functions.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <stdexcept>

namespace atlas::exports {
namespace {

using Decision = Functions::Decision;

constexpr int32_t kMostVariables = 1024;  // bounds the depth of recursion
constexpr size_t kMostSteps = 200'000;
constexpr int32_t kNever = 0, kAlways = 1;
// The same numbers as Operator in atlas_cli/core/timing/design/liberty/logic.py.
enum Operator : int32_t { kFalse = -1, kTrue = -2, kNot = -3, kAnd = -4, kOr = -5 };

// Reduced, ordered diagrams that share their nodes. Here a decision names a variable, not yet a pin.
class Diagrams {
 public:
  int32_t make(int32_t variable, int32_t low, int32_t high) {
    if (low == high) return low;
    const auto [found, is_new] = numbers_.try_emplace({variable, low, high}, nodes_.size());
    if (is_new) nodes_.push_back({variable, low, high});
    return found->second;
  }

  int32_t evaluate(const std::vector<int32_t>& steps, const std::vector<int32_t>& leaves) {
    std::vector<int32_t> stack;
    for (const int32_t step : steps) {
      if (step >= kTrue) {
        stack.push_back(step >= 0 ? leaves[step] : step == kTrue ? kAlways : kNever);
      } else if (step == kNot) {
        stack.back() = choose(stack.back(), kNever, kAlways);
      } else {
        const int32_t right = stack.back();
        stack.pop_back();
        int32_t& left = stack.back();
        left = step == kAnd  ? choose(left, right, kNever)
               : step == kOr ? choose(left, kAlways, right)
                             : differ(left, right);
      }
    }
    return stack.back();
  }

  int32_t differ(int32_t left, int32_t right) { return choose(left, choose(right, kNever, kAlways), right); }

  // Appends the nodes under `node` to `kept`, numbered anew, and returns its own number there.
  int32_t extract(int32_t node, const std::vector<int32_t>& pins, std::vector<Decision>& kept) {
    if (node < Functions::kConstants) return node;
    if (const auto found = extracted_.find(node); found != extracted_.end()) return found->second;
    const int32_t low = extract(nodes_[node].low, pins, kept), high = extract(nodes_[node].high, pins, kept);
    kept.push_back({pins[nodes_[node].pin], low, high});
    return extracted_[node] = Functions::kConstants + kept.size() - 1;
  }

 private:
  using Three = std::array<int32_t, 3>;

  int32_t choose(int32_t test, int32_t if_true, int32_t if_false) {
    if (test == kAlways || if_true == if_false) return if_true;
    if (test == kNever) return if_false;
    const Three key{test, if_true, if_false};
    if (const auto found = chosen_.find(key); found != chosen_.end()) return found->second;
    if (chosen_.size() > kMostSteps) throw std::length_error("the limit of 200,000 decisions");
    const int32_t first = std::min({nodes_[test].pin, nodes_[if_true].pin, nodes_[if_false].pin});
    Three low = key, high = key;
    for (size_t at = 0; at < 3; ++at)
      if (nodes_[key[at]].pin == first) low[at] = nodes_[key[at]].low, high[at] = nodes_[key[at]].high;
    const int32_t if_low = choose(low[0], low[1], low[2]), if_high = choose(high[0], high[1], high[2]);
    return chosen_[key] = make(first, if_low, if_high);
  }

  std::vector<Decision> nodes_{Functions::kConstants, Decision{kMostVariables, 0, 0}};
  std::map<Three, int32_t> numbers_, chosen_;
  std::map<int32_t, int32_t> extracted_;
};

}  // namespace

int32_t Functions::add(const std::vector<int32_t>& steps, const std::vector<int32_t>& pins, int32_t flipped) {
  if (pins.size() > kMostVariables) throw std::length_error("the limit of 1,024 variables");
  Diagrams diagrams;
  std::vector<int32_t> leaves;
  for (const int32_t pin : pins)
    leaves.push_back(pin < 0 ? kNever : diagrams.make(leaves.size(), kNever, kAlways));
  if (flipped >= 0) leaves[flipped] = kNever;
  int32_t root = diagrams.evaluate(steps, leaves);
  if (flipped >= 0) {
    leaves[flipped] = kAlways;
    root = diagrams.differ(root, diagrams.evaluate(steps, leaves));
  }
  std::vector<Decision> kept;
  root = diagrams.extract(root, pins, kept);
  entries_.push_back({root, decisions_.size(), decisions_.size() + kept.size()});
  decisions_.insert(decisions_.end(), kept.begin(), kept.end());
  values_.resize(std::max(values_.size(), kConstants + kept.size()));
  return entries_.size() - 1;
}

int32_t Functions::add_signal(int32_t function, const std::vector<Input>& inputs) {
  Entry entry = entries_[function];
  entry.first_input = inputs_.size();
  inputs_.insert(inputs_.end(), inputs.begin(), inputs.end());
  entry.last_input = inputs_.size();
  entries_.push_back(entry);
  return entries_.size() - 1;
}

}  // namespace atlas::exports
