// Features in .npz, .mat and HDF5.
#include <algorithm>
#include <cmath>
#include <iomanip>

#include "core/message.h"
#include "core/option_names.h"
#include "core/prefer.h"
#include "features/feature_readers.h"

namespace hmax {
namespace {

class NamedArrayFeatures final : public Features {
 public:
  NamedArrayFeatures(std::unique_ptr<ArrayFile> arrays, const std::string& wanted_layer)
      : arrays_(std::move(arrays)) {
    name = arrays_->name();
    if (arrays_->has("provenance")) {
      const auto stored = arrays_->open("provenance")->as_text();
      if (stored && stored->size() == 1) take_provenance(stored->front());
    }
    if (arrays_->has("paths")) paths = names_in("paths");
    if (arrays_->has("labels")) labels = names_in("labels");
    if (!layers.empty() && arrays_->has(kTimesArray) &&
        std::ranges::count(layers, kTimesArray, &Field::name) == 0) {
      times = arrays_->open(kTimesArray)->doubles();
    }
    if (layers.empty()) find_layers(wanted_layer);

    const Shape shape = arrays_->open(layers[0].name)->shape();
    if (shape.size() != 2 || shape[1] != layers[0].width || (shape[1] == 0 && shape[0] != 0))
      fail(layers[0].name + " does not have the shape that the provenance states");
    if (!arrays_->has("labels") && has_targets(shape[0])) labels = names_in("y");
    for (const char* array : {"filenames", "files", "names", "stimuli"}) {
      if (!paths.empty() || !arrays_->has(array)) continue;
      auto names = arrays_->open(array)->as_text();
      if (names && std::ssize(*names) == shape[0]) paths = std::move(*names);
    }
    complete_names(shape[0]);
    for (const Field& field : layers) open_field(field);
  }

  Read start_reading() const override {
    // Only those that are wanted are opened, as one from MATLAB may be held whole.
    return [this, all = fields(),
            readers = std::vector<std::shared_ptr<ArrayReader>>(fields().size())](
               std::int64_t /*row*/, std::int64_t column, std::span<float> values) mutable {
      std::size_t f = 0;
      while (column >= all[f].width) column -= all[f++].width;
      if (!readers[f]) readers[f] = open_field(all[f]);
      readers[f]->read(values);
    };
  }

 private:
  struct Matrix {
    Field field;
    std::int64_t rows = 0;
  };

  /// MATLAB gives scalars and lists the shape of a single row, so those are not among them.
  std::vector<Matrix> matrices() const {
    std::vector<Matrix> found;
    for (const std::string& array : arrays_->names()) {
      if (std::ranges::count(kRowArrays, array) > 0) continue;
      const auto reader = arrays_->open(array);
      const Shape& shape = reader->shape();
      if (reader->holds() == Holds::numbers && shape.size() == 2 && shape[0] > 1 && shape[1] > 0)
        found.push_back({{array, shape[1]}, shape[0]});
    }
    return found;
  }

  /// Of another program's file, which may hold anything else too.
  void find_layers(const std::string& wanted) {
    std::vector<Matrix> found = matrices();
    if (found.empty() || (arrays_->has("shapes") && arrays_->has("values")))
      fail("it holds no [images, features] array of several images, but " + join(arrays_->names()));
    const auto is_wanted = [&](const Matrix& matrix) { return matrix.field.name == wanted; };
    const auto named = std::ranges::find_if(found, is_wanted);
    const std::int64_t images =
        named != found.end() ? named->rows : std::max<std::int64_t>(rows(), std::ssize(labels));
    prefer(found, [&](const Matrix& matrix) { return matrix.rows == images; });
    prefer(found,
           [&](const Matrix& matrix) { return matrix.field.width > 1 || is_wanted(matrix); });

    std::vector<std::string> shapes;
    for (const auto& [field, count] : found) {
      layers.push_back(field);
      shapes.push_back(text(field.name, " is [", count, ", ", field.width, ']'));
    }
    if (std::ranges::count(found, found[0].rows, &Matrix::rows) != std::ssize(found)) {
      fail(text("its arrays differ in their number of rows: ", join(shapes), "; choose with ",
                option_name("layer", "NAME")));
    }
  }

  /// Whether there is a y beside the features, as scikit-learn calls the labels.
  bool has_targets(std::int64_t images) const {
    if (!arrays_->has("y") || std::ranges::count(layers, "y", &Field::name) > 0) return false;
    Shape shape = arrays_->open("y")->shape();
    std::erase(shape, 1);
    return shape == Shape{images};
  }

  /// Other programs often store labels as numbers.
  std::vector<std::string> names_in(const std::string& array) {
    const auto reader = arrays_->open(array);
    if (auto names = reader->as_text()) return std::move(*names);
    std::vector<std::string> names;
    if (reader->holds() == Holds::numbers) {
      for (const double number : reader->doubles())
        names.push_back(std::isnan(number) ? "" : text(std::setprecision(15), number));
    } else {
      add_warning(text(array, " is not used, as it holds ", reader->contents()));
    }
    return names;
  }

  std::unique_ptr<ArrayReader> open_field(const Field& field) const {
    auto reader = arrays_->open(field.name);
    if (reader->shape() != Shape{rows(), field.width}) {
      fail(text(field.name, " is [", join(reader->shape()), "], not [", rows(), ", ", field.width,
                ']'));
    }
    return reader;
  }

  std::unique_ptr<ArrayFile> arrays_;
};

}  // namespace

std::unique_ptr<Features> open_array_features(std::unique_ptr<ArrayFile> arrays,
                                              const std::string& wanted_layer) {
  return std::make_unique<NamedArrayFeatures>(std::move(arrays), wanted_layer);
}

}  // namespace hmax
