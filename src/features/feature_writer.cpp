#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <map>
#include <nlohmann/json.hpp>

#include "arrays/npy.h"
#include "core/message.h"
#include "features/feature_file.h"
#include "system/json_file.h"
#include "system/number_text.h"
#include "system/unicode.h"
#include "tables/table.h"

namespace hmax {
namespace {

/// The columns of `field`, which start at `offset` in a row.
ArraySource matrix_of(const FeatureTable& table, const Field& field, std::int64_t offset) {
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

ArraySource times_of(const FeatureTable& table) {
  const auto numbers = [&table](std::int64_t row, std::span<std::byte> bytes) {
    for (; !bytes.empty(); bytes = bytes.subspan(sizeof(double))) {
      const double time = table.time(row++);
      std::memcpy(bytes.data(), &time, sizeof time);
    }
  };
  return {kTimesArray, Element::float64, {table.rows}, numbers};
}

std::vector<ArraySource> named_arrays(const FeatureTable& table) {
  std::vector<ArraySource> arrays;
  std::int64_t offset = 0;
  for (const Field& field : table.fields) {
    arrays.push_back(matrix_of(table, field, offset));
    offset += field.width;
  }
  arrays.push_back(
      {.name = "paths", .element = Element::text, .shape = {table.rows}, .text = table.path});
  arrays.push_back(
      {.name = "labels", .element = Element::text, .shape = {table.rows}, .text = table.label});
  if (table.time) arrays.push_back(times_of(table));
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

void write_csv(const FeatureTable& table, OutputFile& file) {
  file.write("path,label");
  for (const Field& field : table.fields) {
    for (std::int64_t i = 0; i < field.width; ++i)
      file.write(',' + field.name + '_' + std::to_string(i));
  }
  file.write("\n");
  std::vector<float> values(total_width(table.fields));
  for (std::int64_t row = 0; row < table.rows; ++row) {
    table.read(row, 0, values);
    std::string piece = csv_cell(table.path(row)) + ',' + csv_cell(table.label(row));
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

/// Those of the table's own rows, as a shard may have few of very many.
std::map<std::string, int> numbers_in_use(const FeatureTable& table) {
  const std::map<std::string, int> numbers = number_classes(table.classes);
  std::map<std::string, int> used;
  for (std::int64_t row = 0; row < table.rows; ++row) {
    const auto number = numbers.find(valid_utf8(table.label(row)));
    if (number == numbers.end())
      throw Error("the label " + excerpt(table.label(row)) + " is not among the classes");
    used.insert(*number);
  }
  return used;
}

void write_libsvm(const FeatureTable& table, OutputFile& file) {
  const std::map<std::string, int> numbers = numbers_in_use(table);
  std::vector<float> values(total_width(table.fields));
  for (std::int64_t row = 0; row < table.rows; ++row) {
    table.read(row, 0, values);
    std::string line = std::to_string(numbers.at(valid_utf8(table.label(row))));
    for (std::size_t i = 0; i < values.size(); ++i) {
      append_number(((line += ' ') += std::to_string(i + 1)) += ':', values[i]);
      write_if_long(line, file);
    }
    file.write(line += '\n');
  }
}

void write_sidecar(const FeatureTable& table, FileFormat format, OutputFile& file) {
  file.write("{\n\"provenance\": " + table.provenance());
  if (format == FileFormat::libsvm)
    file.write(",\n\"classes\": " + dump_json(numbers_in_use(table)));
  const auto write_list = [&](const std::string& key, const auto& item) {
    file.write(",\n\"" + key + "\": [");
    for (std::int64_t row = 0; row < table.rows; ++row)
      file.write((row == 0 ? "\n" : ",\n") + dump_json(item(row)));
    file.write("\n]");
  };
  write_list("paths", table.path);
  write_list("labels", table.label);
  if (table.time) write_list(kTimesArray, table.time);
  file.write("\n}\n");
}

}  // namespace

FeatureWriter::FeatureWriter(const FeatureTable& table, const std::filesystem::path& path)
    : table_(&table), format_(check_output(path, type_of(Content::features).formats)), file_(path) {
  if (format_ == FileFormat::npy) {
    write_npy(file_, matrix_of(table, {"", total_width(table.fields)}, 0));
  } else if (format_ == FileFormat::csv) {
    write_csv(table, file_);
  } else if (format_ == FileFormat::libsvm) {
    write_libsvm(table, file_);
  } else {
    write_array_file(file_, named_arrays(table));
  }
}

void FeatureWriter::commit(Durability durability) {
  file_.set_durability(durability);
  file_.finish();
  if (!holds_named_arrays(file_.path())) {
    OutputFile sidecar(sidecar_of(file_.path()), durability);
    write_sidecar(*table_, format_, sidecar);
    sidecar.finish();
    file_.remove_previous();  // Old rows must never stand beside new names, even after a crash.
    sidecar.commit();
  }
  file_.commit();
}

double expected_size_bytes(const FeatureTable& table, const std::filesystem::path& path) {
  const std::optional<FileFormat> format = format_of(path);
  const std::int64_t width = total_width(table.fields);
  std::size_t names = 0;
  std::size_t longest_path = 0;
  std::size_t longest_label = 0;
  for (std::int64_t row = 0; row < table.rows; ++row) {
    longest_path = std::max(longest_path, table.path(row).size());
    longest_label = std::max(longest_label, table.label(row).size());
    names += table.path(row).size() + table.label(row).size();
  }
  const double values = static_cast<double>(table.rows) * static_cast<double>(width);
  const std::size_t notes = table.provenance().size();
  constexpr double kDigits = 11;  // Of a typical float32, with its separator.
  if (format == FileFormat::npz)
    return 4 * (values + (longest_path + longest_label) * table.rows + notes);
  if (format == FileFormat::mat) return 4 * values + 2 * (names + notes) + 120 * table.rows;
  if (holds_named_arrays(path)) return 4 * values + names + notes + 80 * table.rows;
  if (format == FileFormat::npy) return 4 * values;
  if (format == FileFormat::csv) return kDigits * values + names + 7 * width;
  return (kDigits + 1 + std::to_string(width / 2).size()) * values;
}

}  // namespace hmax
