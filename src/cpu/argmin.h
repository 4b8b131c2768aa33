#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "cpu/steps.h"

namespace hmax::cpu {

/// A unit and its score. The least score wins, and of equal scores the least unit, so the order in
/// which units are met does not matter.
struct Argmin {
  static constexpr std::int32_t kNoUnit = std::numeric_limits<std::int32_t>::max();

  float score = std::numeric_limits<float>::infinity();
  std::int32_t unit = kNoUnit;

  bool update(Argmin other) {
    // Without branches, which would often be guessed wrong.
    const bool loses = (other.score < score) | ((other.score == score) & (other.unit < unit));
    const std::int32_t mask = -static_cast<std::int32_t>(loses);
    const auto bits = std::bit_cast<std::int32_t>(score);
    score = std::bit_cast<float>(bits ^ (mask & (bits ^ std::bit_cast<std::int32_t>(other.score))));
    unit ^= mask & (unit ^ other.unit);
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
        scores_(context.plan.layers[step.output].size, Argmin().score),
        units_(scores_.size(), Argmin::kNoUnit),
        entered_(scores_.size()) {}

  /// Threads may update different channels at once.
  void update(Interval cells, Interval channels, const float* scores, const std::int32_t* units) {
    for (int i = cells.begin; i < cells.end; ++i) {
      const std::int64_t first = first_element(i) + channels.begin;
      context_.kernels.merge_least(scores, units, channels.size(), &scores_[first], &units_[first]);
      std::fill_n(&entered_[first], channels.size(), 1);
    }
  }
  void update(Interval cells, std::span<const int> channels, const Argmin* candidates) {
    for (int i = cells.begin; i < cells.end; ++i) {
      for (const Argmin* candidate = candidates; const int channel : channels) {
        const std::int64_t element = first_element(i) + channel;
        Argmin best{scores_[element], units_[element]};
        best.update(*candidate++);
        scores_[element] = best.score;
        units_[element] = best.unit;
        entered_[element] = 1;
      }
    }
  }

  /// Gives each of `best` the score that a unit must at least tie to be the best in any of the
  /// cells.
  void scores_to_beat(Interval cells, std::span<const int> channels, Argmin* best) const {
    for (std::size_t m = 0; m < channels.size(); ++m) best[m].score = -Argmin().score;
    for (int i = cells.begin; i < cells.end; ++i) {
      const float* row = &scores_[first_element(i)];
      for (std::size_t m = 0; m < channels.size(); ++m)
        best[m].score = std::max(best[m].score, row[channels[m]]);
    }
  }

  /// Writes `value(channel, score)` of each minimum to the output layer, and applies the
  /// activation.
  template <class Value>
  void write(Value value) const {
    context_.once([&] {
      const std::span<float> out = context_.values(step_.output);
      const int lanes = lanes_of(depth_);
      for (std::size_t first = 0; first < out.size(); first += lanes) {
        for (int d = 0; d < lanes; ++d)
          out[first + d] = entered_[first + d] != 0 ? value(d, scores_[first + d]) : 0;
      }
      if (step_.output != context_.plan.matching_layer) return;
      for (std::size_t i = 0; i < context_.winners.size(); ++i)
        context_.winners[i] = units_[i] != Argmin::kNoUnit ? units_[i] : kNoWinner;
    });
    activate(context_, step_.activation, step_.output);
  }

 private:
  std::int64_t first_element(int cell) const {
    return std::int64_t{step_.cells[cell]} * lanes_of(depth_);
  }

  const Context& context_;
  const GlobalPoolStep& step_;
  int depth_;
  std::vector<float> scores_;
  std::vector<std::int32_t> units_;
  std::vector<char> entered_;  ///< Whether any area has the element.
};

}  // namespace hmax::cpu
