#include "model_files/dictionary_check.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "hmax/error.h"
#include "model_files/filter_file.h"
#include "store/file_formats.h"

namespace hmax {
namespace {

constexpr int kLargestPrototype = 64;
/// Beyond this, text is the layers of a large image, and too much to parse just to find that out.
constexpr std::uintmax_t kLargestTextBytes = 1 << 29;

/// Planes that are cut to a disc, and have zero mean and unit length.
bool are_gabors(const FilterBank& bank) {
  constexpr double kRounding = 0.02;
  for (int i = 0; i < bank.size(); ++i) {
    const std::span<const float> values = bank.values(i);
    const double sum = std::accumulate(values.begin(), values.end(), 0.0);
    const double energy = std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
    const int last = bank.shape(i).width - 1;
    const bool corners_agree = values.front() == values[last] && values.front() == values.back();
    if (bank.shape(i).depth != 1 || !corners_agree || std::abs(sum) > kRounding ||
        std::abs(energy - 1) > kRounding) {
      return false;
    }
  }
  return true;
}

/// Prototypes are small and of one depth. A layer's bands shrink, or are a global pool's one cell.
bool are_layers(const FilterBank& bank) {
  const auto is_no_prototype = [&](const FilterGroup& group) {
    return group.shape.depth != bank.shape(0).depth ||
           std::max(group.shape.height, group.shape.width) > kLargestPrototype;
  };
  if (std::ranges::any_of(bank.groups(), is_no_prototype)) return true;
  const std::int64_t first = bank.shape(0).plane().size();
  if (bank.size() == 1) return first == 1;
  return bank.shape(bank.size() - 1).plane().size() < first &&
         bank.size() <= 2 * std::ssize(bank.groups());
}

}  // namespace

bool holds_dictionary(const std::filesystem::path& path) {
  if (std::error_code missing; !std::filesystem::is_regular_file(path, missing)) return false;
  if (format_of(path) == FileFormat::txt && std::filesystem::file_size(path) > kLargestTextBytes)
    return false;
  try {
    const bool named = holds_named_arrays(path);
    if (named ? !holds_filter_arrays(*open_array_file(path)) : format_of(path) != FileFormat::txt)
      return false;
    try {
      const FilterBank bank = read_filters({path}, std::nullopt);
      return !are_gabors(bank) && (named || !are_layers(bank));
    } catch (const UsageError&) {
      return named;  // It may only lack its depth.
    }
  } catch (const UsageError&) {
    return false;
  }
}

std::vector<Extent3> block_shapes(const std::filesystem::path& path) {
  std::vector<Extent3> shapes;
  try {
    const FilterBank bank = read_filters({path}, std::nullopt);
    for (int i = 0; i < bank.size(); ++i) shapes.push_back(bank.shape(i));
  } catch (const UsageError&) {
    return {};
  }
  return shapes;
}

}  // namespace hmax
