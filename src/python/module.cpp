// The module, its errors, and what all of its parts take.
#include "python/bindings.h"
#include "system/cpus.h"
#include "system/version.h"

namespace hmax::python {
namespace {

void raise_as(const char* type, const Error& error) {
  PyErr_SetObject(nb::module_::import_("hmax._errors").attr(type).ptr(),
                  nb::cast(spell_as_keywords(error.what())).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const UsageError& error) {
    raise_as("UsageError", error);
  } catch (const ImageError& error) {
    raise_as("ImageError", error);
  } catch (const Error& error) {
    raise_as("Error", error);
  }
}

void bind_basics(nb::module_& module) {
  module.def("version", [] { return std::string(version()); });
  module.def("available_cpus", &available_cpus);
  module.def("preset_names", &preset_names);
  module.def("describe_devices", &describe_devices, nb::call_guard<nb::gil_scoped_release>());

  nb::class_<Task>(module, "Task")
      .def("wait", &Task::wait)
      .def("cancel", &Task::cancel)
      .def("result", &Task::result)
      .def("take_remarks", &Task::take_remarks)
      .def("progress", &Task::progress);

  nb::class_<DeviceRequest>(module, "Device")
      .def("__init__",
           [](DeviceRequest* self, const std::string& name, std::optional<int> threads) {
             new (self) DeviceRequest{name, checked("threads", threads, kThreadLimits).value_or(0)};
           });
}

}  // namespace

std::vector<Setting> settings_of(const Settings& given) {
  std::vector<Setting> settings;
  settings.reserve(given.size());
  for (const auto& [assignment, option] : given) settings.push_back({assignment, option});
  return settings;
}

}  // namespace hmax::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param): nanobind declares it.
  using namespace hmax::python;
  // Other libraries keep objects alive past the interpreter's end, which is no fault.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  bind_basics(module);
  bind_images(module);
  bind_features(module);
  bind_models(module);
  bind_classifiers(module);
}
