// Tables rearranged for the vector paths.
//
// In real libraries an arc's delay and slew tables have the same two axes, source slew and load. Such a pair
// is interleaved, so that one search and one weight per axis serve both, for four lanes at once. Every other
// class is looked up lane by lane. Both ways give the same bits.
#pragma once

#include <span>
#include <vector>

#include "timing/layout.hpp"

namespace atlas {

// The k-th point of each lane's two axes.
struct alignas(64) AxisPoints {
  Quad<double> first, last;
};

struct PairedClass {
  Quad<long long> values;  // per lane, where its [first axis, last axis, (delay, slew)] values begin
  int points;              // where its AxisPoints begin, or kNone when the class is not paired
  int first_count, last_count;
  int slew_is_first;
};

struct PairedView {
  const PairedClass* classes;
  const AxisPoints* points;
  const double* values;
};

struct PairedTables {
  std::vector<PairedClass> classes;
  std::vector<AxisPoints> points;
  std::vector<double> values;

  PairedView view() const { return {classes.data(), points.data(), values.data()}; }
};

PairedTables pair_tables(const Tables<double>& tables, std::span<const ArcClass> classes);

}  // namespace atlas
