// A problem reduced to what Monte Carlo needs. Slews are fixed, so every table has been looked up already,
// and all that is left is sums and maxima. Early arrivals are negated, which makes their minima maxima too.
//
// A sample's values lie in numbered places. Place 0 is always 0, and places 1 up to 1 + `link_count` are
// those that feedback fills. binding/structs.cpp describes to Python the records that it fills or reads.
#pragma once

#include "timing/layout.hpp"

namespace atlas::sampling {

constexpr int kZeroPlace = 0;

// A candidate arrival: the source's arrival, through a window if there is one, plus the delay times the
// cell's factor.
struct Term {
  double delay;
  int source;  // a place
  int cell;    // or kNone
  int window;  // or kNone
};

struct Window {
  double sign;  // -1 for an early arrival
  double shift, open, cap;
};

// One arrival: the largest of `start` and the terms up to the next step's first.
struct Step {
  double start;
  int first_term;
  int place;
};

// Its slack is `offset` less the two arrivals, but no less than `floor`.
struct Check {
  double offset, floor;
  double capture_sign;  // -1 where the capture is read on the data's own side, min or max
  int data, capture;    // places
  int endpoint;
  int is_hold;
  int after;  // the steps that must have run
};

struct Program {
  const Term* terms;
  const Window* windows;
  const Step* steps;
  const Check* checks;
  const int* link_source;  // the place that each feedback place takes its value from
};

struct Variation {
  double global_sigma, local_sigma;
  unsigned seed;
  unsigned first_sample, last_sample;  // lanes beyond the last repeat it
};

// A sample's worst setup or hold check.
struct Worst {
  double slack;
  int endpoint;
  int unsettled;  // a loop through latches was still gaining time in the last pass allowed
};

// What the GPU's kernels read and write.
struct GpuBatch {
  Program program;
  const int* node_first_step;
  const Variation* variation;
  double* values;  // [places, width]
  double* global;  // [width]
  Worst* partial;  // [slices, width, setup or hold]
  Worst* worst;    // [width, setup or hold]
  int* changed;    // [width] by the last feedback
};

}  // namespace atlas::sampling
