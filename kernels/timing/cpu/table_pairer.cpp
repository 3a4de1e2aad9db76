#include "timing/cpu/table_pairer.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "timing/cpu/float_mode.hpp"

namespace atlas {
namespace {

constexpr int kMostPoints = 32;  // the vector search is linear, so longer axes are better bisected
constexpr std::size_t kMostBytes = std::size_t{256} << 20;
constexpr double kBeyondAll = std::numeric_limits<double>::infinity();
constexpr PairedClass kUnpaired{{}, kNone, 0, 0, 0, kNone};

using LanePairs = TablePairer::LanePairs;

// A lane that the class never uses borrows the tables of the other transition, and is masked later.
int lender(const ArcClass& arc_class, int lane) {
  return arc_class.input[0].lane[lane] == kNone ? lane ^ 2 : lane;
}

LanePairs lane_pairs(const ArcClass& arc_class) {
  LanePairs pairs;
  for (int lane = 0; lane < 4; ++lane) {
    const int used = lender(arc_class, lane);
    // With RC wires no arc gives a slew. Its delay table then stands in, and that result is masked too.
    const int delay = arc_class.delay.lane[used], slew = arc_class.slew.lane[used];
    pairs[lane] = {delay, slew == kNoSlew ? delay : slew};
  }
  return pairs;
}

}  // namespace

PairedView TablePairer::extend(const Tables<double>& tables, std::span<const ArcClass> classes) {
  const StandardFloatMode mode;
  tables_ = tables;
  for (const ArcClass& arc_class : classes.subspan(classes_.size())) {
    const auto [entry, added] = class_of_.try_emplace(lane_pairs(arc_class), kUnpaired);
    if (added && has_room() && can_pair(arc_class)) entry->second = add_class(entry->first);
    classes_.push_back(entry->second);
    classes_.back().family = family_of(arc_class, entry->second);
  }
  return {classes_.data(), thresholds_.data(), patches_.data()};
}

bool TablePairer::has_room() const {
  return patches_.size() * sizeof(Patch) + thresholds_.size() * sizeof(Thresholds) < kMostBytes;
}

std::optional<TablePairer::Form> TablePairer::form(int table) const {
  if (table < 0) return std::nullopt;
  const int* shape = tables_.shape + 3LL * table;
  const int* argument = tables_.argument + 3LL * table;
  const auto [fewest, most] = std::minmax(shape[0], shape[1]);
  if (fewest < 2 || most > kMostPoints || shape[2] != 0) return std::nullopt;
  if ((argument[0] == 0) == (argument[1] == 0)) return std::nullopt;
  return Form{shape[0], shape[1], argument[0] == 0};
}

bool TablePairer::can_pair(const ArcClass& arc_class) const {
  std::optional<Form> common;
  for (int lane = 0; lane < 4; ++lane) {
    const int used = lender(arc_class, lane);
    if (!arc_class.twins.lane[used] && arc_class.slew.lane[used] != kNoSlew) return false;
    const auto own = form(arc_class.delay.lane[used]);
    if (!own || (common && own != common)) return false;
    common = own;
  }
  return true;
}

PairedClass TablePairer::add_class(const LanePairs& pairs) {
  const auto [rows, columns, slew_is_first] = *form(pairs[0][0]);
  const int groups = std::max((std::max(rows, columns) - 2 + kGroup - 1) / kGroup, 1);
  const int row_bytes = (columns - 1) * sizeof(Patch), thresholds = add_thresholds(pairs, groups);
  PairedClass added{{},        thresholds,    groups,
                    row_bytes, slew_is_first, is_moderate(pairs) ? thresholds : kNone};
  for (int lane = 0; lane < 4; ++lane) {
    const auto first_use = std::ranges::find(pairs, pairs[lane]) - pairs.begin();
    added.first_patch.lane[lane] =
        first_use < lane ? added.first_patch.lane[first_use] : add_patches(pairs[lane], rows, columns);
  }
  return added;
}

// A library has few different axes, and classes with the same ones share their thresholds.
int TablePairer::add_thresholds(const LanePairs& pairs, int groups) {
  const auto [rows, columns, slew_is_first] = *form(pairs[0][0]);
  std::vector<double> key{double(rows), double(slew_is_first)};
  for (const Pair& pair : pairs) key.insert(key.end(), points(pair[0]), points(pair[0]) + rows + columns);
  const auto [entry, added] = thresholds_of_.try_emplace(std::move(key), thresholds_.size());
  for (int k = 1; added && k <= groups * kGroup; ++k) {
    Thresholds& each = thresholds_.emplace_back();
    for (int lane = 0; lane < 4; ++lane) {
      const double* axes = points(pairs[lane][0]);
      each.first.lane[lane] = k < rows - 1 ? axes[k] : kBeyondAll;
      each.last.lane[lane] = k < columns - 1 ? axes[rows + k] : kBeyondAll;
    }
  }
  return entry->second;
}

bool TablePairer::is_moderate(const LanePairs& pairs) const {
  const auto [rows, columns, slew_is_first] = *form(pairs[0][0]);
  for (const Pair& pair : pairs) {
    for (const int table : pair) {
      const std::span numbers(points(table), rows + columns + rows * columns);
      if (std::ranges::any_of(numbers, [](double x) { return std::abs(x) >= kModerate; })) return false;
    }
    const double* axes = points(pair[0]);
    for (int at = 1; at < rows + columns; ++at) {
      if (at != rows && axes[at] - axes[at - 1] <= 1 / kModerate) return false;
    }
  }
  return true;
}

// With two steps, merging would change which input transition wins a tie.
int TablePairer::family_of(const ArcClass& arc_class, const PairedClass& pair) {
  if (pair.family == kNone || arc_class.steps != 1 || arc_class.wire) return kNone;
  const int* input = arc_class.input[0].lane;
  const long long* patch = pair.first_patch.lane;
  const FamilyKey key{pair.family,         input[0],           input[2],
                      arc_class.setup[0],  arc_class.setup[1], patch[1] - patch[0],
                      patch[2] - patch[0], patch[3] - patch[0]};
  return families_.try_emplace(key, families_.size()).first->second;
}

long long TablePairer::add_patches(const Pair& pair, int rows, int columns) {
  const long long first_byte = patches_.size() * sizeof(Patch);
  for (int row = 0; row < rows - 1; ++row) {
    for (int column = 0; column < columns - 1; ++column) {
      const double *first = points(pair[0]) + row, *last = points(pair[0]) + rows + column;
      Patch patch{{first[0], last[0]}, {first[1] - first[0], last[1] - last[0]}, {}};
      for (int line = 0; line < 2; ++line) {
        for (int table = 0; table < 2; ++table) {
          const double* value = points(pair[table]) + rows + columns + (row + line) * columns + column;
          patch.lines[line].low[table] = value[0];
          patch.lines[line].span[table] = value[1] - value[0];
        }
      }
      patches_.push_back(patch);
    }
  }
  return first_byte;
}

}  // namespace atlas
