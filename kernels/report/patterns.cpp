#include "report/patterns.hpp"

#include <algorithm>

namespace atlas {
namespace {

// Follows every place in the pattern that the name so far can have led to, so nothing is ever retried.
class Matcher {
 public:
  explicit Matcher(std::string_view pattern) : pattern_(pattern), added_in_(pattern.size() + 1) {}

  // A flattened netlist keeps its blocks' names, with a plain slash between them.
  bool matches(std::string_view name, bool or_inside) {
    begin_step();
    add(0);
    for (const char c : name) {
      if (next_.empty()) return false;
      if (or_inside && (c == kDivider || c == '/') && is_complete()) return true;
      begin_step();
      for (const size_t at : now_) {
        if (at == pattern_.size()) continue;
        if (pattern_[at] == '*') {
          if (c != kDivider || pattern_.substr(at).starts_with("**")) add(at, false);
        } else if (pattern_[at] == (c == kDivider ? '/' : c) || (pattern_[at] == '?' && c != kDivider)) {
          add(at + 1);
        }
      }
    }
    return is_complete();
  }

 private:
  void begin_step() { now_.swap(next_), next_.clear(), ++step_; }
  bool is_complete() const { return added_in_.back() == step_; }

  // A star may match nothing, and `**/` at the start of a level may stand for no level at all.
  void add(size_t at, bool is_fresh = true) {
    while (is_fresh && pattern_.substr(at).starts_with("**/") && (at == 0 || pattern_[at - 1] == '/')) {
      add(at, false);
      at += 3;
    }
    for (; added_in_[at] != step_; ++at) {
      added_in_[at] = step_;
      next_.push_back(at);
      if (at == pattern_.size() || pattern_[at] != '*') return;
    }
  }

  const std::string_view pattern_;
  std::vector<size_t> now_, next_, added_in_;
  size_t step_ = 0;
};

}  // namespace

std::vector<int32_t> match_paths(NamesView names, std::string_view pattern, bool or_inside) {
  Matcher matcher(pattern);
  std::vector<int32_t> rows;
  for (size_t row = 0; row < names.size(); ++row)
    if (matcher.matches(names[row], or_inside)) rows.push_back(int32_t(row));
  return rows;
}

}  // namespace atlas
