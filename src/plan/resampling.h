#pragma once

#include "core/sampler.h"
#include "plan/steps.h"

namespace hmax {

/// Evenly spaced samples along one axis of a source.
struct SampleLine {
  int count = 0;
  double first = 0;  ///< The coordinate of sample 0, counted from the start of `source`.
  double step = 1;
  Interval source;  ///< The pixels that exist; the address mode supplies the rest.
};

struct Sampler {
  Interpolation interpolation = Interpolation::cubic;
  Address address = Address::clamp;
  bool antialias = true;
};

/// Which samples have a value. With Address::none it is those that need no pixel from outside.
enum class Reach { everywhere, half_inside };

struct AxisTaps {
  Interval known;  ///< The samples that `taps` covers.
  Taps taps;
};

AxisTaps make_taps(const SampleLine& line, const Sampler& sampler, Reach reach);

}  // namespace hmax
