// Makes the paired tables of paired_tables.hpp, and adds to them when an edit brings a new library cell.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "timing/paired_tables.hpp"

namespace atlas {

class TablePairer {
 public:
  using Pair = std::array<int, 2>;  // a delay table and a slew table
  using LanePairs = std::array<Pair, 4>;

  // Pairs the classes that come after those of the earlier calls. The view is valid until the next call.
  PairedView extend(const Tables<double>& tables, std::span<const ArcClass> classes);

  std::span<const Thresholds> thresholds() const { return thresholds_; }
  std::span<const Patch> patches() const { return patches_; }

 private:
  using FamilyKey = std::array<long long, 8>;

  struct Form {
    int first_count, last_count;
    bool slew_is_first;

    bool operator==(const Form&) const = default;
  };

  const double* points(int table) const { return tables_.data + tables_.start[table]; }
  bool has_room() const;
  std::optional<Form> form(int table) const;
  bool can_pair(const ArcClass& arc_class) const;
  PairedClass add_class(const LanePairs& pairs);
  int add_thresholds(const LanePairs& pairs, int groups);
  bool is_moderate(const LanePairs& pairs) const;
  int family_of(const ArcClass& arc_class, const PairedClass& pair);
  long long add_patches(const Pair& pair, int rows, int columns);

  Tables<double> tables_{};
  std::map<LanePairs, PairedClass> class_of_;  // whose `family` tells only its axes apart
  std::map<std::vector<double>, int> thresholds_of_;
  std::map<FamilyKey, int> families_;
  std::vector<PairedClass> classes_;
  std::vector<Thresholds> thresholds_;
  std::vector<Patch> patches_;
};

}  // namespace atlas
