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

void Fanout::release(int source) {
  if (!list_of_.empty() && list_of_[source] >= 0) added_[list_of_[source]].clear();
}

std::vector<int> Fanout::targets(std::span<const int> sources) {
  is_marked_.resize(target_count_);
  std::vector<int> found;
  for (const int source : sources) for_each_target(source, [&](int target) { add_once(target, found); });
  return unmarked(std::move(found));
}

std::vector<int> Fanout::cone(std::span<const int> nodes) {
  is_marked_.resize(target_count_);
  std::vector<int> found;
  for (const int node : nodes) add_once(node, found);
  for (std::size_t next = 0; next < found.size(); ++next)
    for_each_target(found[next], [&](int target) { add_once(target, found); });
  return unmarked(std::move(found));
}

void Fanout::add_once(int target, std::vector<int>& found) {
  if (is_marked_[target]) return;
  is_marked_[target] = true;
  found.push_back(target);
}

std::vector<int> Fanout::unmarked(std::vector<int>&& found) {
  for (const int target : found) is_marked_[target] = false;
  return std::move(found);
}

}  // namespace atlas
