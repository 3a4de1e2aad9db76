// What numpy does slowly on large arrays: it widens 32-bit indices first, and it uses one core.
#include <cstring>
#include <future>

#include "binding/vectors.hpp"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace nb = nanobind;
using namespace atlas::binding;

namespace {

template <class T>
using Rows = nb::ndarray<T, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using Ids = std::span<const int32_t>;

constexpr size_t kWorthAThread = 1 << 18;

// A negative index counts from the end, as in numpy.
size_t row_at(int32_t index, size_t count) {
  const size_t row = index < 0 ? count + index : index;
  if (row >= count) throw std::out_of_range("an index lies outside its array");
  return row;
}

template <size_t kWidth>
void copy_rows(const uint8_t* values, size_t count, Ids indices, uint8_t* out) {
  for (const int32_t index : indices) {
    std::memcpy(out, values + kWidth * row_at(index, count), kWidth);
    out += kWidth;
  }
}

// out = values[indices], for rows of 1, 4 or 32 bytes.
void gather(Rows<const uint8_t> values, Ids indices, Rows<uint8_t> out) {
  const size_t width = values.shape(1), count = values.shape(0);
  const auto copy = width == 1 ? copy_rows<1> : width == 4 ? copy_rows<4> : copy_rows<32>;
  if ((width != 1 && width != 4 && width != 32) || out.shape(0) != indices.size() || out.shape(1) != width)
    throw std::invalid_argument("the arrays do not fit");
  if (indices.size() < kWorthAThread) return copy(values.data(), count, indices, out.data());
  const nb::gil_scoped_release unlock;
  const size_t half = indices.size() / 2;
  auto second = std::async(copy, values.data(), count, indices.subspan(half), out.data() + half * width);
  copy(values.data(), count, indices.first(half), out.data());
  second.get();
}

// totals[bins[i]] += values[indices[i]] for each i in turn, for rows of four.
void add_quads(Rows<double> totals, Ids bins, Rows<const double> values, Ids indices) {
  if (totals.shape(1) != 4 || values.shape(1) != 4 || bins.size() != indices.size())
    throw std::invalid_argument("the arrays do not fit");
  const nb::gil_scoped_release unlock;
  for (size_t item = 0; item < bins.size(); ++item) {
    const double* value = values.data() + 4 * row_at(indices[item], values.shape(0));
    double* total = totals.data() + 4 * row_at(bins[item], totals.shape(0));
    for (int column = 0; column < 4; ++column) total[column] += value[column];
  }
}

// Lowering makes and drops hundreds of arrays of some megabytes. By default glibc hands each back to the
// system, which then has to clear every page again for the next.
void keep_freed_memory([[maybe_unused]] bool of_any_size) {
#ifdef __GLIBC__
  mallopt(M_ARENA_MAX, 1);              // so that what a reader's thread frees serves the others
  mallopt(M_MMAP_THRESHOLD, 32 << 20);  // the most that it allows
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  if (of_any_size) mallopt(M_MMAP_MAX, 0);
#endif
}

}  // namespace

void bind_bulk(nb::module_& module) {
  using namespace nb::literals;
  module.def("gather", &gather, "values"_a, "indices"_a, "out"_a.noconvert());
  module.def("add_quads", &add_quads, "totals"_a.noconvert(), "bins"_a, "values"_a, "indices"_a);
  module.def("keep_freed_memory", &keep_freed_memory, "of_any_size"_a);
}
