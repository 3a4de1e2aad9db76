#include <algorithm>
#include <future>

#include "binding/vectors.hpp"

namespace nb = nanobind;
using namespace atlas;
using namespace atlas::binding;
using Blob = VectorIn<uint8_t>;
using Start = VectorIn<int64_t>;

namespace {

// Each search of a large table misses the cache three times, so a batch of them asks for its memory first.
void find_each(NamesView names, std::span<const int32_t> slots, NamesView keys, std::span<int32_t> rows) {
  constexpr size_t kBatch = 32;
  for (size_t first = 0; first < keys.size(); first += kBatch) {
    const std::span batch = rows.subspan(first, std::min(kBatch, keys.size() - first));
    for (size_t at = 0; at < batch.size(); ++at) {
      __builtin_prefetch(&slots[batch[at] = hash_name(keys[first + at]) & (slots.size() - 1)]);
    }
    for (int32_t& row : batch) __builtin_prefetch(&names.start[row = std::max(slots[row], 0)]);
    for (const int32_t row : batch) __builtin_prefetch(names.blob.data() + names.start[row]);
    for (size_t at = 0; at < batch.size(); ++at) batch[at] = find_name(names, slots, keys[first + at]);
  }
}

std::vector<int32_t> find_all(NamesView names, std::span<const int32_t> slots, NamesView keys) {
  constexpr size_t kWorthAThread = 1 << 16;
  std::vector<int32_t> rows(keys.size());
  const size_t own = keys.size() < kWorthAThread ? keys.size() : keys.size() / 2;
  std::future<void> rest;
  if (own < keys.size()) {
    rest = std::async(find_each, names, slots, NamesView{keys.blob, keys.start.subspan(own)},
                      std::span(rows).subspan(own));
    keys.start = keys.start.first(own + 1);
  }
  find_each(names, slots, keys, rows);
  if (rest.valid()) rest.get();
  return rows;
}

}  // namespace

void bind_names(nb::module_& module) {
  module.def("index_names", [](Blob blob, Start start) { return to_numpy(index_names({blob, start})); });
  module.def("find_names",
             [](Blob blob, Start start, VectorIn<int32_t> slots, Blob key_blob, Start key_start) {
               return to_numpy(find_all({blob, start}, slots, {key_blob, key_start}));
             });
  module.def("index_trigrams",
             [](Blob blob, Start start) { return to_numpy(index_trigrams({blob, start})); });
  module.def("match_names", [](Blob blob, Start start, VectorIn<uint64_t> trigrams, nb::bytes pattern,
                               bool hierarchical, bool any_case) {
    return to_numpy(
        match_names({blob, start}, trigrams, {pattern.c_str(), pattern.size()}, hierarchical, any_case));
  });
  module.def("take_names", [](Blob blob, Start start, VectorIn<int32_t> rows, nb::bytes prefix) {
    const NamesView names{blob, start};
    Names taken;
    taken.start.reserve(rows.size() + 1);
    for (const int32_t row : rows) {
      taken.write({prefix.c_str(), prefix.size()});
      taken.add(names[row]);
    }
    return to_numpy(std::move(taken));
  });
}
