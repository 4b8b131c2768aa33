// From the images, folders and lists that a user names to the images of a run.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sources/file_source.h"

namespace hmax {

struct InputRequest {
  std::vector<std::string> inputs;  ///< Images and folders.
  std::vector<std::string> lists;   ///< "-" is standard input.

  bool empty() const { return inputs.empty() && lists.empty(); }
};

struct InputList {
  std::vector<InputImage> images;
  std::int64_t skipped_hidden = 0;  ///< Files and folders; a hidden folder counts once.
  std::int64_t skipped_system = 0;
  std::int64_t skipped_non_images = 0;
  std::int64_t skipped_loops = 0;  ///< Links that lead back to a folder that holds them.
};

/// The images of `inputs`, then those of `list_files` ("-" is standard input). Folders are searched
/// recursively in natural order. An input or list that is missing or malformed is a UsageError, and
/// a folder that cannot be read an Error. A listed image that is missing stays, to be refused.
InputList list_inputs(const std::vector<std::string>& inputs,
                      const std::vector<std::string>& list_files);

/// A warning if these distinct labels are "train", "test" and the like.
std::optional<std::string> doubt_about_labels(const std::vector<std::string>& labels);

/// The same images as a source. Notes what was skipped, and throws UsageError if there is no image.
std::unique_ptr<ImageSource> open_images(const InputRequest& request, Observer& observer);

}  // namespace hmax
