// What the RC delay calculator changes during one patch. A patch may first take back the last trial's values
// and then find new ones, and the backend is told of both at once.
#pragma once

#include "wires/settle.hpp"

namespace atlas::edits {

class Retiming {
 public:
  // `arc_start` is that of the calculator's problem, and is used in place.
  Retiming(wires::DelayCalculator& calculator, std::span<const int32_t> arc_start)
      : calculator_(calculator), arc_start_(arc_start), row_of_(arc_start.size(), wires::kNone) {}

  void revert() { add(calculator_.revert()); }
  void update(std::span<const int32_t> nodes) { add(calculator_.update(nodes)); }

  // All changes since the last call. Each node is there once, since a GPU writes rows in no set order.
  wires::Changes take();

  // The nodes that those changes make out of date, some more than once.
  std::vector<int32_t> seeds_of(const wires::Changes& changes) const;

 private:
  void add(const wires::Changes& more);

  wires::DelayCalculator& calculator_;
  const std::span<const int32_t> arc_start_;
  wires::Changes changes_;
  std::vector<int32_t> row_of_;  // by node: its place in `changes_`, or kNone
};

}  // namespace atlas::edits
