#pragma once

#include "learn/window_sampler.h"

namespace hmax {

struct Learned {
  FilterBank bank;                   ///< With origins and sources, but no provenance.
  std::vector<std::int64_t> images;  ///< All that gave a window, in order.
  std::vector<Refusal> refused;      ///< In order.
  std::string device;                ///< As Engine::device_description gives it.
};

/// Learns the filters of `stage` as its `learn` settings say. The stages that it needs must have
/// their banks. The result depends on the seed, the images and the kind of device, but not on the
/// threads.
Learned learn_filters(const Model& model, int stage, ImageSource& images, std::uint64_t seed,
                      const DeviceRequest& device, Observer& observer);

}  // namespace hmax
