#include "model_files/filter_arrays.h"

#include <algorithm>
#include <cmath>
#include <iomanip>

#include "core/message.h"
#include "model_files/filter_patches.h"
#include "store/file_formats.h"

namespace hmax {
namespace {

/// The arrays of a file whose names have a prefix, without it.
class Prefixed final : public ArrayFile {
 public:
  Prefixed(const ArrayFile& file, std::string prefix) : file_(file), prefix_(std::move(prefix)) {
    for (const std::string& array : file.names()) {
      if (array.starts_with(prefix_)) names_.push_back(array.substr(prefix_.size()));
    }
  }

  const std::string& name() const override { return file_.name(); }
  const std::vector<std::string>& names() const override { return names_; }

 private:
  std::unique_ptr<ArrayReader> open_existing(const std::string& array) const override {
    return file_.open(prefix_ + array);
  }

  const ArrayFile& file_;
  std::string prefix_;
  std::vector<std::string> names_;
};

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

}  // namespace

FilterBank read_filter_arrays(const ArrayFile& file, const std::string& prefix, bool in_matlab,
                              std::optional<int> depth) {
  const Prefixed own(file, prefix);
  const bool ours = own.has("shapes") && own.has("values");
  if (ours || !in_matlab) check_version(file);
  std::optional<FilterBank> patches = in_matlab ? read_patches(own, depth) : std::nullopt;
  if (patches && ours && !same_filters(*patches, read_values(own))) {
    throw UsageError(
        file.name() +
        ": patches and values hold different filters; remove the one that is out of date");
  }
  return complete(own, patches ? std::move(*patches) : read_values(own));
}

FilterArrays::FilterArrays(const FilterBank& bank) : bank_(bank) {
  for (int i = 0; i < bank.size(); ++i) {
    shapes_.insert(shapes_.end(), {bank.shape(i).depth, bank.shape(i).height, bank.shape(i).width});
    values_.insert(values_.end(), bank.values(i).begin(), bank.values(i).end());
  }
  for (const Origin& origin : bank.origins)
    origins_.insert(origins_.end(), {static_cast<float>(origin.band), origin.y, origin.x});
}

void FilterArrays::append_to(std::vector<ArraySource>& arrays, const std::string& prefix) const {
  const auto add = [&](ArraySource array) {
    array.name.insert(0, prefix);
    arrays.push_back(std::move(array));
  };
  add(array_of("shapes", {bank_.size(), 3}, shapes_));
  add(array_of("values", {std::ssize(values_)}, values_));
  if (!origins_.empty()) add(array_of("origins", {bank_.size(), 3}, origins_));
  if (!bank_.sources.empty()) add(array_of("sources", bank_.sources));
  if (!bank_.provenance.empty()) add(text_array("provenance", bank_.provenance));
  for (const FilterGroup& group : bank_.groups()) {
    if (!group.whitening) continue;
    const std::int64_t size = group.shape.size();
    add(array_of(whitening_name("mean", group.shape), {size}, group.whitening->mean));
    add(array_of(whitening_name("matrix", group.shape), {size, size}, group.whitening->matrix));
  }
}

}  // namespace hmax
