#include "video/module/picture.h"

#include <algorithm>
#include <cmath>

#include "core/message.h"
#include "hmax/error.h"

namespace hmax::video {
namespace {

const AVPixFmtDescriptor& layout_of(const AVFrame& frame) {
  return *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
}

bool is_yuv(const AVFrame& frame) {
  const AVPixFmtDescriptor& layout = layout_of(frame);
  return layout.nb_components >= 3 && (layout.flags & AV_PIX_FMT_FLAG_RGB) == 0 &&
         !std::string_view(layout.name).starts_with("xyz");
}

/// Where none is stated, it is BT.601, by which FFmpeg also encodes.
const int* matrix_of(const AVFrame& frame) {
  const AVColorSpace stated = frame.colorspace;
  if (stated == AVCOL_SPC_YCGCO || stated > AVCOL_SPC_BT2020_NCL) {
    throw ImageError(text("its colours are coded as ", av_color_space_name(stated),
                          ", which cannot be converted to RGB"));
  }
  return sws_getCoefficients(stated);
}

void set_colours(SwsContext& scaler, const AVFrame& frame) {
  constexpr int kOne = 1 << 16;
  const bool is_full = frame.color_range == AVCOL_RANGE_JPEG ||
                       std::string_view(layout_of(frame).name).starts_with("yuvj");
  // To 16 bits swscale only shifts, so that white would fall short of the top.
  const int bits = layout_of(frame).comp[0].depth;
  const int white = is_full ? ((1 << bits) - 1) << (16 - bits) : 255 << 8;
  const int gain = bits > 8 ? static_cast<int>(std::lround(65535.0 * kOne / white)) : kOne;
  const int* matrix = matrix_of(frame);
  sws_setColorspaceDetails(&scaler, matrix, is_full ? 1 : 0, matrix, 1, 0, gain, kOne);
}

/// `scaler` is kept for the next frame.
Owned<AVFrame> rescale(const AVFrame& frame, Extent2 extent, AVPixelFormat format,
                       Owned<SwsContext>& scaler) {
  // Without the last two, greys are a level too dark and colour has half the resolution.
  constexpr int kFlags = SWS_BICUBIC | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT;
  scaler.reset(sws_getCachedContext(scaler.release(), frame.width, frame.height,
                                    static_cast<AVPixelFormat>(frame.format), extent.width,
                                    extent.height, format, kFlags, nullptr, nullptr, nullptr));
  Owned<AVFrame> target = allocated(av_frame_alloc());
  target->width = extent.width;
  target->height = extent.height;
  target->format = format;
  if (av_frame_get_buffer(target.get(), 0) < 0) throw std::bad_alloc();
  if (scaler && is_yuv(frame)) set_colours(*scaler, frame);
  if (!scaler || sws_scale(scaler.get(), frame.data, frame.linesize, 0, frame.height, target->data,
                           target->linesize) != extent.height) {
    throw ImageError(text("its pixels, ", layout_of(frame).name, ", cannot be converted to RGB"));
  }
  return target;
}

class Picture final : public VideoFrame {
 public:
  Picture(Owned<AVFrame> frame, Extent2 size) : frame_(std::move(frame)) {
    const AVPixFmtDescriptor& layout = layout_of(*frame_);
    extent = size;
    channels = (layout.flags & AV_PIX_FMT_FLAG_ALPHA) != 0 ? 4 : layout.nb_components == 1 ? 1 : 3;
    bits = std::clamp(layout.comp[0].depth, 8, 16);
    is_hdr =
        frame_->color_trc == AVCOL_TRC_SMPTE2084 || frame_->color_trc == AVCOL_TRC_ARIB_STD_B67;
  }

  void convert(std::uint8_t* samples) const override {
    thread_local Owned<SwsContext> to_planes;
    thread_local Owned<SwsContext> to_pixels;
    // By way of planes, swscale is several times as fast.
    const Owned<AVFrame> planes =
        is_yuv(*frame_) ? rescale(*frame_, extent, planar(), to_planes) : nullptr;
    const Owned<AVFrame> pixels = rescale(planes ? *planes : *frame_, extent, packed(), to_pixels);
    const int row_bytes = extent.width * channels * (bits > 8 ? 2 : 1);
    av_image_copy_plane(samples, row_bytes, pixels->data[0], pixels->linesize[0], row_bytes,
                        extent.height);
  }

 private:
  AVPixelFormat planar() const {
    if (channels == 4) return bits > 8 ? AV_PIX_FMT_GBRAP16 : AV_PIX_FMT_GBRAP;
    return bits > 8 ? AV_PIX_FMT_GBRP16 : AV_PIX_FMT_GBRP;
  }

  AVPixelFormat packed() const {
    if (channels == 1) return bits > 8 ? AV_PIX_FMT_GRAY16 : AV_PIX_FMT_GRAY8;
    if (channels == 4) return bits > 8 ? AV_PIX_FMT_RGBA64 : AV_PIX_FMT_RGBA;
    return bits > 8 ? AV_PIX_FMT_RGB48 : AV_PIX_FMT_RGB24;
  }

  ErrorCounter silence_;  ///< It may outlive its video.
  Owned<AVFrame> frame_;
};

}  // namespace

Extent2 in_square_pixels(Extent2 stored, AVRational aspect) {
  constexpr double kBeyondAnyLimit = 1e9;
  const double width = aspect.num > 0 ? stored.width * av_q2d(aspect) : stored.width;
  return {stored.height, static_cast<int>(std::lround(std::min(width, kBeyondAnyLimit)))};
}

std::shared_ptr<const VideoFrame> picture_of(Owned<AVFrame> frame, AVRational aspect,
                                             Extent2 window) {
  constexpr double kRoundingOfSizes = 0.02;
  const Extent2 own = in_square_pixels({frame->height, frame->width}, aspect);
  const double stretch = (1.0 * own.width / own.height) / (1.0 * window.width / window.height);
  return std::make_shared<Picture>(std::move(frame),
                                   std::abs(stretch - 1) <= kRoundingOfSizes ? window : own);
}

}  // namespace hmax::video
