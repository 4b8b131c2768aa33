// How fast a model runs on images that are in memory.
#pragma once

#include "engine/engine.h"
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

/// Gives the model the request's number of prototypes.
void learn_from_scenes(Model& model, const BenchRequest& request, Observer& observer);
/// Decodes some of the request's images, or draws them.
std::vector<Image> hold_images(const BenchRequest& request, const Model& model, Observer& observer);

/// Runs the images, over and over if need be, for about `seconds` after a warm-up. Stages are timed
/// in a run of their own, since that may slow a GPU. Throws Error if an image does not fit the
/// model.
BenchReport measure(Engine& engine, const std::vector<Image>& images, double seconds,
                    Observer& observer);

}  // namespace hmax
