// The packed graph, as the CPU and the GPU both hold it. backends/packed_graph.py builds these arrays.
#pragma once

#include "timing/tables.hpp"

namespace atlas {

// One value for each lane: rise/fall by min/max, in the order rise min, rise max, fall min, fall max.
// A lane never reads another lane of the same node.
template <class T>
struct alignas(4 * sizeof(T)) Quad {
  T lane[4];
};

constexpr int kNone = -1;
constexpr unsigned kNoPredecessor = ~0u;

struct Node {
  int first_arc;
  int first_row;  // a node has one row per tag that can reach it
  int start;      // in `starts`: its start slew, then a launch arrival per row; or kNone
  int routed;     // whether any of its arcs has a route
};

struct alignas(16) Arc {
  int source;
  int source_row;
  int arc_class;
  int route;  // kNone when both ends have the same tags and there is no map
};

// One candidate arrival that an arc brings from a row of its source to a row of its target. An arc's route
// lists them by increasing `to`. Rows count from each node's first.
struct Candidate {
  int to;
  int from;
  int record;  // of a tag map, or kNone
};

template <class Real>
struct MapRecord {
  Quad<Real> shift, open, close, limit, close_slew;
};

// At step k each lane takes the k-th input transition that the class allows it, so a unate arc is one step.
struct ArcClass {
  Quad<int> input[2];  // the input transition, or kNone
  Quad<int> delay;
  Quad<int> slew;
  Quad<int> twins;  // whether the delay and slew tables have the same two axes
  int setup[2];
  int steps;
  int wire;
};

// Python finds the fields of these structs by name: a new one needs a line in binding/structs.cpp.
template <class Real>
struct Layout {
  const int* level_start;
  const Node* nodes;  // [N+1]
  const Arc* arcs;
  const int* route_start;
  const Candidate* candidates;
  const MapRecord<Real>* records;
  const ArcClass* classes;
  Tables<Real> tables;
  const Quad<Real>* wire_delay;  // null when wires are ideal
  const Quad<Real>* wire_slew;
  const Quad<Real>* load;
  const Quad<Real>* starts;
  Quad<Real>* slew;
  Quad<Real>* arrival;
  Quad<unsigned>* predecessor;  // 2 * node + transition
  unsigned* stamp;              // per node: see Epoch
};

// One propagation over the nodes. A node that it changes is stamped `changed`; one that it only queued or
// evaluated is stamped `visited()`. Epochs go up by two, so nothing ever has to be cleared.
struct Epoch {
  unsigned changed;
  int fresh;  // no values have been written yet, so there is nothing to compare with

  ATLAS_INLINE unsigned visited() const { return changed - 1; }
};

}  // namespace atlas
