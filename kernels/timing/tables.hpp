// Table look-up. NVRTC compiles this header too, so it includes nothing.
#pragma once

// Forced inlining also keeps a copy compiled for a wider instruction set from being linked into other paths.
#ifdef __CUDACC__
#define ATLAS_INLINE __device__ __forceinline__
#else
#define ATLAS_INLINE inline __attribute__((always_inline))
#endif

namespace atlas {

constexpr int kZeroTable = -1;
constexpr int kNoSlew = -2;

// The four table arrays of a validated problem.
template <class Real>
struct Tables {
  const int* shape;     // [T, 3]
  const int* argument;  // [T, 3]
  const long long* start;
  const Real* data;
};

template <class Value>
struct ArcTiming {
  Value delay;
  Value slew;
};

// These serve numbers and vectors alike. The order of their operations is part of the file format. A `span`
// is the upper neighbour less the lower, which rounds the same whenever it is worked out.
template <class Value>
ATLAS_INLINE Value weight(Value x, Value low, Value span) {
  return (x - low) / span;
}

template <class Value>
ATLAS_INLINE Value along(Value low, Value span, Value w) {
  return low + span * w;
}

template <class Value>
ATLAS_INLINE Value blend(Value low, Value high, Value w) {
  return along(low, high - low, w);
}

// Where an argument falls on one axis. `step` is 0 on an axis of one point, whose neighbours coincide.
template <class Real>
struct Interval {
  int index;
  int step;
  Real w;
};

template <class Real>
ATLAS_INLINE Interval<Real> find_interval(const Real* points, int count, Real x) {
  if (count == 1) return {0, 0, Real(0)};
  int index = 0;
  for (int left = count - 1; left > 1;) {
    const int half = left / 2;
    index += x > points[index + half] ? half : 0;
    left -= half;
  }
  return {index, 1, weight(x, points[index], points[index + 1] - points[index])};
}

template <class Real>
ATLAS_INLINE Real blend_line(const Real* line, Interval<Real> at) {
  return blend(line[at.index], line[at.index + at.step], at.w);
}

template <class Real>
ATLAS_INLINE Real blend_plane(const Real* plane, Interval<Real> row, Interval<Real> column, int columns) {
  const Real* line = plane + row.index * columns;
  return blend(blend_line(line, column), blend_line(line + row.step * columns, column), row.w);
}

// The value of a table at its three arguments. A negative table is the constant 0.
template <class Real>
ATLAS_INLINE Real look_up(const Tables<Real>& tables, int table, Real x0, Real x1, Real x2) {
  if (table < 0) return Real(0);
  const int* shape = tables.shape + 3LL * table;
  const int* argument = tables.argument + 3LL * table;
  const Real* points = tables.data + tables.start[table];
  const int m0 = shape[0], m1 = shape[1], m2 = shape[2];
  const Real* values = points + m0 + m1 + m2;
  if (m0 == 0) return values[0];

  const int a0 = argument[0], a1 = argument[1], a2 = argument[2];
  const auto first = find_interval(points, m0, a0 == 0 ? x0 : a0 == 1 ? x1 : x2);
  if (m1 == 0) return blend_line(values, first);
  const auto second = find_interval(points + m0, m1, a1 == 0 ? x0 : a1 == 1 ? x1 : x2);
  if (m2 == 0) return blend_plane(values, first, second, m1);
  const auto third = find_interval(points + m0 + m1, m2, a2 == 0 ? x0 : a2 == 1 ? x1 : x2);
  const Real* plane = values + first.index * m1 * m2;
  return blend(blend_plane(plane, second, third, m2),
               blend_plane(plane + first.step * m1 * m2, second, third, m2), first.w);
}

// An arc's two tables where they have the same two axes, which are then searched once.
template <class Real>
ATLAS_INLINE ArcTiming<Real> look_up_twins(const Tables<Real>& tables, int delay_table, int slew_table,
                                           Real slew, Real load) {
  const int* shape = tables.shape + 3LL * delay_table;
  const int* argument = tables.argument + 3LL * delay_table;
  const Real* points = tables.data + tables.start[delay_table];
  const int m0 = shape[0], m1 = shape[1];
  const Real* slews = tables.data + tables.start[slew_table] + m0 + m1;
  const auto first = find_interval(points, m0, argument[0] == 0 ? slew : load);
  const auto second = find_interval(points + m0, m1, argument[1] == 0 ? slew : load);
  return {blend_plane(points + m0 + m1, first, second, m1), blend_plane(slews, first, second, m1)};
}

}  // namespace atlas
