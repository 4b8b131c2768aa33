// Still images and drawing. Only this module includes OpenCV's headers or links its libraries.
#include <algorithm>
#include <array>
#include <cfloat>
#include <climits>
#include <mutex>
#include <opencv2/core/utility.hpp>
#include <opencv2/core/utils/logger.hpp>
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

/// Within one of its loops, OpenCV keeps all others on the calling thread. Its own threads would
/// hold TBB's alive for good, and a forked child could then wait forever for one of their locks.
void on_this_thread(const std::function<void()>& work) {
  static std::mutex mutex;  // OpenCV knows of only one outer loop at a time.
  const std::scoped_lock lock(mutex);
  cv::parallel_for_({0, 1}, [&](const cv::Range&) { work(); });
}

/// Borrows the bitmap's memory.
cv::Mat matrix_of(const Bitmap& bitmap) {
  constexpr std::array kDepths{CV_8U, CV_16U, CV_32F};
  return {bitmap.extent.height, bitmap.extent.width,
          CV_MAKETYPE(kDepths.at(bitmap.sample_bytes / 2), bitmap.channels),
          const_cast<std::uint8_t*>(bitmap.bytes.data())};
}

/// OpenCV keeps colours in the order blue, green, red.
Bitmap bitmap_of(const cv::Mat& matrix) {
  const int depth = matrix.depth();
  if (depth != CV_8U && depth != CV_16U && depth != CV_32F)
    throw ImageError("its signed samples have no agreed white; convert it to TIFF or PNG");
  Bitmap bitmap({matrix.rows, matrix.cols}, matrix.channels(), CV_ELEM_SIZE1(depth));
  cv::Mat target = matrix_of(bitmap);
  if (bitmap.channels >= 3) {
    constexpr int kBgraToRgba[] = {0, 2, 1, 1, 2, 0, 3, 3};
    cv::mixChannels(&matrix, 1, &target, 1, kBgraToRgba, bitmap.channels);
  } else {
    matrix.copyTo(target);
  }
  return bitmap;
}

cv::Mat shaded_matrix(HostView<const float> values, Extent2 extent, const Shading& shading) {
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
  cv::Mat is_known;
  cv::compare(shaded, -FLT_MAX, is_known, cv::CMP_GE);
  shaded.convertTo(shaded, CV_8U, gain, -gain * shading.low);
  if (shading.palette == Palette::grey) {
    cv::cvtColor(shaded, shaded, cv::COLOR_GRAY2BGR);
  } else {
    const bool inferno = shading.palette == Palette::inferno;
    cv::applyColorMap(shaded, shaded, inferno ? cv::COLORMAP_INFERNO : cv::COLORMAP_VIRIDIS);
  }
  shaded.setTo(cv::Scalar::all(255), ~is_known);
  return shaded;
}

/// OpenCV has no call that reads a header alone. But between the header and the pixels it allocates
/// the picture, and an allocator hears of that.
class SizeGate final : public cv::MatAllocator {
 public:
  /// For the next picture that this thread allocates.
  static inline thread_local const std::function<void(Extent2)>* check = nullptr;

  cv::UMatData* allocate(int axes, const int* sides, int type, void* data, std::size_t* steps,
                         cv::AccessFlag access, cv::UMatUsageFlags usage) const override {
    const bool is_picture = axes == 2 && sides[0] > 1 && sides[1] > 1;  // Not a buffer of bytes.
    if (check != nullptr && is_picture) (*std::exchange(check, nullptr))({sides[0], sides[1]});
    return usual_->allocate(axes, sides, type, data, steps, access, usage);
  }
  bool allocate(cv::UMatData* data, cv::AccessFlag access,
                cv::UMatUsageFlags usage) const override {
    return usual_->allocate(data, access, usage);
  }
  void deallocate(cv::UMatData* data) const override { usual_->deallocate(data); }

 private:
  cv::MatAllocator* usual_ = cv::Mat::getDefaultAllocator();
};

class Module final : public OpenCv {
 public:
  explicit Module(Tenancy tenancy) {
    // The caller has a thread for every CPU already. A guest may share OpenCV with Python's cv2.
    if (tenancy == Tenancy::owner) {
      cv::setNumThreads(0);
      cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
    }
    cv::Mat::setDefaultAllocator(new SizeGate);  // It must outlast OpenCV's own statics.
  }                                              // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks)

  Bitmap read(const std::string& path, const std::function<void(Extent2)>& check) const override {
    const auto forget = [](const void*) { SizeGate::check = nullptr; };
    const std::unique_ptr<const void, decltype(forget)> gate(SizeGate::check = &check, forget);
    try {
      if (!cv::haveImageReader(path))
        throw ImageError("this build of OpenCV does not read the format; convert it to PNG");
      return bitmap_of(cv::imread(path, cv::IMREAD_UNCHANGED));
    } catch (const cv::Exception& error) {
      throw ImageError(error.err);
    }
  }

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
    on_this_thread([&] { cv::cvtColor(matrix_of(rgb), bgr, cv::COLOR_RGB2BGR); });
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
    on_this_thread([&] { cv::resize(mask, mask, extent, 0, 0, cv::INTER_AREA); });
    return bitmap_of(mask);
  }

  Bitmap shade(HostView<const float> values, Extent2 extent,
               const Shading& shading) const override {
    cv::Mat picture;
    on_this_thread([&] { picture = shaded_matrix(values, extent, shading); });
    return bitmap_of(picture);
  }
};

}  // namespace
}  // namespace hmax

const void* hmax_opencv(const char* version, hmax::Tenancy tenancy) {
  static const hmax::Module module(tenancy);
  const hmax::OpenCv* offered = &module;
  return std::string_view(version) == HMAX_VERSION ? offered : nullptr;
}
