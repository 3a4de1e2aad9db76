#include "binding/vectors.hpp"
#include "report/csv.hpp"
#include "report/patterns.hpp"

namespace nb = nanobind;
using namespace atlas;
using namespace atlas::binding;

void bind_report(nb::module_& module) {
  module.def("match_paths",
             [](VectorIn<uint8_t> blob, VectorIn<int64_t> start, nb::bytes pattern, bool or_inside) {
               return to_numpy(match_paths({blob, start}, {pattern.c_str(), pattern.size()}, or_inside));
             });
  module.def("format_csv",
             [](VectorIn<uint8_t> blob, VectorIn<int64_t> start, VectorIn<double> numbers,
                VectorIn<int32_t> words, VectorIn<uint8_t> word_blob, VectorIn<int64_t> word_start) {
               const std::string text = format_csv({blob, start}, numbers, words, {word_blob, word_start});
               return nb::bytes(text.data(), text.size());
             });
}
