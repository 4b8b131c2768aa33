// The extension hmax._native, which hmax/_native.pyi describes. It only passes requests to the
// jobs.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "core/limits.h"
#include "core/option_names.h"
#include "engine/device.h"
#include "model_files/model_file.h"
#include "python/strings.h"
#include "python/task.h"
#include "sources/image_source.h"
#include "sources/inputs.h"

namespace hmax::python {

namespace nb = nanobind;

using Names = std::vector<std::string>;
/// Each is an assignment, and the option that it came from, if any.
using Settings = std::vector<std::pair<std::string, std::string>>;
using Stack = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu, nb::ndim<4>>;

struct Images {
  std::unique_ptr<ImageSource> source;
  InputRequest inputs;        ///< Empty for arrays.
  std::vector<Stack> stacks;  ///< What the source borrows.
};

void bind_images(nb::module_& module);
void bind_models(nb::module_& module);
void bind_features(nb::module_& module);
void bind_classifiers(nb::module_& module);

std::vector<Setting> settings_of(const Settings& given);
/// Those that are neither generated nor built in.
Dictionary own_banks(const Model& model);

template <class Number>
Number checked(const std::string& option, Number value, Limits<Number> limits) {
  if (value >= limits.least && value <= limits.most) return value;
  throw UsageError(text(option_name(option), " should be from ", limits.least, " to ", limits.most,
                        ", not ", value));
}

template <class Number>
std::optional<Number> checked(const std::string& option, std::optional<Number> value,
                              Limits<Number> limits) {
  return value ? std::optional(checked(option, *value, limits)) : std::nullopt;
}

/// NumPy takes the values over, without a copy.
template <class Values>
nb::object array_from(Values values, std::int64_t rows, std::int64_t width) {
  auto owned = std::make_unique<Values>(std::move(values));
  auto* data = owned->data();
  const nb::capsule owner(owned.release(), [](void* held) noexcept {
    std::default_delete<Values>()(static_cast<Values*>(held));
  });
  return nb::ndarray<nb::numpy, std::remove_pointer_t<decltype(data)>>(
             data, {static_cast<std::size_t>(rows), static_cast<std::size_t>(width)}, owner)
      .cast();
}

}  // namespace hmax::python
