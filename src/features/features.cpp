#include "features/features.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/option_names.h"
#include "core/suggest.h"
#include "system/unicode.h"
#include "tables/label_table.h"

namespace hmax {

bool is_named_as_a_stage(const std::string& layer) {
  return layer.find_first_of("sc") == 0 && layer.find_first_of("1234") == 1;
}

void Features::take_provenance(std::string stored) {
  constexpr std::int64_t kWidestLayer = std::int64_t{1} << 31;
  provenance = Provenance(std::move(stored));
  const std::string content = provenance.content_name();
  if (content.empty()) return;
  if (!is_ours())
    fail(text("it holds ", content == "classifier" ? "a " : "", content, ", not features"));
  provenance.read(name, [&](const Json& json) {
    for (const Json& stated : json.at("layers")) {
      const Field& field = layers.emplace_back(Field{stated.at("name"), stated.at("features")});
      if (field.width < 0 || field.width > kWidestLayer)
        throw Error("a layer's width is out of range");
    }
    if (layers.empty()) throw Error("it lists no layers");
  });
  try {
    record = feature_record(provenance, name);
  } catch (const UsageError&) {
    record.reset();  // The layers can be read all the same, and `intact_record` says why.
  }
}

void Features::fail(const std::string& cause) const {
  throw UsageError(name + ": " + cause);
}

void Features::complete_names(std::int64_t count) {
  for (const auto* names : {&paths, &labels}) {
    if (!names->empty() && std::ssize(*names) != count) {
      fail(text("it has ", count, " rows but ", names->size(),
                names == &paths ? " paths" : " labels"));
    }
  }
  if (times && std::ssize(*times) != count) times.reset();  // Rows were removed by hand.
  if (!is_ours()) clear_missing_marks(labels);
  has_paths = !paths.empty();
  for (std::int64_t row = rows(); row < count; ++row) paths.push_back(std::to_string(row + 1));
  labels.resize(count);
}

const FeatureRecord& Features::intact_record() const {
  if (provenance.text().empty() && !holds_named_arrays(name))
    fail("its provenance should be beside it, in " + sidecar_of(name).string());
  if (!record) feature_record(provenance, name);
  if (record->rows() != rows())
    fail(text("it has ", rows(), " rows, but was written with ", record->rows()));
  return *record;
}

Hash Features::hash_values(const RowVisitor& visit) const {
  const std::vector<std::int64_t> indices = intact_record().row_indices();
  Hash hash;
  for_each_row(fields(), [&](std::int64_t row, std::span<const float> values) {
    hash ^= values_hash_of(indices[row], values);
    if (visit) visit(row, values);
  });
  return hash;
}

void Features::check_values(const RowVisitor& visit) const {
  if (const Hash hash = hash_values(visit); hash != intact_record().values_hash.value_or(hash))
    fail("its values have been edited or damaged since hmax wrote them");
}

const Field& Features::layer(const std::string& wanted) const {
  const bool has_default =
      layers.size() == 1 || is_ours() || is_named_as_a_stage(layers.back().name);
  if (wanted.empty() && has_default) return layers.back();
  const auto found = std::ranges::find(layers, wanted, &Field::name);
  if (found != layers.end()) return *found;
  std::vector<std::string> names;
  names.reserve(layers.size());
  for (const Field& field : layers)
    names.push_back(wanted.empty() ? text(field.name, " (", field.width, " wide)") : field.name);
  if (!wanted.empty()) fail(text("it has no layer \"", wanted, "\"; ", suggest(wanted, names)));
  fail(text("its features could be ", join(names), "; choose with ", option_name("layer", "NAME"),
            headings.empty() ? "" : ", or take every column with " + option_name("layer", "all")));
}

std::vector<Field> Features::fields() const {
  return record && !record->recipe.matches.empty() ? record->recipe.fields() : layers;
}

std::vector<std::string> Features::images_called(const std::filesystem::path& other) const {
  std::vector<std::string> namesakes;
  for (const std::string& image : paths) {
    // The second is the file of a stack's item.
    for (const std::filesystem::path path : {image, image.substr(0, image.rfind('#'))}) {
      if (path.filename() == other.filename())
        namesakes.push_back((record ? record->directory / path : path).string());
    }
  }
  return namesakes;
}

std::vector<float> Features::read(const Field& field) const {
  std::vector<float> matrix;
  matrix.reserve(checked_product(rows(), field.width));
  for_each_row({&field, 1}, [&](std::int64_t, std::span<const float> values) {
    matrix.insert(matrix.end(), values.begin(), values.end());
  });
  return matrix;
}

void Features::for_each_row(std::span<const Field> wanted, const RowVisitor& visit) const {
  if (rows() == 0) return;
  const std::vector<Field> all = fields();
  std::vector<float> values(total_width(wanted));
  std::vector<std::pair<std::int64_t, std::span<float>>> parts;  // Each with its first column.
  for (std::span<float> rest = values; const Field& field : wanted) {
    const auto found = std::ranges::find(all, field);
    if (found == all.end()) fail("it does not hold " + field.name);
    if (field.width > 0)
      parts.emplace_back(total_width({all.begin(), found}), rest.first(field.width));
    rest = rest.subspan(field.width);
  }
  const Read read_part = start_reading();
  for (std::int64_t row = 0; row < rows(); ++row) {
    for (const auto& [column, part] : parts) read_part(row, column, part);
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
      fail(text("the row of ", excerpt(paths[row]), " has a value that is not finite"));
    visit(row, values);
  }
}

}  // namespace hmax
