#include "timing/fanout.hpp"

#include <algorithm>

namespace atlas {

void Fanout::link(int source, int target) {
  if (std::ranges::binary_search(links_[source], target)) return;
  list_of_.resize(source_count(), -1);
  if (list_of_[source] < 0) {
    list_of_[source] = static_cast<int>(added_.size());
    added_.emplace_back();
  }
  std::vector<int>& list = added_[list_of_[source]];
  const auto place = std::ranges::lower_bound(list, target);
  if (place == list.end() || *place != target) list.insert(place, target);
}

std::vector<int> Fanout::cone(std::span<const int> nodes) {
  is_marked_.resize(source_count());
  std::vector<int> found;
  const auto add_once = [&](int node) {
    if (is_marked_[node]) return;
    is_marked_[node] = true;
    found.push_back(node);
  };
  for (const int node : nodes) add_once(node);
  for (std::size_t next = 0; next < found.size(); ++next) for_each_target(found[next], add_once);
  for (const int node : found) is_marked_[node] = false;
  return found;
}

}  // namespace atlas
