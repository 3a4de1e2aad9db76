#include "binding/vectors.hpp"

namespace nb = nanobind;
using namespace atlas;
using namespace atlas::binding;
using Blob = VectorIn<uint8_t>;
using Start = VectorIn<int64_t>;

void bind_names(nb::module_& module) {
  module.def("index_names",
             [](Blob blob, Start start) { return to_numpy(index_names({span_of(blob), span_of(start)})); });
  module.def(
      "find_names", [](Blob blob, Start start, VectorIn<int32_t> slots, Blob key_blob, Start key_start) {
        const NamesView names{span_of(blob), span_of(start)}, keys{span_of(key_blob), span_of(key_start)};
        std::vector<int32_t> rows(keys.size());
        for (size_t key = 0; key < keys.size(); ++key)
          rows[key] = find_name(names, span_of(slots), keys[key]);
        return to_numpy(std::move(rows));
      });
  module.def("index_trigrams", [](Blob blob, Start start) {
    return to_numpy(index_trigrams({span_of(blob), span_of(start)}));
  });
  module.def("match_names", [](Blob blob, Start start, VectorIn<uint64_t> trigrams, nb::bytes pattern,
                               bool hierarchical, bool any_case) {
    const NamesView names{span_of(blob), span_of(start)};
    return to_numpy(
        match_names(names, span_of(trigrams), {pattern.c_str(), pattern.size()}, hierarchical, any_case));
  });
  module.def("take_names", [](Blob blob, Start start, VectorIn<int32_t> rows, nb::bytes prefix) {
    const NamesView names{span_of(blob), span_of(start)};
    Names taken;
    taken.start.reserve(rows.size() + 1);
    for (const int32_t row : span_of(rows)) {
      taken.write({prefix.c_str(), prefix.size()});
      taken.add(names[row]);
    }
    return to_numpy(std::move(taken));
  });
}
