// From the files, folders and lists that a user names to a list of files.
#pragma once

#include <string>
#include <vector>

#include "sources/file_source.h"
#include "sources/skipped.h"
#include "sources/stack_choice.h"
#include "sources/video_sampling.h"

namespace hmax {

struct InputRequest {
  std::vector<std::string> inputs;  ///< Images, folders, containers and their items.
  std::vector<std::string> lists;   ///< "-" is standard input.
  StackChoice stack;
  Frames frames = Frames::first;
  VideoSampling video;

  bool empty() const { return inputs.empty() && lists.empty(); }
};

/// A number or a fraction. Throws UsageError unless it is within `kFpsLimits`.
double parse_fps(const std::string& given);

struct InputList {
  std::vector<InputImage> images;  ///< Containers are not opened yet.
  Skipped skipped;
  bool several_folders = false;  ///< Archives count as folders.
};

/// The files of `inputs`, then those of `list_files` ("-" is standard input). Folders are searched
/// recursively in natural order. An input or list that is missing or malformed is a UsageError, and
/// a folder that cannot be read an Error. A listed image that is missing stays, to be refused.
InputList list_inputs(const std::vector<std::string>& inputs,
                      const std::vector<std::string>& list_files, Frames frames = Frames::first);

struct ItemName {
  std::string file;
  ContainerKind kind;
  std::string item;
};

/// The parts of FILE#ITEM, if there is such a container and no file of the whole name.
std::optional<ItemName> split_item_name(const std::string& name);

/// A warning if these distinct labels are "train", "test" and the like.
std::optional<std::string> doubt_about_labels(const std::vector<std::string>& labels);

}  // namespace hmax
