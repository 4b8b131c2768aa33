#include "formats/filter_file.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <iomanip>

#include "arrays/mat_reader.h"
#include "arrays/npz.h"
#include "formats/file_formats.h"
#include "formats/filter_patches.h"
#include "formats/filter_text.h"
#include "system/hash.h"

namespace hmax {
namespace {

/// Such as whitening_mean_12x4x4, by depth, height and width.
std::string whitening_name(const char* part, Extent3 shape) {
  return text("whitening_", part, '_', shape.depth, 'x', shape.height, 'x', shape.width);
}

bool all_finite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

std::vector<float> finite_values(const ArrayFile& file, const std::string& array,
                                 std::int64_t count) {
  const auto reader = file.open(array);
  if (element_count(reader->shape()) != count) {
    throw UsageError(text(file.name(), ": ", array, " has the shape [", join(reader->shape()),
                          "], but should hold ", count, " values"));
  }
  std::vector<float> values = reader->floats();
  if (!all_finite(values))
    throw UsageError(text(file.name(), ": ", array, " has a value that is not finite"));
  return values;
}

FilterBank read_values(const ArrayFile& file) {
  if (!file.has("shapes") || !file.has("values")) {
    throw UsageError(text(file.name(), ": this is no filter file, which needs shapes and values ",
                          "(or, in .mat, patches or cPatches); it holds ", join(file.names())));
  }
  const auto table = file.open("shapes");
  if (table->shape().size() != 2 || table->shape()[1] != 3) {
    throw UsageError(
        text(file.name(), ": shapes should be [filters, 3], not [", join(table->shape()), ']'));
  }
  const std::vector<double> sides = table->doubles();
  const auto values = file.open("values");
  const std::int64_t held = element_count(values->shape());
  double declared = 0;
  for (std::size_t i = 0; i < sides.size(); ++i) {
    if (!(sides[i] >= 1 && sides[i] < 1 << 24) || sides[i] != std::floor(sides[i])) {
      throw UsageError(
          text(file.name(), ": shapes, filter ", i / 3 + 1, ": a side cannot be ", sides[i]));
    }
    if (i % 3 == 2) declared += sides[i - 2] * sides[i - 1] * sides[i];
  }
  if (declared != static_cast<double>(held)) {
    throw UsageError(text(file.name(), ": shapes declares ", std::fixed, std::setprecision(0),
                          declared, " values, but values holds ", held));
  }
  FilterBank bank;
  std::vector<float> filter;
  for (std::size_t i = 0; i < sides.size(); i += 3) {
    const Extent3 shape{static_cast<int>(sides[i]), static_cast<int>(sides[i + 1]),
                        static_cast<int>(sides[i + 2])};
    filter.resize(shape.size());
    values->read(filter);
    bank.add(shape, filter);
  }
  return bank;
}

void read_origins(const ArrayFile& file, FilterBank& bank) {
  const std::vector<float> origins = finite_values(file, "origins", 3 * std::int64_t{bank.size()});
  for (std::size_t i = 0; i < origins.size(); i += 3) {
    const float band = origins[i];
    if (band < 0 || band >= 1 << 24 || band != std::floor(band)) {
      throw UsageError(
          text(file.name(), ": origins, filter ", i / 3 + 1, ": a band cannot be ", band));
    }
    bank.origins.push_back({static_cast<int>(band), origins[i + 1], origins[i + 2]});
  }
}

/// Checks the filters of `bank`, and adds the optional arrays.
FilterBank complete(const ArrayFile& file, FilterBank bank) {
  if (bank.size() == 0) throw UsageError(file.name() + ": it holds no filters");
  for (int i = 0; i < bank.size(); ++i) {
    if (!all_finite(bank.values(i))) {
      throw UsageError(text(file.name(), ": filter ", i + 1, " has a value that is not finite"));
    }
  }
  if (file.has("origins")) read_origins(file, bank);
  if (file.has("sources")) {
    bank.sources = file.open("sources")->strings();
    if (std::ssize(bank.sources) != bank.size()) {
      throw UsageError(text(file.name(), ": it has ", bank.size(), " filters but ",
                            bank.sources.size(), " sources"));
    }
  }
  if (file.has("provenance")) bank.provenance = file.string("provenance");
  for (int g = 0; g < std::ssize(bank.groups()); ++g) {
    const Extent3 shape = bank.groups()[g].shape;
    if (!file.has(whitening_name("matrix", shape))) continue;
    bank.set_whitening(g, {finite_values(file, whitening_name("mean", shape), shape.size()),
                           finite_values(file, whitening_name("matrix", shape),
                                         checked_product(shape.size(), shape.size()))});
  }
  return bank;
}

void check_version(const ArrayFile& file) {
  if (!file.has("version")) return;
  const float found = finite_values(file, "version", 1)[0];
  if (found > static_cast<float>(type_of(Content::filters).version)) {
    throw UsageError(
        text(file.name(), ": its format is version ", found, "; it needs a newer hmax"));
  }
}

FilterBank read_filters_mat(const std::filesystem::path& path, std::optional<int> depth) {
  const auto file = open_mat(path);
  const bool ours = file->has("shapes") && file->has("values");
  if (ours) check_version(*file);
  std::optional<FilterBank> patches = read_patches(*file, depth);
  if (patches && ours && hash_of(*patches) != hash_of(read_values(*file))) {
    throw UsageError(
        path.string() +
        ": patches and values hold different filters; remove the one that is out of date");
  }
  return complete(*file, patches ? std::move(*patches) : read_values(*file));
}

void write_arrays(const FilterBank& bank, OutputFile& file) {
  std::vector<std::int32_t> shapes;
  std::vector<float> values;
  std::vector<float> origins;
  for (int i = 0; i < bank.size(); ++i) {
    shapes.insert(shapes.end(), {bank.shape(i).depth, bank.shape(i).height, bank.shape(i).width});
    values.insert(values.end(), bank.values(i).begin(), bank.values(i).end());
  }
  for (const Origin& origin : bank.origins) {
    origins.insert(origins.end(), {static_cast<float>(origin.band), origin.y, origin.x});
  }
  std::vector<ArraySource> arrays{array_of("shapes", {bank.size(), 3}, shapes),
                                  array_of("values", {std::ssize(values)}, values)};
  if (!origins.empty()) arrays.push_back(array_of("origins", {bank.size(), 3}, origins));
  if (!bank.sources.empty()) arrays.push_back(array_of("sources", bank.sources));
  if (!bank.provenance.empty()) arrays.push_back(text_array("provenance", bank.provenance));
  for (const FilterGroup& group : bank.groups()) {
    if (!group.whitening) continue;
    const std::int64_t size = group.shape.size();
    arrays.push_back(array_of(whitening_name("mean", group.shape), {size}, group.whitening->mean));
    arrays.push_back(
        array_of(whitening_name("matrix", group.shape), {size, size}, group.whitening->matrix));
  }
  const std::array<std::int32_t, 1> version{type_of(Content::filters).version};
  arrays.push_back(array_of("version", {}, version));
  if (format_of(file.path()) == FileFormat::npz)
    return write_npz(file, arrays, Compression::deflate);
  auto [patches, sizes] = patch_arrays(bank);
  arrays.push_back(std::move(sizes));
  write_mat(file, arrays, {&patches, 1});
}

void write_text(const FilterBank& bank, OutputFile& file, const Notify& warn) {
  std::vector<Block> blocks(bank.size());
  for (int i = 0; i < bank.size(); ++i) blocks[i] = {bank.shape(i), bank.values(i)};
  write_text_blocks(file, blocks);
  std::vector<std::string> lost;
  if (!bank.origins.empty()) lost.emplace_back("origins (which a localized C2 needs)");
  if (bank.is_whitened()) lost.emplace_back("whitening (which the model needs)");
  if (!lost.empty() && warn) {
    warn(text(file.path().string(), ": a text file cannot hold the prototypes' ",
              join(lost, " or "), "; .npz and .mat can"));
  }
}

}  // namespace

FilterBank read_filters(const std::filesystem::path& path, std::optional<int> depth) {
  const FileContents contents(path);
  const std::string_view start = contents.characters();
  const std::optional<FileFormat> format = format_of(path);
  if (start.starts_with("MATLAB")) return read_filters_mat(path, depth);
  if (start.starts_with("PK") || format == FileFormat::npz)
    return read_filters_npz(contents.bytes(), path.string());
  if (format == FileFormat::mat) return read_filters_mat(path, depth);
  return parse_filter_text(contents.bytes(), path.string());
}

FilterBank read_filters_npz(std::span<const std::byte> bytes, const std::string& name) {
  const auto file = open_npz(bytes, name);
  check_version(*file);
  return complete(*file, read_values(*file));
}

void write_filters(const FilterBank& bank, const std::filesystem::path& path, const Notify& warn) {
  check_output(path, type_of(Content::filters).formats);
  OutputFile file(path);
  holds_named_arrays(path) ? write_arrays(bank, file) : write_text(bank, file, warn);
  file.commit();
}

bool holds_filters(const std::filesystem::path& path, const FilterBank& bank) {
  try {
    return std::ranges::equal(read_filters(path, bank.shape(0).depth).groups(), bank.groups(),
                              [](const FilterGroup& a, const FilterGroup& b) {
                                return a.shape == b.shape && a.values == b.values;
                              });
  } catch (const UsageError&) {
    return false;
  }
}

bool holds_filter_arrays(const ArrayFile& file) {
  return file.has("shapes") || file.has("patches") || file.has("cPatches");
}

std::string hash_of(const FilterBank& bank) {
  Hasher hasher;
  for (int i = 0; i < bank.size(); ++i) {
    const std::array sides{bank.shape(i).depth, bank.shape(i).height, bank.shape(i).width};
    hasher.add(std::as_bytes(std::span(sides)));
    hasher.add(std::as_bytes(bank.values(i)));
  }
  static_assert(sizeof(Origin) == 12, "Stored hashes cover an int32 and two float32 values.");
  hasher.add(std::as_bytes(std::span(bank.origins)));
  for (const FilterGroup& group : bank.groups()) {
    if (!group.whitening) continue;
    hasher.add(std::as_bytes(std::span(group.whitening->mean)));
    hasher.add(std::as_bytes(std::span(group.whitening->matrix)));
  }
  return hasher.result().hex();
}

}  // namespace hmax
