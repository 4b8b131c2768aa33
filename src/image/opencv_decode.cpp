#include "image/opencv_decode.h"

#include <climits>
#include <opencv2/imgcodecs.hpp>

namespace hmax {

Raster decode_with_opencv(std::string_view file, Extent2 extent, Channels channels) {
  constexpr int kMaxSide = 1 << 20;
  if (file.size() > INT_MAX || extent.width > kMaxSide || extent.height > kMaxSide) {
    throw ImageError("in this format, at most 2 GB and 1,048,576 pixels a side can be read");
  }
  // The pipeline has a thread for every CPU already.
  [[maybe_unused]] static const bool serial = (cv::setNumThreads(0), true);

  const int flags = channels == Channels::rgb ? cv::IMREAD_COLOR | cv::IMREAD_IGNORE_ORIENTATION
                                              : cv::IMREAD_UNCHANGED;
  cv::Mat decoded;
  try {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(file.data());
    decoded = cv::imdecode(cv::_InputArray(bytes, static_cast<int>(file.size())), flags);
  } catch (const cv::Exception& error) {
    throw ImageError(error.err);
  }
  if (Extent2{decoded.rows, decoded.cols} != extent) throw ImageError("the pixels are damaged");

  const int count = decoded.channels();
  const bool deep = decoded.depth() == CV_16U;
  Raster raster(extent, {count >= 3 ? Colours::rgb : Colours::grey,
                         count % 2 == 0 ? Alpha::straight : Alpha::none,
                         deep ? SampleType::uint16 : SampleType::uint8, deep ? 65535.F : 255.F});
  cv::Mat target(decoded.size(), decoded.type(), raster.bytes.data());
  if (count >= 3) {
    constexpr int kBgraToRgba[] = {0, 2, 1, 1, 2, 0, 3, 3};
    cv::mixChannels(&decoded, 1, &target, 1, kBgraToRgba, count);
  } else {
    decoded.copyTo(target);
  }
  return raster;
}

}  // namespace hmax
