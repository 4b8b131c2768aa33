// From image files to a stored dictionary.
#pragma once

#include <filesystem>
#include <span>

#include "engine/image_observer.h"
#include "jobs/outputs.h"
#include "learn/learn.h"
#include "sources/inputs.h"

namespace hmax {

struct DictionaryRequest {
  Model model;  ///< With the banks of the stages before `stage`.
  int stage = 0;
  std::uint64_t seed = 0;
  DeviceRequest device;
  std::filesystem::path output;
  Existing existing = Existing::keep;
};

/// Learns a dictionary and writes it, with its sources, its provenance and the refused images.
/// Features are comparable only under one dictionary, so an output that holds another is a
/// UsageError unless it may be replaced. Where its settings show that, it comes before the work.
Learned learn_dictionary(const DictionaryRequest& request, std::span<const InputImage> inputs,
                         const ImageObserver& observer, const Notify& warn);

/// Whether `path` is a filter file with the same shapes and values as `bank`.
bool holds_filters(const std::filesystem::path& path, const FilterBank& bank);

}  // namespace hmax
