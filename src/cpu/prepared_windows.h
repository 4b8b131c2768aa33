#pragma once

#include "cpu/packed_stage.h"

namespace hmax::cpu {

/// Copies of windows, without padding lanes or the gaps of a dilation, and normalised and whitened
/// as the stage asks.
class PreparedWindows {
 public:
  PreparedWindows(const Kernels& kernels, const Preparation& preparation, const PackedGroup& packed,
                  int capacity, Scratch& scratch);

  void clear() { count_ = 0; }
  void add(const float* corner, std::int64_t band_pitch);
  /// After the last `add`, and before any of what follows.
  void finish();

  int count() const { return count_; }
  /// The windows, each padded with zeros to whole panels.
  const float* rows() const { return preparation_.whiten ? whitened_ : copies_; }
  int pitch() const { return pitch_; }
  /// What turns each window's dot product into its response.
  const float* scales() const { return scales_; }
  Windows windows() const { return {{corners_, static_cast<std::size_t>(count_)}, 1, length_, 0}; }
  /// [window][filter]: the dot responses to one panel, or their scores.
  void respond(int panel, float* values) const;
  void score(int panel, float* scores) const;

 private:
  void whiten();

  const Kernels& kernels_;
  const Preparation& preparation_;
  const PackedGroup& packed_;
  int length_;
  int pitch_;
  int count_ = 0;
  const float** corners_;
  float* copies_;
  float* whitened_;
  float* tile_;
  float* scales_;
};

}  // namespace hmax::cpu
