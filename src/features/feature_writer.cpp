#include "features/feature_writer.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "arrays/npy.h"
#include "core/message.h"
#include "core/option_names.h"
#include "features/classes.h"
#include "system/json_file.h"
#include "system/number_text.h"
#include "system/unicode.h"
#include "tables/table.h"

namespace hmax {
namespace {

/// The features, as far as they have arrived.
struct Table {
  void read(std::int64_t row, std::int64_t column, std::span<float> values) const {
    if (await) await(row + 1);
    read_now(row, column, values);
  }

  /// As JSON.
  std::string provenance() const {
    if (await) await(rows + 1);
    return features.is_ours() ? features.provenance.text() : dump_json(features.provenance.json());
  }

  const Features& features;
  const Await& await;
  std::int64_t rows = features.rows();
  std::vector<Field> fields = features.fields();
  Features::Read read_now = features.start_reading();
};

/// The columns of `field`, which start at `offset` in a row.
ArraySource matrix_of(const Table& table, const Field& field, std::int64_t offset) {
  const bool whole = field.name == kMatchBandField;
  const std::int64_t width = field.width;
  const auto numbers = [&table, width, offset, whole](std::int64_t first,
                                                      std::span<std::byte> bytes) {
    std::span values(reinterpret_cast<float*>(bytes.data()), bytes.size() / sizeof(float));
    for (std::span<float> rest = values; !rest.empty();) {
      const std::int64_t count = std::min<std::int64_t>(std::ssize(rest), width - first % width);
      table.read(first / width, offset + first % width, rest.first(count));
      rest = rest.subspan(count);
      first += count;
    }
    for (float& value : whole ? values : values.first(0))
      value = std::bit_cast<float>(static_cast<std::int32_t>(value));
  };
  return {field.name, whole ? Element::int32 : Element::float32, {table.rows, width}, numbers};
}

std::vector<ArraySource> named_arrays(const Table& table) {
  std::vector<ArraySource> arrays;
  std::int64_t offset = 0;
  for (const Field& field : table.fields) {
    arrays.push_back(matrix_of(table, field, offset));
    offset += field.width;
  }
  arrays.push_back(array_of("paths", table.features.paths));
  arrays.push_back(array_of("labels", table.features.labels));
  if (const auto& times = table.features.times)
    arrays.push_back(array_of(kTimesArray, {table.rows}, *times));
  arrays.push_back({.name = "provenance", .element = Element::text, .text = [&table](std::int64_t) {
                      return table.provenance();
                    }});
  return arrays;
}

/// A line may have millions of values.
void write_if_long(std::string& piece, OutputFile& file) {
  if (piece.size() < 1 << 16) return;
  file.write(piece);
  piece.clear();
}

void write_csv(const Table& table, OutputFile& file) {
  const std::optional<std::vector<double>>& times = table.features.times;
  file.write(times ? "path,label,time" : "path,label");
  for (const Field& field : table.fields) {
    for (std::int64_t i = 0; i < field.width; ++i)
      file.write(',' + field.name + '_' + std::to_string(i));
  }
  file.write("\n");
  std::vector<float> values(total_width(table.fields));
  for (std::int64_t row = 0; row < table.rows; ++row) {
    table.read(row, 0, values);
    std::string piece =
        csv_cell(table.features.paths[row]) + ',' + csv_cell(table.features.labels[row]);
    if (times) piece += ',' + (std::isnan((*times)[row]) ? "" : dump_json((*times)[row]));
    for (const float value : values) {
      append_number(piece += ',', value);
      write_if_long(piece, file);
    }
    file.write(piece += '\n');
  }
}

/// Labels that are all different whole numbers stand for those; others are numbered from 0.
std::map<std::string, int> number_classes(std::span<const std::string> classes) {
  std::map<std::string, int> places;
  std::map<std::string, int> literal;
  std::set<int> numbers;
  for (const std::string& label : classes) {
    places.emplace(label, static_cast<int>(places.size()));
    const char* end = label.data() + label.size();
    int number = 0;
    const auto [stop, error] =
        std::from_chars(label.data() + (label.starts_with('+') ? 1 : 0), end, number);
    if (error == std::errc() && stop == end && numbers.insert(number).second)
      literal[label] = number;
  }
  return literal.size() == places.size() ? literal : places;
}

/// Those of the rows at hand, as a shard may have few of very many.
std::map<std::string, int> numbers_in_use(const Features& features) {
  std::set<std::string> labels(features.labels.begin(), features.labels.end());
  labels.insert(features.other_labels.begin(), features.other_labels.end());
  if (features.record)
    labels.insert(features.record->classes.begin(), features.record->classes.end());
  const std::map<std::string, int> numbers = number_classes(sorted_classes(labels));
  std::map<std::string, int> used;
  for (const std::string& label : features.labels) used.insert(*numbers.find(valid_utf8(label)));
  return used;
}

void write_libsvm(const Table& table, OutputFile& file) {
  const std::map<std::string, int> numbers = numbers_in_use(table.features);
  std::vector<float> values(total_width(table.fields));
  for (std::int64_t row = 0; row < table.rows; ++row) {
    table.read(row, 0, values);
    std::string line = std::to_string(numbers.at(valid_utf8(table.features.labels[row])));
    for (std::size_t i = 0; i < values.size(); ++i) {
      append_number(((line += ' ') += std::to_string(i + 1)) += ':', values[i]);
      write_if_long(line, file);
    }
    file.write(line += '\n');
  }
}

void write_sidecar(const Table& table, FileFormat format, OutputFile& file) {
  file.write("{\n\"provenance\": " + table.provenance());
  if (format == FileFormat::libsvm)
    file.write(",\n\"classes\": " + dump_json(numbers_in_use(table.features)));
  const auto write_list = [&](const std::string& key, const auto& items) {
    file.write(",\n\"" + key + "\": [");
    for (std::int64_t row = 0; row < table.rows; ++row)
      file.write((row == 0 ? "\n" : ",\n") + dump_json(items[row]));
    file.write("\n]");
  };
  write_list("paths", table.features.paths);
  write_list("labels", table.features.labels);
  if (table.features.times) write_list(kTimesArray, *table.features.times);
  file.write("\n}\n");
}

}  // namespace

void check_format(const Output& output, const Recipe& recipe, bool has_times) {
  if (!holds_named_arrays(output.path())) {
    if (!recipe.matches.empty())
      throw UsageError("only .npz, .mat and .h5 files have room for " + option_name("matches"));
    return;
  }
  std::set<std::string> names(kRowArrays.begin(), kRowArrays.end());
  if (has_times) names.insert(kTimesArray);
  for (const Field& field : recipe.fields()) {
    if (names.insert(field.name).second) continue;
    throw UsageError(
        text("a feature file has its own use for the name ", field.name, "; rename that stage"));
  }
}

void write_features(const Features& features, const Output& output, const Await& await) {
  const Table table{features, await};
  const auto write_rows = [&](OutputFile& file) {
    if (output.format() == FileFormat::npy) {
      write_npy(file, matrix_of(table, {"", total_width(table.fields)}, 0));
    } else if (output.format() == FileFormat::csv) {
      write_csv(table, file);
    } else if (output.format() == FileFormat::libsvm) {
      write_libsvm(table, file);
    } else {
      write_array_file(file, named_arrays(table));
    }
    if (await) await(table.rows + 1);
  };
  output.write(write_rows, [&](OutputFile& file) { write_sidecar(table, output.format(), file); });
}

double expected_size_bytes(const Features& features, const Output& output) {
  const FileFormat format = output.format();
  const std::int64_t rows = features.rows();
  const std::int64_t width = total_width(features.fields());
  std::size_t names = 0;
  std::size_t longest_path = 0;
  std::size_t longest_label = 0;
  for (std::int64_t row = 0; row < rows; ++row) {
    longest_path = std::max(longest_path, features.paths[row].size());
    longest_label = std::max(longest_label, features.labels[row].size());
    names += features.paths[row].size() + features.labels[row].size();
  }
  const double values = static_cast<double>(rows) * static_cast<double>(width);
  const std::size_t notes = features.provenance.text().size();
  constexpr double kDigits = 11;  // Of a typical float32, with its separator.
  if (format == FileFormat::npz)
    return 4 * (values + (longest_path + longest_label) * rows + notes);
  if (format == FileFormat::mat) return 4 * values + 2 * (names + notes) + 120 * rows;
  if (holds_named_arrays(output.path())) return 4 * values + names + notes + 80 * rows;
  if (format == FileFormat::npy) return 4 * values;
  if (format == FileFormat::csv) return kDigits * values + names + 7 * width;
  return (kDigits + 1 + std::to_string(width / 2).size()) * values;
}

}  // namespace hmax
