// The only code that includes OpenCV's headers or links its libraries.
#include <algorithm>
#include <climits>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "opencv/opencv.h"

namespace hmax {
namespace {

constexpr int kFont = cv::FONT_HERSHEY_SIMPLEX;
/// OpenCV's strokes have whole widths, so text is drawn this much larger and then reduced.
constexpr int kOversampling = 4;

double font_scale(int size) {
  return kOversampling * size / 34.0;
}

int stroke_width(int size) {
  return std::max(kOversampling, kOversampling * size / 13);
}

/// Borrows the bitmap's memory.
cv::Mat matrix_of(const Bitmap& bitmap) {
  return {bitmap.extent.height, bitmap.extent.width,
          CV_MAKETYPE(bitmap.sample_bytes == 2 ? CV_16U : CV_8U, bitmap.channels),
          const_cast<std::uint8_t*>(bitmap.bytes.data())};
}

/// OpenCV keeps colours in the order blue, green, red.
Bitmap bitmap_of(const cv::Mat& matrix) {
  Bitmap bitmap({matrix.rows, matrix.cols}, matrix.channels(), matrix.depth() == CV_16U ? 2 : 1);
  cv::Mat target = matrix_of(bitmap);
  if (bitmap.channels >= 3) {
    constexpr int kBgraToRgba[] = {0, 2, 1, 1, 2, 0, 3, 3};
    cv::mixChannels(&matrix, 1, &target, 1, kBgraToRgba, bitmap.channels);
  } else {
    matrix.copyTo(target);
  }
  return bitmap;
}

class Module final : public OpenCv {
 public:
  Module() { cv::setNumThreads(0); }  // The caller has a thread for every CPU already.

  Bitmap decode(std::string_view file, Channels channels) const override {
    if (file.size() > INT_MAX) throw ImageError("in this format, at most 2 GB can be read");
    const int flags = channels == Channels::rgb ? cv::IMREAD_COLOR | cv::IMREAD_IGNORE_ORIENTATION
                                                : cv::IMREAD_UNCHANGED;
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(file.data());
    try {
      return bitmap_of(cv::imdecode(cv::_InputArray(bytes, static_cast<int>(file.size())), flags));
    } catch (const cv::Exception& error) {
      throw ImageError(error.err);
    }
  }

  std::vector<std::uint8_t> encode_png(const Bitmap& rgb) const override {
    cv::Mat bgr;
    cv::cvtColor(matrix_of(rgb), bgr, cv::COLOR_RGB2BGR);
    std::vector<std::uint8_t> file;
    if (!cv::imencode(".png", bgr, file, {cv::IMWRITE_PNG_COMPRESSION, 6})) {
      throw Error("cannot encode the picture");
    }
    return file;
  }

  int text_width(const std::string& line, int size) const override {
    const cv::Size box =
        cv::getTextSize(line, kFont, font_scale(size), stroke_width(size), nullptr);
    return box.width / kOversampling + 1;
  }

  Bitmap text_coverage(const std::string& line, int size) const override {
    const cv::Size extent(text_width(line, size), size + size / 4);
    cv::Mat mask = cv::Mat::zeros(extent * kOversampling, CV_8U);
    const cv::Point start(stroke_width(size) / 2, mask.rows / 2 + kOversampling * size * 3 / 10);
    cv::putText(mask, line, start, kFont, font_scale(size), 255, stroke_width(size), cv::LINE_AA);
    cv::resize(mask, mask, extent, 0, 0, cv::INTER_AREA);
    return bitmap_of(mask);
  }

  Bitmap shade(HostView<const float> values, Extent2 extent,
               const Shading& shading) const override {
    const cv::Mat source(values.extent.height, values.extent.width, CV_32F,
                         const_cast<float*>(values.data), values.pitch * sizeof(float));
    // Whole blocks first, so that all come out equally wide.
    cv::Mat shaded = source;
    if (extent.width > source.cols || extent.height > source.rows) {
      cv::resize(source, shaded, {}, divide_up(extent.width, source.cols),
                 divide_up(extent.height, source.rows), cv::INTER_NEAREST);
    }
    cv::resize(shaded, shaded, {extent.width, extent.height}, 0, 0, cv::INTER_AREA);
    const double gain = shading.high != shading.low ? 255.0 / (shading.high - shading.low) : 0;
    shaded.convertTo(shaded, CV_8U, gain, -gain * shading.low);
    if (shading.palette == Palette::grey) {
      cv::cvtColor(shaded, shaded, cv::COLOR_GRAY2BGR);
    } else {
      const bool inferno = shading.palette == Palette::inferno;
      cv::applyColorMap(shaded, shaded, inferno ? cv::COLORMAP_INFERNO : cv::COLORMAP_VIRIDIS);
    }
    return bitmap_of(shaded);
  }
};

}  // namespace
}  // namespace hmax

const hmax::OpenCv* hmax_opencv(const char* version) {
  static const hmax::Module module;
  return std::string_view(version) == HMAX_VERSION ? &module : nullptr;
}
