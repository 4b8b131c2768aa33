#include <algorithm>
#include <cmath>
#include <iomanip>
#include <nlohmann/json.hpp>

#include "arrays/npy.h"
#include "core/message.h"
#include "core/suggest.h"
#include "formats/feature_file.h"
#include "system/json_file.h"
#include "system/number_text.h"
#include "system/table.h"
#include "system/unicode.h"

namespace hmax {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kWidestRow = std::int64_t{1} << 31;

[[noreturn]] void fail(const std::string& name, const std::string& cause) {
  throw UsageError(name + ": " + cause);
}

/// Checks the names against the number of rows, and fills in those that are missing.
void complete_names(FeatureFile& file, std::int64_t rows) {
  for (const auto* names : {&file.paths, &file.labels}) {
    if (!names->empty() && std::ssize(*names) != rows) {
      fail(file.name, text("it has ", rows, " rows but ", names->size(),
                           names == &file.paths ? " paths" : " labels"));
    }
  }
  for (std::int64_t row = std::ssize(file.paths); row < rows; ++row)
    file.paths.push_back(std::to_string(row + 1));
  file.labels.resize(rows);
}

/// .npz and .mat.
class NamedArrayFeatures : public FeatureFile {
 public:
  explicit NamedArrayFeatures(std::unique_ptr<ArrayFile> arrays) : arrays_(std::move(arrays)) {
    name = arrays_->name();
    if (arrays_->has("provenance")) provenance = Provenance(arrays_->string("provenance"));
    layers = provenance.feature_layers(name);
    if (layers.empty()) find_layers();
    if (arrays_->has("paths")) paths = names_in("paths");
    if (arrays_->has("labels")) labels = names_in("labels");
    const Shape shape = arrays_->open(layers[0].name)->shape();
    if (shape.size() != 2 || shape[1] != layers[0].width || (shape[1] == 0 && shape[0] != 0)) {
      fail(name, layers[0].name + " does not have the shape that the provenance states");
    }
    complete_names(*this, shape[0]);
    for (const Field& field : layers) open_field(field);
  }

 private:
  void find_layers() {
    for (const std::string& array : arrays_->names()) {
      if (array == "paths" || array == "labels" || array == "provenance") continue;
      const auto reader = arrays_->open(array);
      // MATLAB gives scalars, structs and lists the shape of a single row.
      if (reader->shape().size() == 2 && reader->shape()[0] > 1 && !reader->holds_text())
        layers.push_back({array, reader->shape()[1]});
    }
    if (layers.empty() || arrays_->has("shapes"))
      fail(name,
           "it holds no [images, features] array of several images, but " + join(arrays_->names()));
  }

  /// Other programs often store labels as numbers.
  std::vector<std::string> names_in(const std::string& array) const {
    const auto reader = arrays_->open(array);
    if (reader->holds_text()) return reader->strings();
    std::vector<std::string> names;
    for (const double number : reader->doubles())
      names.push_back(text(std::setprecision(15), number));
    return names;
  }

  std::unique_ptr<ArrayReader> open_field(const Field& field) const {
    auto reader = arrays_->open(field.name);
    if (reader->shape() != Shape{rows(), field.width}) {
      fail(name, text(field.name, " is [", join(reader->shape()), "], not [", rows(), ", ",
                      field.width, ']'));
    }
    return reader;
  }

  void read_rows(std::span<const Field> fields, const RowVisitor& visit) const override {
    std::vector<std::unique_ptr<ArrayReader>> readers;
    for (const Field& field : fields) readers.push_back(open_field(field));
    std::vector<float> values(rows() > 0 ? total_width(fields) : 0);
    for (std::int64_t row = 0; row < rows(); ++row) {
      for (std::size_t i = 0; i < fields.size(); ++i) {
        readers[i]->read(std::span(values).subspan(total_width(fields.first(i)), fields[i].width));
      }
      visit(row, values);
    }
  }

  std::unique_ptr<ArrayFile> arrays_;
};

/// A format of one matrix, whose columns the file beside it divides into layers.
class MatrixFile : public FeatureFile {
 protected:
  explicit MatrixFile(const fs::path& path) {
    name = path.string();
    File::open(path);
    if (std::error_code ignored; !fs::exists(sidecar_of(path), ignored)) return;
    const Json sidecar = read_json(sidecar_of(path));
    paths = sidecar.value("paths", paths);
    labels = sidecar.value("labels", labels);
    if (sidecar.contains("provenance")) provenance = Provenance(dump_json(sidecar["provenance"]));
    layers = provenance.feature_layers(name);
  }

  void complete(std::int64_t rows, std::int64_t width) {
    if (rows > 0 && (width == 0 || width > kWidestRow))
      fail(name, text("its rows have ", width, " features"));
    if (layers.empty()) layers.push_back({"features", width});
    if (rows > 0 && width != total_width(layers)) {
      fail(name, text("it has ", width, " features, but ", sidecar_of(name).string(), " states ",
                      total_width(layers)));
    }
    complete_names(*this, rows);
  }

 private:
  /// Returns a function that fills its argument, which is all zeros, with the next row.
  virtual std::function<void(std::int64_t row, std::span<float>)> start_reading() const = 0;

  void read_rows(std::span<const Field> fields, const RowVisitor& visit) const override {
    const auto next = start_reading();
    std::vector<float> all;
    std::vector<float> chosen;
    for (std::int64_t row = 0; row < rows(); ++row) {
      all.assign(total_width(layers), 0);
      next(row, all);
      chosen.clear();
      for (const Field& field : fields) {
        const auto found = std::ranges::find(layers, field);
        if (found == layers.end()) fail(name, "it does not hold " + field.name);
        const auto start = all.begin() + total_width({layers.begin(), found});
        chosen.insert(chosen.end(), start, start + field.width);
      }
      visit(row, chosen);
    }
  }
};

class NpyFile : public MatrixFile {
 public:
  explicit NpyFile(const fs::path& path) : MatrixFile(path) {
    const Shape shape = open_npy(path)->shape();
    if (shape.size() != 2) fail(name, text("expected [images, features], not [", join(shape), ']'));
    complete(shape[0], shape[1]);
  }

 private:
  std::function<void(std::int64_t, std::span<float>)> start_reading() const override {
    return [reader = std::shared_ptr(open_npy(name))](std::int64_t, std::span<float> values) {
      reader->read(values);
    };
  }
};

class CsvFile : public MatrixFile {
 public:
  explicit CsvFile(const fs::path& path) : MatrixFile(path) {
    TableReader table(path);
    std::span<const Cell> cells = table.next_row();
    if (cells.size() < 2 || cells[0].text != "path" || cells[1].text != "label")
      fail(name, "the first row should be path,label, and the names of the features");
    const std::int64_t width = std::ssize(cells) - 2;
    if (layers.empty()) name_layers(cells.subspan(2));
    paths.clear();
    labels.clear();
    while (!(cells = table.next_row()).empty()) {
      if (std::ssize(cells) != width + 2)
        fail(name, text("row ", rows() + 2, " has ", cells.size(), " cells, not ", width + 2));
      paths.push_back(csv_name(cells[0].text));
      labels.push_back(csv_name(cells[1].text));
    }
    complete(rows(), width);
  }

 private:
  /// From headings such as c2_0, c2_1. Any other kind leaves the layers unnamed.
  void name_layers(std::span<const Cell> headings) {
    for (const auto& [heading, quoted] : headings) {
      if (heading.ends_with("_0"))
        layers.push_back({std::string(heading.substr(0, heading.size() - 2))});
      if (layers.empty() ||
          heading != layers.back().name + '_' + std::to_string(layers.back().width++))
        return layers.clear();
    }
  }

  std::function<void(std::int64_t, std::span<float>)> start_reading() const override {
    auto table = std::make_shared<TableReader>(name);
    table->next_row();
    return [this, table](std::int64_t row, std::span<float> values) {
      const std::span<const Cell> cells = table->next_row();
      if (cells.size() != values.size() + 2) fail(name, "it changed while it was read");
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (parse_number(cells[i + 2].text, values[i])) continue;
        fail(name, text("row ", row + 2, ", column ", i + 3, ": expected a number, but found ",
                        excerpt(cells[i + 2].text)));
      }
    };
  }
};

class LibsvmFile : public MatrixFile {
 public:
  explicit LibsvmFile(const fs::path& path) : MatrixFile(path) {
    TableReader table(path, kDialect);
    std::vector<std::string> numbers;
    std::int64_t width = 0;
    const auto widen = [&](std::int64_t column, float) { width = std::max(width, column + 1); };
    while (const auto label = read_row(table, std::ssize(numbers), widen))
      numbers.push_back(*label);
    if (labels.empty()) labels = numbers;
    // Other programs leave zeros out, so a short file could otherwise claim any width.
    if (width > std::max<std::int64_t>(1 << 20, File::open(path).size()))
      fail(name, text("index ", width, " is too large"));
    complete(std::ssize(numbers), width);
  }

 private:
  static constexpr Dialect kDialect{TableReader::kBlanks, Comments::anywhere};

  /// Returns the row's label, or nothing at the end.
  template <class Store>
  std::optional<std::string> read_row(TableReader& table, std::int64_t row,
                                      const Store& store) const {
    const std::span<const Cell> cells = table.next_row();
    if (cells.empty()) return std::nullopt;
    float value = 0;
    if (!parse_number(cells[0].text, value)) {
      fail(name,
           text("row ", row + 1, ": expected a numeric label, but found ", excerpt(cells[0].text)));
    }
    for (const Cell& cell : cells.subspan(1)) {
      const std::string_view pair = cell.text;
      const std::size_t colon = pair.find(':');
      const int index = parse_count(pair.substr(0, colon)).value_or(0);
      if (index == 0 || colon == std::string_view::npos ||
          !parse_number(pair.substr(colon + 1), value)) {
        fail(name, text("row ", row + 1, ": expected INDEX:VALUE with indices from 1, but found ",
                        excerpt(pair)));
      }
      store(index - 1, value);
    }
    return std::string(cells[0].text);
  }

  std::function<void(std::int64_t, std::span<float>)> start_reading() const override {
    auto table = std::make_shared<TableReader>(name, kDialect);
    return [this, table](std::int64_t row, std::span<float> values) {
      const auto store = [&](std::int64_t column, float value) {
        if (column >= std::ssize(values)) fail(name, "it changed while it was read");
        values[column] = value;
      };
      if (!read_row(*table, row, store)) fail(name, "it changed while it was read");
    };
  }
};

}  // namespace

std::unique_ptr<FeatureFile> FeatureFile::open(const fs::path& path) {
  const std::optional<FileFormat> format = format_of(path);
  try {
    if (holds_named_arrays(path))
      return std::make_unique<NamedArrayFeatures>(open_array_file(path));
    if (format == FileFormat::npy) return std::make_unique<NpyFile>(path);
    if (format == FileFormat::csv) return std::make_unique<CsvFile>(path);
    if (format == FileFormat::libsvm) return std::make_unique<LibsvmFile>(path);
  } catch (const Json::exception& error) {
    fail(path.string(), text("its names are damaged: ", error.what()));
  }
  fail(path.string(),
       "a feature file ends in " + list_extensions(type_of(Content::features).formats));
}

const FeatureRecord& FeatureFile::record() const {
  if (provenance.text().empty() && !holds_named_arrays(name))
    fail(name, "its provenance should be beside it, in " + sidecar_of(name).string());
  const FeatureRecord& found = provenance.features(name);
  if (found.rows() != rows())
    fail(name, text("it has ", rows(), " rows, but was written with ", found.rows()));
  return found;
}

const Field& FeatureFile::layer(const std::string& wanted) const {
  if (wanted.empty()) return layers.back();
  const auto found = std::ranges::find(layers, wanted, &Field::name);
  if (found != layers.end()) return *found;
  std::vector<std::string> names;
  for (const Field& field : layers) names.push_back(field.name);
  fail(name, text("it has no layer \"", wanted, "\"; ", suggest(wanted, names)));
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
      fail(name, text("the row of ", excerpt(paths[row]), " has a value that is not finite"));
    }
    visit(row, values);
  });
}

}  // namespace hmax
