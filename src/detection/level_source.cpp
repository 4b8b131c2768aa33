#include "detection/level_source.h"

#include <Eigen/Core>
#include <algorithm>
#include <mutex>

namespace hmax {
namespace {

/// Cubic overshoot is cut off as in a model's own resizing. The back ends' kernel would need the
/// original as floats, in four times the memory.
template <class Sample>
Image resample(HostView<const Sample> source, const Level& level) {
  const Taps rows = level_taps(level.frame.rows, source.extent.height);
  const Taps columns = level_taps(level.frame.columns, source.extent.width);
  const bool trims = !is_out_of_range(source);
  const int lanes = source.lanes();
  HostBuffer<float> samples(level.extent.size() * lanes);
  float* target = samples.data();
  Eigen::ArrayXf line(source.row_size());
  for (int y = 0; y < level.extent.height; ++y) {
    line.setZero();
    for (int t = y * rows.count; t < (y + 1) * rows.count; ++t) {
      using Row = Eigen::Array<Sample, Eigen::Dynamic, 1>;
      line +=
          rows.weight[t] * Row::Map(source.row(rows.index[t]), line.size()).template cast<float>();
    }
    if constexpr (std::is_integral_v<Sample>) line /= 255;
    for (int x = 0; x < level.extent.width; ++x) {
      for (int lane = 0; lane < lanes; ++lane) {
        float sum = 0;
        for (int t = x * columns.count; t < (x + 1) * columns.count; ++t)
          sum += columns.weight[t] * line[columns.index[t] * lanes + lane];
        *target++ = trims ? std::clamp(sum, 0.F, 1.F) : sum;
      }
    }
  }
  return {std::move(samples), level.extent, source.extent.depth};
}

/// Stands in for a level that has no window.
Image blank(Extent2 extent, int depth) {
  HostBuffer<float> samples(extent.size() * lanes_of(depth));
  std::fill_n(samples.data(), samples.size(), 0);
  return {std::move(samples), extent, depth};
}

}  // namespace

struct LevelSource::Original {
  std::int64_t image = 0;
  std::mutex mutex;
  Decode decode;  ///< Until it has succeeded.
  DecodedImage decoded;
  std::optional<std::string> refusal;
};

Level LevelSource::level_of(Extent2 image, std::int64_t index) const {
  return plan_level(sliding_, image, scales_[index % scales_.size()]);
}

Extent2 LevelSource::extent(std::int64_t index) const {
  return level_of(images_.extent(image_of(index)), index).extent;
}

Hash LevelSource::fingerprint(std::int64_t index) const {
  return images_.fingerprint(image_of(index));
}

void LevelSource::arrange(std::span<std::int64_t> indices) const {
  std::vector<std::int64_t> images;
  for (const std::int64_t index : indices) {
    if (images.empty() || images.back() != image_of(index)) images.push_back(image_of(index));
  }
  images_.arrange(images);
  std::vector<std::size_t> turns(images_.count());
  for (std::size_t turn = 0; turn < images.size(); ++turn) turns[images[turn]] = turn;
  std::ranges::stable_sort(indices, {}, [&](std::int64_t index) { return turns[image_of(index)]; });
}

ImageSource::Decode LevelSource::read(std::int64_t index) {
  if (!read_last_ || read_last_->image != image_of(index)) {
    read_last_ = std::make_shared<Original>();
    read_last_->image = image_of(index);
    try {
      read_last_->decode = images_.read(image_of(index));
    } catch (const ImageError& error) {
      read_last_->refusal = error.what();
    }
  }
  return [this, index, original = read_last_](PixelSettings settings, const Claim& claim) {
    return decode(*original, index, settings, claim);
  };
}

DecodedImage LevelSource::decode(Original& original, std::int64_t index, PixelSettings settings,
                                 const Claim& claim) {
  const int depth = depth_of(settings.colour);
  const auto claim_beside = [&](double size_bytes, std::optional<Extent2> image) {
    if (!image) return claim(size_bytes, std::nullopt);
    const Extent2 extent = level_of(*image, index).extent;
    claim(size_bytes + 4.0 * extent.size() * lanes_of(depth), extent);
  };
  {
    const std::scoped_lock lock(original.mutex);
    if (const auto& cause = original.refusal) throw ImageError(*cause);
    try {
      if (original.decode) {
        original.decoded = original.decode(settings, claim_beside);
        original.decode = nullptr;
        extents_[original.image] = original.decoded.image.extent();
      }
    } catch (const ImageError& error) {
      original.refusal = error.what();
      throw;
    }
  }
  const Image& image = original.decoded.image;
  claim_beside(static_cast<double>(size_bytes_of(image.view())), image.extent());
  const Level level = level_of(image.extent(), index);
  const bool is_first = index % scales_.size() == 0;
  return {level.windows.empty()
              ? blank(level.extent, depth)
              : std::visit([&](auto view) { return resample(view, level); }, image.view()),
          original.decoded.fingerprint, is_first ? original.decoded.doubts : std::vector<Doubt>()};
}

}  // namespace hmax
