#include "image/image_file.h"

#include <cstring>
#include <opencv2/imgcodecs.hpp>

namespace hmax {

LoadedImage load_image(const std::filesystem::path& path, double /*background*/) {
  const cv::Mat grey = cv::imread(path.string(), cv::IMREAD_GRAYSCALE);
  if (grey.empty()) throw ImageError("not a readable image");
  const Extent2 extent{grey.rows, grey.cols};
  HostBuffer<std::uint8_t> pixels(extent.size());
  std::memcpy(pixels.data(), grey.data, extent.size());
  return {Image(std::move(pixels), extent)};
}

Extent2 probe_image(const std::filesystem::path& path) {
  return load_image(path, 0).image.extent();
}

}  // namespace hmax
