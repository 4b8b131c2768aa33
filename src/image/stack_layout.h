// How an array of numbers is taken for images. Its axes are named by a letter each: N counts the
// images, H and W are their height and width, and C their channels. N and C may be missing.
#pragma once

#include <span>
#include <string>

#include "image/raster.h"

namespace hmax {

/// It is the request that must say more, and not the file that is at fault.
class UnclearStack : public UsageError {
 public:
  using UsageError::UsageError;
};

enum class StackOrder {
  images_first,  ///< [N, H, W], [N, H, W, C] or [N, C, H, W], as NumPy's users keep them.
  images_last,   ///< H x W x N or H x W x C x N, as MATLAB's do.
};

/// In capitals. Throws UsageError unless it names axes.
std::string parse_axes(std::string given);

/// By the `given` axes, or else by any of the usual ones.
bool may_be_images(std::span<const std::int64_t> shape, const std::string& given);

/// The `given` axes, or else those that the shape and the order leave in no doubt. Throws
/// UnclearStack if they do, or if the given ones do not fit, and ImageError if none fit.
std::string find_axes(std::span<const std::int64_t> shape, StackOrder order,
                      const std::string& given);

/// 1 if there is no such axis.
std::int64_t side_of(std::span<const std::int64_t> shape, const std::string& axes, char axis);

/// Of numbers of a kind ('u', 'i', 'f' or 'b', as NumPy names them) and size, by the rules for
/// files. Its samples are floats unless they are unsigned and of 1 or 2 bytes.
PixelFormat pixel_format_of(char kind, int size_bytes, int channels);

}  // namespace hmax
