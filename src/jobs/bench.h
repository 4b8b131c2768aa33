// How fast a model runs on images that are in memory.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/device.h"
#include "model_files/model_file.h"
#include "sources/drawn_images.h"
#include "sources/inputs.h"

namespace hmax {

struct BenchRequest {
  InputRequest inputs;  ///< If there are none, images are drawn.
  int images = 32;      ///< To hold in memory and repeat.
  Pattern pattern = Pattern::scene;
  int side = 256;
  std::optional<int> prototypes;  ///< To learn from drawn scenes, in place of the dictionary.
  double seconds = 3;
  std::uint64_t seed = 0;
  DeviceRequest device;
};

struct BenchReport {
  std::string device;  ///< As Engine::device_description gives it. Its parts follow.
  std::string kind;
  std::string hardware;
  int threads = 0;
  std::string search;
  std::int64_t images = 0;  ///< That went through the timed run.
  double images_per_second = 0;
  /// Seconds an image, summed over threads, under names such as "c0" or "s2+c2".
  std::vector<std::pair<std::string, double>> stages;
  std::optional<double> pruned;  ///< The share of a search's windows that it did not measure.

  struct GpuCounts {
    double launches_per_batch = 0;
    double tensor_flop_per_image = 0;
  };
  std::optional<GpuCounts> gpu;
};

/// Runs the images, over and over if need be, for about `seconds` after a warm-up. Stages are timed
/// in a run of their own, since that may slow a GPU. Throws Error if an image does not fit the
/// model.
BenchReport bench(Model model, const BenchRequest& request, Observer& observer);

}  // namespace hmax
