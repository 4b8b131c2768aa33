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
/// which candidates are met does not matter.
struct Candidate {
  static constexpr std::int32_t kNobody = std::numeric_limits<std::int32_t>::max();

  float score = std::numeric_limits<float>::infinity();
  std::int32_t unit = kNobody;

  bool challenge(Candidate other) {
    const bool loses = other.score < score || (other.score == score && other.unit < unit);
    if (loses) *this = other;
    return loses;
  }
};

/// The leading candidate for each output of a global pool.
class Podium {
 public:
  Podium(const Context& context, const GlobalPoolStep& step)
      : context_(context),
        step_(step),
        depth_(context.plan.layers[step.output].depth),
        leaders_(context.plan.layers[step.output].size) {}

  /// Threads may enter different channels at once.
  void enter(Interval cells, int channel, Candidate candidate) {
    for (int i = cells.begin; i < cells.end; ++i) {
      auto& leader = leaders_[element(i, channel)];
      if (!leader) leader = candidate;
      leader->challenge(candidate);
    }
  }

  /// The score that a unit must at least tie to lead in any of these cells.
  float score_to_beat(Interval cells, int channel) const {
    float worst = -Candidate().score;
    for (int i = cells.begin; i < cells.end; ++i) {
      worst = std::max(worst, leaders_[element(i, channel)].value_or(Candidate()).score);
    }
    return worst;
  }

  /// Writes `value(channel, score)` of each leader to the output layer, and finishes it.
  template <class Value>
  void write(Value value) const {
    context_.once([&] {
      const std::span<float> out = context_.values(step_.output);
      const int lanes = lanes_of(depth_);
      for (std::size_t i = 0; i < out.size(); ++i) {
        const std::optional<Candidate>& leader = leaders_[i];
        out[i] = leader ? value(static_cast<int>(i % lanes), leader->score) : 0;
        if (context_.winners.empty()) continue;
        context_.winners[i] =
            leader && leader->unit != Candidate::kNobody ? leader->unit : kNoWinner;
      }
    });
    finish(context_, step_.finish, step_.output);
  }

 private:
  std::int64_t element(int cell, int channel) const {
    return std::int64_t{step_.cells[cell]} * lanes_of(depth_) + channel;
  }

  const Context& context_;
  const GlobalPoolStep& step_;
  int depth_;
  std::vector<std::optional<Candidate>> leaders_;
};

}  // namespace hmax::cpu
