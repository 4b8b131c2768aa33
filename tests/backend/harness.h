#pragma once

#include <span>
#include <vector>

#include "backend/under_test.h"
#include "core/random.h"

namespace hmax::test {

struct Result {
  Plan plan;
  std::vector<float> row;
  std::vector<std::int32_t> winners;

  std::span<const float> layer(int index) const {
    return std::span(row).subspan(plan.row_offset(index), plan.exported(index).export_size());
  }
  /// One band of an export, as [depth, height, width].
  std::span<const float> band(int index, int band) const;
};

/// Runs the images as one batch. Outputs start as NaN, so what is left unwritten fails a test.
std::vector<Result> run(Backend& backend, const Model& model, std::span<const Image> images,
                        const std::vector<int>& exports);
Result run(Backend& backend, const Model& model, const Image& image,
           const std::vector<int>& exports);

/// Infinite if the sizes differ or a value is not finite.
double largest_error(std::span<const float> actual, std::span<const float> expected);

template <class Pixel, class Paint>
Image paint(Extent2 extent, Paint value_at) {
  HostBuffer<Pixel> pixels(extent.size());
  for (int y = 0; y < extent.height; ++y) {
    for (int x = 0; x < extent.width; ++x) {
      pixels.data()[y * extent.width + x] = static_cast<Pixel>(value_at(y, x));
    }
  }
  return {std::move(pixels), extent};
}

/// Waves, edges and a little noise, as bytes or floats.
Image random_scene(Random& random, Extent2 extent);

/// Filters of the given shapes in turn, with values in [low, high) and random origins.
std::shared_ptr<FilterBank> random_bank(Random& random, const std::vector<Extent3>& shapes,
                                        int count, double low, double high);

Whitening random_whitening(Extent3 shape, Random& random);

struct Window3 {
  Offset3 origin;
  Extent3 extent;
};

/// Calls `visit` on the values of a window of the first export, in the order of a filter's.
template <class Visit>
void for_each_value(const Result& result, int band, Window3 window, Visit visit) {
  const Extent3 extent = result.plan.exported(0).bands[band].extent();
  const std::span<const float> values = result.band(0, band);
  for (int d = 0; d < window.extent.depth; ++d) {
    for (int y = 0; y < window.extent.height; ++y) {
      const float* row = &values[extent.index(window.origin + Offset3{d, y, 0})];
      for (int x = 0; x < window.extent.width; ++x) visit(row[x]);
    }
  }
}

/// Windows of the first band, each value v becoming gain v + noise.
std::shared_ptr<FilterBank> imprint(Random& random, const Result& from, Extent3 shape, int count,
                                    double gain, double noise);

/// C0, S1 and C1 of a small CBCL-like model.
Model front_end(int scales, int orientations, int pool, int step);

}  // namespace hmax::test
