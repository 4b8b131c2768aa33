#pragma once

#include <cstdint>
#include <type_traits>

#include "core/extent.h"

namespace hmax {

/// Where memory lives. Views of different spaces do not convert, so mixing them does not compile.
struct Host {};
struct Device {};

inline constexpr int kSlice = 4;

/// Elements that one cell takes: its channels in whole slices of four, so that a slice is one
/// 16-byte load. A single channel is not padded. Padding lanes hold 0 and reach no output.
HMAX_HD constexpr int lanes_of(int depth) {
  return depth == 1 ? 1 : round_up(depth, kSlice);
}

/// A borrowed array laid out as [y][x][lane]. Passed by value to CPU and CUDA code alike.
template <class T, class Space>
struct View {
  T* data = nullptr;
  Extent3 extent;
  std::int64_t pitch = 0;  ///< Elements from one row to the next.

  HMAX_HD static constexpr View dense(T* data, Extent3 extent) {
    return {data, extent, std::int64_t{extent.width} * lanes_of(extent.depth)};
  }
  HMAX_HD constexpr int lanes() const { return lanes_of(extent.depth); }
  /// Elements in a row, padding lanes included.
  HMAX_HD constexpr std::int64_t row_size() const { return std::int64_t{extent.width} * lanes(); }
  HMAX_HD constexpr T* row(int y) const { return data + y * pitch; }
  HMAX_HD constexpr T* cell(int y, int x) const { return row(y) + std::int64_t{x} * lanes(); }
  HMAX_HD constexpr T& operator[](Offset3 at) const { return cell(at.y, at.x)[at.d]; }

  HMAX_HD constexpr View crop(Window2 window) const {
    return {cell(window.rows.begin, window.columns.begin),
            {extent.depth, window.rows.size(), window.columns.size()},
            pitch};
  }

  template <class U, class = std::enable_if_t<std::is_same_v<U, const T> && !std::is_const_v<T>>>
  HMAX_HD constexpr operator View<U, Space>() const {
    return {data, extent, pitch};
  }
};

template <class T>
using HostView = View<T, Host>;
template <class T>
using DeviceView = View<T, Device>;

}  // namespace hmax
