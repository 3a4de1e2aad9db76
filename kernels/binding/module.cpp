// The one private extension, atlas_cli._native. Each subject binds its names in a file of its own.
#include <nanobind/nanobind.h>

void bind_arcs(nanobind::module_& module);
void bind_bulk(nanobind::module_& module);
void bind_structs(nanobind::module_& module);
void bind_lowering(nanobind::module_& module);
void bind_signoff(nanobind::module_& module);
void bind_names(nanobind::module_& module);
void bind_report(nanobind::module_& module);
void bind_timing(nanobind::module_& module);
void bind_sampling(nanobind::module_& module);
void bind_readers(nanobind::module_& module);
void bind_wires(nanobind::module_& module);
void bind_exports(nanobind::module_& module);
void bind_edits(nanobind::module_& module);

NB_MODULE(_native, module) {
  module.doc() = "Internal: the native inner loops of Atlas.";
  // The command skips the last garbage collection, so objects that an error held would be reported.
  nanobind::set_leak_warnings(false);
  bind_arcs(module);
  bind_bulk(module);
  bind_structs(module);
  bind_lowering(module);
  bind_signoff(module);
  bind_names(module);
  bind_report(module);
  bind_timing(module);
  bind_sampling(module);
  bind_readers(module);
  bind_wires(module);
  bind_exports(module);
  bind_edits(module);
}
