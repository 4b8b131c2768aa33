#include "features/feature_readers.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "arrays/npy.h"
#include "sources/containers/kind.h"
#include "sources/containers/stack.h"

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
  NextRow start_rows() const override {
    return [reader = std::shared_ptr(open_npy(name))](std::span<float> values) {
      reader->read(values);
    };
  }
};

std::unique_ptr<Features> open_by_format(const fs::path& path, const std::string& layer) {
  const std::optional<FileFormat> format = format_of(path);
  try {
    if (holds_named_arrays(path)) return open_array_features(open_array_file(path), layer);
    if (format == FileFormat::npy) return std::make_unique<NpyFile>(path);
    if (format == FileFormat::csv || format == FileFormat::tsv)
      return open_csv_features(path, layer);
    if (format == FileFormat::libsvm) return open_libsvm_features(path);
  } catch (const Json::exception& error) {
    throw UsageError(text(path.string(), ": its names are damaged: ", error.what()));
  }
  throw UsageError(text(path.string(), ": a feature file ends in ",
                        list_extensions(type_of(Content::features).formats)));
}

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
  if (sidecar.contains("provenance")) take_provenance(dump_json(sidecar["provenance"]));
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

void MatrixFile::check_last_value() {
  if (!record || record->rows() != rows()) return;
  if (!record->values_hash) return add_warning("its last line has no end, so it may be cut short");
  if (hash_values() != record->values_hash) fail("it is cut short, or its last line lacks its end");
}

Features::Read MatrixFile::start_reading() const {
  return [this, next = start_rows(), held = std::int64_t{-1}, all = std::vector<float>()](
             std::int64_t row, std::int64_t column, std::span<float> values) mutable {
    for (; held < row; next(all), ++held) all.assign(total_width(layers), 0);
    if (column + values.size() > all.size()) fail("it holds no matches");
    std::copy_n(all.begin() + column, values.size(), values.begin());
  };
}

std::unique_ptr<Features> open_features(const fs::path& path, const std::string& layer,
                                        const Notify& warn) {
  std::unique_ptr<Features> features = open_by_format(path, layer);
  if (warn) std::ranges::for_each(features->warnings, warn);
  return features;
}

bool holds_images(const std::string& path, const StackChoice& stack, const Provenance& provenance) {
  const std::optional<ContainerKind> kind = kind_of_file(path, Frames::first);
  if (kind != ContainerKind::stack) return kind.has_value();
  return !stack.empty() || (provenance.text().empty() && may_be_a_stack(path));
}

bool is_feature_file(const std::string& input, const StackChoice& stack) {
  const std::optional<FileFormat> format = format_of(input);
  std::error_code missing;
  return (format == FileFormat::tsv ||
          std::ranges::count(type_of(Content::features).formats, format) > 0) &&
         std::filesystem::is_regular_file(input, missing) &&
         !holds_images(input, stack, Provenance::of_file(input));
}

}  // namespace hmax
