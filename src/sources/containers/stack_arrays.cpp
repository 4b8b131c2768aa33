#include "sources/containers/stack_arrays.h"

#include <algorithm>

#include "arrays/hdf5_file.h"
#include "arrays/mat_reader.h"
#include "arrays/npz.h"
#include "core/message.h"
#include "core/option_names.h"
#include "core/prefer.h"
#include "sources/containers/container.h"

namespace hmax {
namespace {

std::string description_of(const ArrayReader& array) {
  return array.holds() == Holds::numbers ? text('[', join(array.shape()), ']') : array.contents();
}

bool is_numbers_for_images(const ArrayReader& array, const std::string& axes) {
  return array.holds() == Holds::numbers && may_be_images(array.shape(), axes);
}

bool is_cells_of_images(ArrayReader& array) {
  if (array.holds() != Holds::members) return false;
  const std::vector<ArrayReader::Member> first = array.members(1);
  return !first.empty() && first[0].field.empty() && is_numbers_for_images(*first[0].array, "");
}

struct Candidate {
  std::string name;
  std::string described;
  bool fits = false;
  bool is_several = false;
  bool is_readable = true;
};

/// One that cannot be read may well be the images, so no other is taken in its place.
Candidate candidate(const ArrayFile& file, const std::string& name, const std::string& axes) {
  try {
    const auto array = file.open(name);
    const bool is_cells = is_cells_of_images(*array);
    const bool fits = is_cells || is_numbers_for_images(*array, axes);
    return {name, name + ": " + description_of(*array), fits,
            is_cells || array->shape().size() > 2};
  } catch (const UsageError& error) {
    return {name, cause_without(file.name(), error), true, true, false};
  }
}

}  // namespace

std::unique_ptr<ArrayFile> open_arrays(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == ".npy") return nullptr;
  if (extension == ".npz") return open_npz(path);
  return extension == ".mat" ? open_mat(path) : open_hdf5(path);
}

bool may_hold_several_images(ArrayReader& array) {
  return (array.shape().size() > 2 && may_be_images(array.shape(), "")) ||
         is_cells_of_images(array);
}

std::string choose_array(const ArrayFile& file, const StackChoice& choice) {
  constexpr std::size_t kMostListed = 12;
  const std::string& wanted = choice.dataset;
  std::string name = wanted.substr(wanted.starts_with('/') ? 1 : 0);
  if (file.has(name)) return name;
  std::vector<Candidate> arrays;
  for (const std::string& other : file.names())
    arrays.push_back(candidate(file, other, choice.axes));
  prefer(arrays, [](const Candidate& array) { return array.fits; });
  prefer(arrays, [](const Candidate& array) { return array.is_several; });
  std::vector<std::string> listed;
  for (std::size_t i = 0; i < std::min(arrays.size(), kMostListed + 1); ++i)
    listed.push_back(i < kMostListed ? arrays[i].described : "...");
  const std::string list = arrays.empty() ? "no array" : join(listed, "; ");
  if (!wanted.empty())
    throw UnclearStack(text("there is no array \"", wanted, "\"; it holds ", list));
  if (arrays.size() == 1 && !choice.axes.empty()) return arrays[0].name;
  if (std::ranges::none_of(arrays,
                           [](const Candidate& one) { return one.fits && one.is_readable; }))
    throw ImageError("no array could be images; it holds " + list);
  if (arrays.size() > 1) {
    throw UnclearStack(text("several arrays could be images (", list, "); choose with ",
                            option_name("dataset", "NAME")));
  }
  return arrays[0].name;
}

std::string stored_axes(ArrayReader& array, const std::string& given) {
  if (array.holds() != Holds::numbers)
    throw ImageError(text("it holds ", array.contents(), ", but images are numbers"));
  std::string axes =
      find_axes(array.shape(),
                array.is_from_matlab() ? StackOrder::images_last : StackOrder::images_first, given);
  if (array.stored()->layout().column_major) std::ranges::reverse(axes);
  return axes;
}

}  // namespace hmax
