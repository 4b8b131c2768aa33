// Checks every back end under test against the reference.
#pragma once

#include <doctest/doctest.h>

#include "backend/harness.h"
#include "backend/tolerances.h"
#include "reference/reference_backend.h"

namespace hmax::test {

inline std::vector<Image> scenes(Random& random, int least, int most, int count = 2) {
  std::vector<Image> images;
  images.reserve(count);
  for (int i = 0; i < count; ++i) {
    images.push_back(
        random_scene(random, {random.between(least, most), random.between(least, most)}));
  }
  return images;
}

template <class Sample>
Image colour_noise(Random& random, Extent2 extent, double white) {
  HostBuffer<Sample> samples(extent.size() * lanes_of(3));
  for (std::int64_t i = 0; i < samples.size(); ++i)
    samples.data()[i] = static_cast<Sample>(i % lanes_of(3) < 3 ? white * random.uniform() : 0);
  return {std::move(samples), extent, 3};
}

inline void check_against_reference(const Model& model, std::span<const Image> images,
                                    const std::vector<int>& exports) {
  const auto expected = run(*reference::make_backend(model), model, images, exports);
  for (const BackendUnderTest& backend : backends_under_test()) {
    const auto actual = run(*backend.make(model), model, images, exports);
    for (std::size_t i = 0; i < images.size(); ++i) {
      for (int e = 0; e < std::ssize(exports); ++e) {
        INFO(backend.name, ", image ", i, ", layer ", model.stages[exports[e]].name);
        CHECK(largest_error(actual[i].layer(e), expected[i].layer(e)) <= kPromised);
      }
    }
  }
}

/// All layers, and then the last alone, which lets the plan fuse more.
inline void check_all_layers(const Model& model, std::span<const Image> images) {
  std::vector<int> all(model.stages.size());
  for (int s = 0; s < std::ssize(all); ++s) all[s] = s;
  check_against_reference(model, images, all);
  if (all.size() > 1) check_against_reference(model, images, {all.back()});
}

}  // namespace hmax::test
