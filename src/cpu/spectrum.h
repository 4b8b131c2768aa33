// A plane's DFT, and filters that are applied to it.
#pragma once

#include <complex>
#include <vector>

#include "core/buffer.h"
#include "cpu/fft.h"
#include "cpu/packed_filters.h"
#include "model/plane_stages.h"

namespace hmax::cpu {

/// A filter's gains, over the plane's size, for each run of kPanel frequencies down the plane.
struct PackedGains {
  struct Run {
    Interval cycles;  ///< The frequencies across that have a gain which would show in float32.
    HostBuffer<float> gains;  ///< [those][kPanel]
  };

  PackedGains(const Gains& gains, Extent2 plane);

  std::vector<Run> runs;
};

/// Its memory is borrowed. Each vector holds neighbouring frequencies down the plane.
struct Spectrum {
  Extent2 extent;
  float* values = nullptr;
  LaneFft& fft;

  /// The floats that `values` needs.
  static std::int64_t size_for(Extent2 extent) {
    return 2 * Extent2{round_up(extent.height, kPanel), round_up(extent.width, kPanel)}.size();
  }
};

/// Which units of a filtered plane are wanted, and what of them.
struct Samples {
  enum class Part { real, magnitude };

  Samples(std::vector<int> wanted_rows, std::vector<int> wanted_columns, Part wanted, int width);

  std::vector<int> rows;
  std::vector<int> columns;
  Part part;
  /// For so few columns that summing their waves is quicker than an FFT: [frequency][column].
  std::vector<std::complex<float>> waves;
};

}  // namespace hmax::cpu
