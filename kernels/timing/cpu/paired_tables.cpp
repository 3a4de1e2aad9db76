#include "timing/cpu/paired_tables.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <optional>

namespace atlas {
namespace {

constexpr int kMostPoints = 32;  // the vector search is linear, so longer axes are better bisected
constexpr std::size_t kMostBytes = std::size_t{256} << 20;
constexpr PairedClass kUnpaired{{}, kNone, 0, 0, 0};

using Pair = std::array<int, 2>;  // a delay table and a slew table
using LanePairs = std::array<Pair, 4>;

// A lane that the class never uses borrows the tables of the other transition, and is masked later.
LanePairs lane_pairs(const ArcClass& arc_class) {
  LanePairs pairs;
  for (int lane = 0; lane < 4; ++lane) {
    const int used = arc_class.input[0].lane[lane] == kNone ? lane ^ 2 : lane;
    pairs[lane] = {arc_class.delay.lane[used], arc_class.slew.lane[used]};
  }
  return pairs;
}

class Pairer {
 public:
  explicit Pairer(const Tables<double>& tables) : tables_(tables) {}

  PairedTables pair(std::span<const ArcClass> classes) {
    std::map<LanePairs, PairedClass> known;
    for (const ArcClass& arc_class : classes) {
      const auto [entry, added] = known.try_emplace(lane_pairs(arc_class), kUnpaired);
      if (added && has_room() && can_pair(entry->first)) entry->second = add_class(entry->first);
      paired_.classes.push_back(entry->second);
    }
    return std::move(paired_);
  }

 private:
  struct Form {
    int first_count, last_count;
    bool slew_is_first;
    bool operator==(const Form&) const = default;
  };

  const double* points(int table) const { return tables_.data + tables_.start[table]; }

  bool has_room() const {
    return paired_.values.size() * sizeof(double) + paired_.points.size() * sizeof(AxisPoints) < kMostBytes;
  }

  std::optional<Form> form(int table) const {
    if (table < 0) return std::nullopt;
    const int* shape = tables_.shape + 3LL * table;
    const int* argument = tables_.argument + 3LL * table;
    const auto [fewest, most] = std::minmax(shape[0], shape[1]);
    if (shape[2] != 0 || fewest < 2 || most > kMostPoints) return std::nullopt;
    if ((argument[0] == 0) == (argument[1] == 0)) return std::nullopt;
    return Form{shape[0], shape[1], argument[0] == 0};
  }

  bool can_pair(const LanePairs& pairs) const {
    const auto common = form(pairs[0][0]);
    return common && std::all_of(pairs.begin(), pairs.end(), [&](const Pair& pair) {
             const auto [delay, slew] = pair;
             const int count = common->first_count + common->last_count;
             return form(delay) == common && form(slew) == common &&
                    std::equal(points(delay), points(delay) + count, points(slew));
           });
  }

  PairedClass add_class(const LanePairs& pairs) {
    const Form shape = *form(pairs[0][0]);
    const int first_point = static_cast<int>(paired_.points.size());
    paired_.points.resize(first_point + std::max(shape.first_count, shape.last_count));
    PairedClass added{{}, first_point, shape.first_count, shape.last_count, shape.slew_is_first};
    AxisPoints* axes = paired_.points.data() + first_point;
    for (int lane = 0; lane < 4; ++lane) {
      const double* source = points(pairs[lane][0]);
      for (int k = 0; k < shape.first_count; ++k) axes[k].first.lane[lane] = source[k];
      for (int k = 0; k < shape.last_count; ++k) axes[k].last.lane[lane] = source[shape.first_count + k];
      added.values.lane[lane] = add_values(pairs[lane], shape);
    }
    return added;
  }

  long long add_values(const Pair& pair, Form shape) {
    const auto [entry, added] = values_of_.try_emplace(pair, paired_.values.size());
    const int skipped = shape.first_count + shape.last_count;
    for (int k = 0; added && k < shape.first_count * shape.last_count; ++k) {
      for (const int table : pair) paired_.values.push_back(points(table)[skipped + k]);
    }
    return entry->second;
  }

  const Tables<double>& tables_;
  std::map<Pair, long long> values_of_;
  PairedTables paired_;
};

}  // namespace

PairedTables pair_tables(const Tables<double>& tables, std::span<const ArcClass> classes) {
  return Pairer(tables).pair(classes);
}

}  // namespace atlas
