#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "arrays/npy.h"
#include "core/message.h"
#include "core/suggest.h"
#include "features/feature_readers.h"
#include "system/json_file.h"
#include "system/unicode.h"

namespace hmax {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kWidestRow = std::int64_t{1} << 31;

class NpyFile final : public MatrixFile {
 public:
  explicit NpyFile(const fs::path& path) : MatrixFile(path) {
    const auto array = open_npy(path);
    const Shape& shape = array->shape();
    if (array->holds() != Holds::numbers) fail("it should hold numbers, not " + array->contents());
    if (shape.size() != 2) fail(text("expected [images, features], not [", join(shape), ']'));
    complete(shape[0], shape[1]);
  }

 private:
  NextRow start_reading() const override {
    return [reader = std::shared_ptr(open_npy(name))](std::int64_t, std::span<float> values) {
      reader->read(values);
    };
  }
};

}  // namespace

MatrixFile::MatrixFile(const fs::path& path) {
  name = path.string();
  File::open(path);
  if (std::error_code ignored; !fs::exists(sidecar_of(path), ignored)) return;
  const Json sidecar = read_json(sidecar_of(path));
  paths = sidecar.value("paths", paths);
  labels = sidecar.value("labels", labels);
  if (sidecar.contains(kTimesArray)) {
    std::vector<double>& found = times.emplace();
    for (const Json& time : sidecar[kTimesArray])
      found.push_back(time.is_null() ? NAN : time.get<double>());
  }
  if (sidecar.contains("provenance")) provenance = Provenance(dump_json(sidecar["provenance"]));
  layers = provenance.feature_layers(name);
}

void MatrixFile::complete(std::int64_t rows, std::int64_t width) {
  if (rows > 0 && (width == 0 || width > kWidestRow))
    fail(text("its rows have ", width, " features"));
  if (layers.empty()) layers.push_back({"features", width});
  if (rows > 0 && width != total_width(layers)) {
    fail(text("it has ", width, " features, but ", sidecar_of(name).string(), " states ",
              total_width(layers)));
  }
  complete_names(rows);
}

void MatrixFile::read_rows(std::span<const Field> fields, const RowVisitor& visit) const {
  const auto next = start_reading();
  std::vector<float> all;
  std::vector<float> chosen;
  for (std::int64_t row = 0; row < rows(); ++row) {
    all.assign(total_width(layers), 0);
    next(row, all);
    chosen.clear();
    for (const Field& field : fields) {
      const auto found = std::ranges::find(layers, field);
      if (found == layers.end()) fail("it does not hold " + field.name);
      const auto start = all.begin() + total_width({layers.begin(), found});
      chosen.insert(chosen.end(), start, start + field.width);
    }
    visit(row, chosen);
  }
}

std::unique_ptr<FeatureFile> FeatureFile::open(const fs::path& path,
                                               const std::string& wanted_layer) {
  const std::optional<FileFormat> format = format_of(path);
  try {
    if (holds_named_arrays(path)) return open_array_features(open_array_file(path), wanted_layer);
    if (format == FileFormat::npy) return std::make_unique<NpyFile>(path);
    if (format == FileFormat::csv || format == FileFormat::tsv)
      return open_csv_features(path, wanted_layer);
    if (format == FileFormat::libsvm) return open_libsvm_features(path);
  } catch (const Json::exception& error) {
    throw UsageError(text(path.string(), ": its names are damaged: ", error.what()));
  }
  throw UsageError(text(path.string(), ": a feature file ends in ",
                        list_extensions(type_of(Content::features).formats)));
}

void FeatureFile::fail(const std::string& cause) const {
  throw UsageError(name + ": " + cause);
}

void FeatureFile::complete_names(std::int64_t count) {
  for (const auto* names : {&paths, &labels}) {
    if (!names->empty() && std::ssize(*names) != count) {
      fail(text("it has ", count, " rows but ", names->size(),
                names == &paths ? " paths" : " labels"));
    }
  }
  if (times && std::ssize(*times) != count) times.reset();  // Rows were removed by hand.
  has_paths = !paths.empty();
  for (std::int64_t row = rows(); row < count; ++row) paths.push_back(std::to_string(row + 1));
  labels.resize(count);
}

const FeatureRecord& FeatureFile::record() const {
  if (provenance.text().empty() && !holds_named_arrays(name))
    fail("its provenance should be beside it, in " + sidecar_of(name).string());
  const FeatureRecord& found = provenance.features(name);
  if (found.rows() != rows())
    fail(text("it has ", rows(), " rows, but was written with ", found.rows()));
  return found;
}

const Field& FeatureFile::layer(const std::string& wanted) const {
  if (wanted.empty()) return layers.back();
  const auto found = std::ranges::find(layers, wanted, &Field::name);
  if (found != layers.end()) return *found;
  std::vector<std::string> names;
  names.reserve(layers.size());
  for (const Field& field : layers) names.push_back(field.name);
  fail(text("it has no layer \"", wanted, "\"; ", suggest(wanted, names)));
}

std::vector<float> FeatureFile::read(const Field& field) const {
  std::vector<float> matrix;
  matrix.reserve(checked_product(rows(), field.width));
  for_each_row({&field, 1}, [&](std::int64_t, std::span<const float> values) {
    matrix.insert(matrix.end(), values.begin(), values.end());
  });
  return matrix;
}

void FeatureFile::for_each_row(std::span<const Field> fields, const RowVisitor& visit) const {
  read_rows(fields, [&](std::int64_t row, std::span<const float> values) {
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
      fail(text("the row of ", excerpt(paths[row]), " has a value that is not finite"));
    }
    visit(row, values);
  });
}

}  // namespace hmax
