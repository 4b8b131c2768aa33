// From the images, folders and lists that a user names to the images of a run.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hmax {

struct InputImage {
  std::string path;  ///< As typed, joined to the path inside a folder.
  std::string label;

  bool operator==(const InputImage&) const = default;
};

struct InputList {
  std::vector<InputImage> images;
  std::int64_t skipped_hidden = 0;  ///< Files and folders; a hidden folder counts once.
  std::int64_t skipped_non_images = 0;
  std::int64_t skipped_loops = 0;  ///< Links that lead back to a folder that holds them.
};

/// The images of `inputs`, then those of `list_files` ("-" is standard input). Folders are searched
/// recursively in natural order. An input or list that is missing or malformed is a UsageError, and
/// a folder that cannot be read an Error. A listed image that is missing stays, to be refused.
InputList list_inputs(const std::vector<std::string>& inputs,
                      const std::vector<std::string>& list_files);

/// Compares runs of digits as numbers, so "2.png" comes before "10.png", and the rest as bytes.
bool natural_less(std::string_view a, std::string_view b);

}  // namespace hmax
