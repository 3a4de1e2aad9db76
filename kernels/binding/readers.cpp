// The Liberty and Verilog readers. Text crosses as bytes, since an input need not be valid UTF-8.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "binding/records.hpp"
#include "liberty/scan.hpp"
#include "verilog/link.hpp"

namespace nb = nanobind;
using namespace atlas;
using namespace atlas::binding;

namespace {

// The kind, the message and the hint of each.
nb::tuple to_tuples(const Faults& faults) {
  nb::list all;
  for (const Fault& fault : faults)
    all.append(nb::make_tuple(int(fault.kind), to_str(fault.message), to_str(fault.hint)));
  return nb::tuple(all);
}

template <class T>
nb::bytes to_bytes(const std::vector<T>& values) {
  return nb::bytes(values.data(), values.size() * sizeof(T));
}

// The columns are memoryviews and not arrays, so that a scan can end before numpy has been imported.
Record scan_liberty(Text text, const std::string& file, const std::vector<std::string>& kept_groups,
                    const std::vector<std::string>& kept_cells) {
  liberty::Statements statements =
      unlocked([&] { return liberty::scan(view_of(text), file, kept_groups, kept_cells); });
  nb::list words;
  for (size_t word = 0; word < statements.words.size(); ++word) words.append(to_str(statements.words[word]));
  Record record;
  record["words"] = words;
  record["numbers"] = to_bytes(statements.numbers);
  const nb::handle memoryview(&PyMemoryView_Type);
#define PUT(field, format) record[#field] = memoryview(to_bytes(statements.field)).attr("cast")(format)
  PUT(keyword, "i"), PUT(arguments, "i"), PUT(line, "i"), PUT(end, "i"), PUT(number_start, "q");
#undef PUT
  return record;
}

// Used in this order: `read` each file, `resolve` once, `flatten` once.
class VerilogReader {
 public:
  size_t read(Text text, const std::string& file) {
    const size_t before = netlist_.modules.size();
    nb::gil_scoped_release unlock;
    verilog::parse(view_of(text), file, netlist_);
    return netlist_.modules.size() - before;
  }

  std::vector<std::string> resolve(const std::string& top, const std::vector<std::string>& library_names) {
    resolution_ = verilog::resolve(netlist_, top, library_names);
    std::vector<std::string> used;
    for (const int32_t symbol : resolution_.library_cells) used.emplace_back(netlist_.symbols[symbol]);
    return used;
  }

  Record flatten(const std::vector<verilog::LibraryCell>& cells) {
    verilog::Design design = unlocked([&] { return verilog::flatten(netlist_, resolution_, cells); });
    Record record = record_of(FIELDS(
        design, port_names, instance_names, scope_names, boundary_names, segment_names, port_direction,
        boundary_direction, net_constant, net_segment, instance_cell, instance_scope, instance_line,
        pin_start, pin_net, pin_segment, scope_module, boundary_scope, boundary_inside, boundary_outside,
        segment_scope, segment_form, segment_constant, segment_alias, segment_net, power_segment));
    nb::list modules, black_boxes;
    for (const verilog::Module& module : netlist_.modules) {
      modules.append(nb::make_tuple(to_str(netlist_.symbols[module.name]), to_str(module.file)));
    }
    for (size_t box = 0; box < design.black_box_pins.size(); ++box) {
      const std::string_view name = netlist_.symbols[resolution_.black_boxes[box]];
      black_boxes.append(nb::make_tuple(to_str(name), to_numpy(std::move(design.black_box_pins[box]))));
    }
    record["modules"] = modules;
    record["black_boxes"] = black_boxes;
    record["warnings"] = to_tuples(design.warnings);
    return record;
  }

 private:
  verilog::Netlist netlist_;
  verilog::Resolution resolution_;
};

}  // namespace

void bind_readers(nb::module_& module) {
  // It has an argument for each fault.
  const nb::exception<Fault> read_error(module, "ReadError");
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Fault& fault) {
          PyErr_SetObject(static_cast<PyObject*>(type), to_tuples({fault}).ptr());
        } catch (const Faults& faults) {
          PyErr_SetObject(static_cast<PyObject*>(type), to_tuples(faults).ptr());
        }
      },
      read_error.ptr());

  // Any buffer of bytes serves as a `Text`.
  module.def("scan_liberty", &scan_liberty,
             nb::sig("def scan_liberty(text: bytes | bytearray, file: str, groups: list[str], cells: "
                     "list[str], /) -> dict[str, typing.Any]"));
  nb::class_<verilog::CellPort>(module, "CellPort").def(nb::init<std::string, std::vector<int32_t>, bool>());
  nb::class_<verilog::LibraryCell>(module, "LibraryCell")
      .def(nb::init<int32_t, std::vector<verilog::CellPort>>());
  nb::class_<VerilogReader>(module, "VerilogReader")
      .def(nb::init<>())
      .def(nb::init<const VerilogReader&>())
      .def("read", &VerilogReader::read,
           nb::sig("def read(self, text: bytes | bytearray, file: str, /) -> int"))
      .def("resolve", &VerilogReader::resolve)
      .def("flatten", &VerilogReader::flatten);
}
