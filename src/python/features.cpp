// Features as NumPy arrays.
#include <nanobind/stl/map.h>

#include "extraction/finished.h"
#include "extraction/memory_extraction.h"
#include "python/bindings.h"

namespace hmax::python {
namespace {

using Matrix = nb::ndarray<const float, nb::c_contig, nb::device::cpu, nb::ndim<2>>;

nb::tuple to_python(MemoryFeatures features) {
  nb::dict arrays;
  for (std::size_t f = 0; const Field& field : features.fields())
    arrays[nb::cast(field.name)] =
        array_from(std::move(features.matrices[f++]), features.rows(), field.width);
  auto provenance = [stored = features.provenance.text(), record = std::move(features.record)] {
    return stored.empty() && record ? to_text(*record) : stored;
  };
  return nb::make_tuple(arrays, features.paths, features.labels, features.times,
                        nb::cpp_function(std::move(provenance)), features.headings);
}

void borrow_features(MemoryFeatures* self, const Names& fields, const std::vector<Matrix>& arrays,
                     Names paths, Names labels, std::optional<std::vector<double>> times,
                     std::string provenance, std::map<std::string, Names> headings) {
  std::vector<MemoryFeatures::Borrowed> matrices;
  for (std::size_t f = 0; f < fields.size(); ++f) {
    const Matrix& array = arrays.at(f);
    matrices.push_back(
        {{fields[f], static_cast<std::int64_t>(array.shape(1))}, {array.data(), array.size()}});
  }
  new (self) MemoryFeatures(matrices, std::move(paths), std::move(labels), std::move(times),
                            std::move(provenance));
  self->headings = std::move(headings);
}

}  // namespace

void bind_features(nb::module_& module) {
  const nb::class_<Extraction> opaque(module, "Extraction");

  nb::class_<MemoryExtraction>(module, "MemoryExtraction")
      .def(
          "__init__",
          [](MemoryExtraction* self, Extraction& extraction,
             const std::optional<InputRequest>& files) {
            new (self) MemoryExtraction(extraction, files.value_or(InputRequest()));
          },
          nb::keep_alive<1, 2>())
      .def(
          "add",
          [](MemoryExtraction& self, Images& images) {
            return start([&](Observer& observer) { self.add(*images.source, observer); });
          },
          nb::keep_alive<0, 1>(), nb::keep_alive<0, 2>())
      .def("finish", [](MemoryExtraction& self, Names labels) {
        return to_python(self.finish(std::move(labels)));
      });

  module.def("load_features", [](const std::string& path, const std::string& layer) {
    return start(
        [path, layer](Observer& observer) {
          return MemoryFeatures(*open_features(path, layer, observer.warnings()), observer);
        },
        &to_python);
  });

  nb::class_<MemoryFeatures>(module, "MemoryFeatures")
      .def("__init__", &borrow_features, nb::arg(), nb::arg().noconvert(), nb::arg(), nb::arg(),
           nb::arg().none(), nb::arg(), nb::arg(), nb::keep_alive<1, 3>())
      .def(
          "save",
          [](const MemoryFeatures& self, const std::string& path, bool force) {
            return start([&self, path, force](Observer&) { save_features(self, {path, force}); });
          },
          nb::keep_alive<0, 1>());
}

}  // namespace hmax::python
