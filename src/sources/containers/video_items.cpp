#include "sources/containers/video_items.h"

#include <algorithm>
#include <numeric>

#include "core/message.h"
#include "core/option_names.h"

namespace hmax {

VideoItems::VideoItems(const VideoFacts& facts, VideoSampling sampling)
    : facts_(facts),
      average_(sampling.average),
      slack_(facts.time_error + 1e-9),
      times_(facts.times),
      is_sampled_(sampling.fps.has_value()) {
  if (const std::optional<double> fps = sampling.fps) {
    times_.resize(moments_at(*fps, option_name("fps", text(*fps))));
    for (std::size_t i = 0; i < times_.size(); ++i) times_[i] = i / *fps;
  }
  count_ = average_ ? moments_at(1 / *average_, option_name("average", text(*average_)))
                    : std::ssize(times_);
}

std::int64_t VideoItems::moments_at(double rate, const std::string& option) const {
  constexpr double kMostRepeats = 1000;
  const std::size_t frames = facts_.times.size();
  if (frames == 0) return 0;
  if (facts_.end_time * rate > kMostRepeats * frames) {
    throw ImageError(text("its ", frames, " frames last ", facts_.end_time, " s, so ", option,
                          " would repeat each over 1,000 times"));
  }
  std::int64_t count = 1;
  // The end is the sum of two rounded times.
  while (count / rate < facts_.end_time - 3 * slack_) ++count;
  return count;
}

double VideoItems::time(std::int64_t index) const {
  return average_ ? index * *average_ : times_[index];
}

VideoItems::Frames VideoItems::frames(std::int64_t index) const {
  const auto showing = [&](const std::vector<double>& times, double moment) {
    return std::ranges::upper_bound(times, moment + slack_) - times.begin() - 1;
  };
  const auto number = [&](std::int64_t taken) -> std::int64_t {
    return is_sampled_ ? showing(facts_.times, times_[taken]) : taken;
  };
  if (!average_) return {{number(index)}, {1}};

  const double end = std::min(time(index + 1), facts_.end_time);
  Frames frames;
  double from = time(index);
  for (std::int64_t taken = showing(times_, from); frames.numbers.empty() || from < end; ++taken) {
    const bool is_last = taken + 1 == std::ssize(times_) || times_[taken + 1] > end - slack_;
    const double to = is_last ? end : times_[taken + 1];
    frames.numbers.push_back(number(taken));
    frames.weights.push_back(std::max(to - from, 1e-12));
    from = to;
  }
  const double total = std::accumulate(frames.weights.begin(), frames.weights.end(), 0.0);
  for (double& weight : frames.weights) weight /= total;
  return frames;
}

}  // namespace hmax
