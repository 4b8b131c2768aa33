// The numbers that the options of requests may have, in every front end.
#pragma once

#include <limits>

namespace hmax {

template <class Number>
struct Limits {
  Number least;
  Number most = std::numeric_limits<Number>::max();
};

inline constexpr Limits<int> kThreadLimits{1, 4096};
inline constexpr Limits<double> kFpsLimits{1e-6, 1e6};
inline constexpr Limits<double> kAverageLimits{1e-3, 1e6};
inline constexpr Limits<int> kPrototypeLimits{1, 1'000'000};
inline constexpr Limits<int> kSelectLimits{1};
inline constexpr Limits<double> kPenaltyLimits{1e-3, 1e15};
inline constexpr Limits<double> kScaleLimits{0.01, 1000};
inline constexpr Limits<double> kThresholdLimits{-1e30, 1e30};
inline constexpr Limits<double> kOverlapLimits{0, 1};

}  // namespace hmax
