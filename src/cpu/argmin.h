#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "cpu/steps.h"

namespace hmax::cpu {

inline std::int32_t unit_number(const Band& band, Offset2 unit) {
  return static_cast<std::int32_t>(band.first_unit + band.slot.extent.index({0, unit.y, unit.x}));
}

/// A unit and its score. The least score wins, and of equal scores the least unit, so the order in
/// which units are met does not matter.
struct Argmin {
  static constexpr std::int32_t kNoUnit = std::numeric_limits<std::int32_t>::max();

  float score = std::numeric_limits<float>::infinity();
  std::int32_t unit = kNoUnit;

  bool update(Argmin other) {
    const bool loses = other.score < score || (other.score == score && other.unit < unit);
    if (loses) *this = other;
    return loses;
  }
};

/// The best unit so far for each output of a global pool.
class ArgminTable {
 public:
  ArgminTable(const Context& context, const GlobalPoolStep& step)
      : context_(context),
        step_(step),
        depth_(context.plan.layers[step.output].depth),
        minima_(context.plan.layers[step.output].size) {}

  /// Threads may update different channels at once.
  void update(Interval cells, int channel, Argmin candidate) {
    for (int i = cells.begin; i < cells.end; ++i) {
      auto& least = minima_[element(i, channel)];
      if (!least) least = candidate;
      least->update(candidate);
    }
  }

  /// The score that a unit must at least tie to be the best in any of these cells.
  float score_to_beat(Interval cells, int channel) const {
    float worst = -Argmin().score;
    for (int i = cells.begin; i < cells.end; ++i) {
      worst = std::max(worst, minima_[element(i, channel)].value_or(Argmin()).score);
    }
    return worst;
  }

  /// Writes `value(channel, score)` of each minimum to the output layer, and applies the
  /// activation.
  template <class Value>
  void write(Value value) const {
    context_.once([&] {
      const std::span<float> out = context_.values(step_.output);
      const int lanes = lanes_of(depth_);
      for (std::size_t i = 0; i < out.size(); ++i) {
        const std::optional<Argmin>& least = minima_[i];
        out[i] = least ? value(static_cast<int>(i % lanes), least->score) : 0;
        if (context_.winners.empty()) continue;
        context_.winners[i] = least && least->unit != Argmin::kNoUnit ? least->unit : kNoWinner;
      }
    });
    activate(context_, step_.activation, step_.output);
  }

 private:
  std::int64_t element(int cell, int channel) const {
    return std::int64_t{step_.cells[cell]} * lanes_of(depth_) + channel;
  }

  const Context& context_;
  const GlobalPoolStep& step_;
  int depth_;
  std::vector<std::optional<Argmin>> minima_;
};

}  // namespace hmax::cpu
