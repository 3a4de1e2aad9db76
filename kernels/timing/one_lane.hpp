// One lane of a node at a time: what a GPU thread computes, and the CPU's portable path.
#pragma once

#include "timing/node.hpp"

namespace atlas {

#ifdef __CUDACC__
ATLAS_INLINE double infinity() { return __longlong_as_double(0x7ff0000000000000LL); }
ATLAS_INLINE double square_root(double x) { return __dsqrt_rn(x); }
ATLAS_INLINE float square_root(float x) { return __fsqrt_rn(x); }
#else
ATLAS_INLINE double infinity() { return __builtin_inf(); }
ATLAS_INLINE double square_root(double x) { return __builtin_sqrt(x); }
#endif

template <class RealType, int Widest>
struct OneLane {
  using Real = RealType;
  using Value = Real;
  using Mask = bool;
  using Link = unsigned;
  using Input = int;
  static constexpr int kWidest = Widest;

  int lane;

  ATLAS_INLINE bool late() const { return lane & 1; }
  ATLAS_INLINE Real absent() const { return Real(late() ? -infinity() : infinity()); }
  ATLAS_INLINE bool better(Real a, Real b) const { return late() ? a > b : a < b; }
  ATLAS_INLINE bool finite(Real x) const { return (x < Real(infinity())) & (x > Real(-infinity())); }
  ATLAS_INLINE Real root(Real x) const { return square_root(x); }

  ATLAS_INLINE bool any(bool mask) const { return mask; }
  ATLAS_INLINE bool but_not(bool mask, bool excluded) const { return mask & !excluded; }
  template <class T>
  ATLAS_INLINE T select(bool mask, T yes, T no) const {
    return mask ? yes : no;
  }

  template <class T>
  ATLAS_INLINE T load(const Quad<T>& quad) const {
    return quad.lane[lane];
  }
  template <class T>
  ATLAS_INLINE void store(Quad<T>& quad, T value) const {
    quad.lane[lane] = value;
  }

  // A lane that a step leaves out has the input kNone, which reads as "fall" and is then masked.
  ATLAS_INLINE int input(const Quad<int>& inputs) const { return load(inputs); }
  ATLAS_INLINE bool allowed(int input) const { return input != kNone; }
  ATLAS_INLINE Real load_input(const Quad<Real>& quad, int input) const {
    return quad.lane[2 * (input & 1) + late()];
  }
  ATLAS_INLINE unsigned no_link() const { return kNoPredecessor; }
  ATLAS_INLINE unsigned link(int source, int input) const { return 2u * source + (input & 1); }

  ATLAS_INLINE int next_arc(int arc) const { return arc + 1; }
  ATLAS_INLINE bool gives_slew(const ArcClass& arc_class) const { return load(arc_class.slew) != kNoSlew; }
  ATLAS_INLINE ArcTiming<Real> cell_timing(const Tables<Real>& tables, const ArcClass& arc_class, Real slew,
                                           Real node_load, ArcStep = {}) const {
    const int delay_table = load(arc_class.delay), slew_table = load(arc_class.slew);
    if (load(arc_class.twins)) return look_up_twins(tables, delay_table, slew_table, slew, node_load);
    return {look_up(tables, delay_table, slew, node_load, node_load),
            look_up(tables, slew_table, slew, node_load, node_load)};
  }
  ATLAS_INLINE Real setup(const Tables<Real>& tables, const ArcClass& arc_class, int step, Real close_slew,
                          Real slew, Real node_load) const {
    return look_up(tables, arc_class.setup[input(arc_class.input[step]) & 1], close_slew, slew, node_load);
  }
};

}  // namespace atlas
