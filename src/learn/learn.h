#pragma once

#include "learn/window_sampler.h"

namespace hmax {

struct Learned {
  FilterBank bank;                    ///< With origins, but without sources or provenance.
  std::vector<std::int64_t> sources;  ///< For each prototype, its image.
  std::vector<std::int64_t> images;   ///< All that gave a window, in order.
  std::string device;                 ///< As Engine::device_description gives it.
};

/// Learns the filters of `stage` as its `learn` settings say. The stages before it must have their
/// banks. The result depends on the seed, the images and the kind of device, but not on the
/// threads.
Learned learn_filters(const Model& model, int stage, const ImageSet& images, std::uint64_t seed,
                      const DeviceRequest& device, const LearnListener& listener,
                      const Notify& notify);

}  // namespace hmax
