// How an array of numbers is taken for images.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "image/raster.h"

namespace hmax {

/// Which axis is which. An array that lacks the first is one image, and one that lacks the last is
/// grey.
struct StackAxes {
  std::optional<int> image;
  int y = 0;
  int x = 1;
  std::optional<int> channel;
};

enum class StackOrder {
  images_first,  ///< [N, H, W], [N, H, W, C] or [N, C, H, W], as NumPy's users keep them.
  images_last,   ///< H x W x N or H x W x C x N, as MATLAB's do.
};

/// Nothing unless the shape can be images. Sides are at least 8 and channels at most 4, so a shape
/// that fits only the other order is taken in that.
std::optional<StackAxes> find_axes(std::span<const std::int64_t> shape, StackOrder order);

/// A warning, if the shape looks as if it were meant otherwise than `find_axes` takes it.
std::optional<std::string> doubt_about_axes(std::span<const std::int64_t> shape, StackOrder order);

/// Of numbers of a kind ('u', 'i', 'f' or 'b', as NumPy names them) and size, by the rules for
/// files. Its samples are floats unless they are unsigned and of 1 or 2 bytes.
PixelFormat pixel_format_of(char kind, int size_bytes, int channels);

}  // namespace hmax
