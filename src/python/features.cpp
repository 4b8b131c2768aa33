// Features as NumPy arrays.
#include "jobs/feature_builder.h"
#include "python/bindings.h"

namespace hmax::python {
namespace {

using Matrix = nb::ndarray<const float, nb::c_contig, nb::device::cpu, nb::ndim<2>>;

nb::tuple to_python(HeldFeatures held) {
  nb::dict arrays;
  for (std::size_t f = 0; f < held.fields.size(); ++f) {
    arrays[nb::cast(held.fields[f].name)] =
        array_from(std::move(held.matrices[f]), held.names.rows(), held.fields[f].width);
  }
  return nb::make_tuple(arrays, held.names.paths, held.names.labels, held.times,
                        nb::cpp_function([make = std::move(held.provenance)] { return make(); }));
}

void borrow_features(BorrowedFeatures* self, const Names& fields, const std::vector<Matrix>& arrays,
                     Names paths, Names labels, std::optional<std::vector<double>> times,
                     std::string provenance) {
  std::vector<BorrowedFeatures::Matrix> matrices;
  for (std::size_t f = 0; f < fields.size(); ++f) {
    const Matrix& array = arrays.at(f);
    matrices.push_back(
        {{fields[f], static_cast<std::int64_t>(array.shape(1))}, {array.data(), array.size()}});
  }
  new (self) BorrowedFeatures(std::move(matrices), {std::move(paths), std::move(labels)},
                              std::move(times), std::move(provenance));
}

}  // namespace

void bind_features(nb::module_& module) {
  const nb::class_<ReadyModel> opaque(module, "ReadyModel");

  nb::class_<FeatureBuilder>(module, "FeatureBuilder")
      .def(
          "__init__",
          [](FeatureBuilder* self, ReadyModel& model, const std::optional<InputRequest>& files) {
            new (self) FeatureBuilder(model, files.value_or(InputRequest()));
          },
          nb::keep_alive<1, 2>())
      .def(
          "add",
          [](FeatureBuilder& self, Images& images) {
            return start([&](Observer& observer) { self.add(*images.source, observer); });
          },
          nb::keep_alive<0, 1>(), nb::keep_alive<0, 2>())
      .def("finish", [](FeatureBuilder& self, const Names& labels) {
        return to_python(self.finish(labels));
      });

  module.def("load_features", [](const std::string& path) {
    return start([path](Observer& observer) { return load_features(path, observer); }, &to_python);
  });

  nb::class_<BorrowedFeatures>(module, "BorrowedFeatures")
      .def("__init__", &borrow_features, nb::arg(), nb::arg().noconvert(), nb::arg(), nb::arg(),
           nb::arg().none(), nb::arg(), nb::keep_alive<1, 3>())
      .def(
          "save",
          [](const BorrowedFeatures& self, const std::string& path, bool force) {
            return start(
                [&self, path, force](Observer&) { save_features(self, path, existing_if(force)); });
          },
          nb::keep_alive<0, 1>());
}

}  // namespace hmax::python
