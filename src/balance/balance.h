// Whether sets of stimuli differ in low-level measures, and subsets of them that do not.
#pragma once

#include "balance/effects.h"
#include "balance/pixel_measures.h"
#include "engine/device.h"
#include "features/labels.h"
#include "features/memory_features.h"
#include "sources/inputs.h"
#include "store/output.h"

namespace hmax {

struct BalanceRequest {
  InputRequest inputs;
  LabelRequest labels;
  std::vector<std::string> layers;  ///< By default c1 and c2, or else the last stage.
  std::optional<int> choose;        ///< So many images of each label.
  std::optional<int> permutations;
  std::uint64_t seed = 0;
  DeviceRequest device;
  OutputRequest output;  ///< The picture, if any; with `choose`, the list.
};

/// Over so many images, the usual number of permutations would take longer than the features.
inline constexpr std::int64_t kManyImages = 1000;
inline constexpr int kFewerPermutations = 999;

/// A layer whose shape differs among the images is averaged over a grid of this side.
inline constexpr int kBalanceGrid = 8;

struct MeasuredImages {
  MemoryFeatures features;            ///< Its labels are unified, and of two classes or more.
  std::vector<PixelMeasures> pixels;  ///< For each of its rows.
  /// As they were asked for. One that is averaged has another name in `features`.
  std::vector<std::string> layers;
};

/// Of all the images, or of those that were chosen.
struct Balance {
  std::vector<std::int64_t> images;  ///< For each label.
  std::vector<Measure> measures;
};

struct BalanceReport {
  std::vector<std::string> classes;
  std::vector<std::string> averaged_layers;
  Balance all;
  std::optional<Balance> matched;
  std::vector<InputImage> chosen;  ///< By label, and then in the order of the input.
  std::vector<Refusal> refused;
};

std::vector<std::string> layers_to_balance(const Model& model, const BalanceRequest& request);

/// Reads each image once. Throws UsageError before the work if the labels will not do.
MeasuredImages measure_images(Model model, const std::vector<std::string>& layers,
                              ImageSource& images, const BalanceRequest& request,
                              Observer& observer);

BalanceReport balance_images(const MeasuredImages& images, const BalanceRequest& request,
                             Observer& observer);

}  // namespace hmax
