// Small models and images that reach each kernel, and their results on a back end.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backend/harness.h"

namespace hmax::test {

/// Ends the program as skipped if there is no card.
std::unique_ptr<Backend> open_card(const Model& model, const std::string& search = "cascade");

/// Uniform noise, smoothed so that neighbouring windows are close rivals.
Image smooth_image(Extent2 extent, Random& random);

/// Waves that are long beside a cell, so that windows are as smooth as those of photographs.
Image blobs(Extent2 extent, int seed);

struct Group {
  Extent3 shape;
  int count;
};

/// Values uniform in [0, scale). The groups' members alternate in the bank's order.
std::shared_ptr<FilterBank> grouped_bank(const std::vector<Group>& groups, Random& random,
                                         float scale = 1);

/// Stages 0 to 4: two scales, `depth` Gabor filters of 3 x 3, a 2 x 2 pool, `s2` and `c2`.
Model five_stages(int depth, Filter s2, GlobalPool c2 = {});
Filter distances_to(std::shared_ptr<const FilterBank> bank);

/// Two sizes of prototype, the second of more than one brick, and with a partial one.
Model small_search();
/// Whitened dot responses, pooled over grids.
Model small_dot_search();

/// A search for `count` windows that are cut from an image. Its C1 pools widely, to be smooth.
Model imprinted_search(const Image& source, Extent3 shape, int count);

struct Output {
  std::vector<float> row;
  std::vector<std::int32_t> winners;

  bool operator==(const Output&) const = default;
};

/// Rows start as NaN.
class Batch {
 public:
  /// By default the last stage is exported. The images must outlive the batch.
  Batch(Model model, std::span<const Image> images, std::vector<int> exports = {});

  const std::vector<Output>& run(Backend& backend, Profile* profile = nullptr);
  const std::vector<Output>& results() const { return results_; }

 private:
  Model model_;
  std::span<const Image> images_;
  std::vector<int> exports_;
  std::vector<Output> results_;
};

/// `count` smooth images of different sizes, from `least` up.
std::vector<Image> mixed_images(int count, Extent2 least = {19, 23});

/// Checks a back end against the reference, and returns what the run cost.
Profile check_against_reference(Backend& backend, const Model& model, std::span<const Image> images,
                                const std::vector<int>& exports = {});

}  // namespace hmax::test
