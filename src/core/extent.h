// Sizes, positions and windows. Axes run depth, y, x.
#pragma once

#include <cstdint>
#include <ostream>

#include "core/host_device.h"
#include "hmax/error.h"

namespace hmax {

/// a * b, or an Error where that does not fit 63 bits.
inline std::int64_t checked_product(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (a < 0 || b < 0 || __builtin_mul_overflow(a, b, &product)) {
    throw Error("an array is too large to address");
  }
  return product;
}

template <class T>
HMAX_HD constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
HMAX_HD constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

/// The integers from `begin` up to, but without, `end`.
struct Interval {
  int begin = 0;
  int end = 0;

  HMAX_HD constexpr int size() const { return end > begin ? end - begin : 0; }
  HMAX_HD constexpr bool empty() const { return end <= begin; }
  HMAX_HD constexpr bool contains(int i) const { return i >= begin && i < end; }
  HMAX_HD constexpr Interval operator+(int shift) const { return {begin + shift, end + shift}; }
  HMAX_HD constexpr Interval operator-(int shift) const { return {begin - shift, end - shift}; }
  bool operator==(const Interval&) const = default;
};

HMAX_HD constexpr Interval intersect(Interval a, Interval b) {
  const Interval both{a.begin > b.begin ? a.begin : b.begin, a.end < b.end ? a.end : b.end};
  return both.empty() ? Interval{} : both;
}

/// The smallest interval that holds both.
HMAX_HD constexpr Interval hull(Interval a, Interval b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  return {a.begin < b.begin ? a.begin : b.begin, a.end > b.end ? a.end : b.end};
}

struct Offset2 {
  int y = 0;
  int x = 0;

  HMAX_HD constexpr Offset2 operator+(Offset2 other) const { return {y + other.y, x + other.x}; }
  HMAX_HD constexpr Offset2 operator-(Offset2 other) const { return {y - other.y, x - other.x}; }
  bool operator==(const Offset2&) const = default;
};

struct Offset3 {
  int d = 0;
  int y = 0;
  int x = 0;

  HMAX_HD constexpr Offset3 operator+(Offset3 other) const {
    return {d + other.d, y + other.y, x + other.x};
  }
  bool operator==(const Offset3&) const = default;
};

struct Extent2 {
  int height = 0;
  int width = 0;

  HMAX_HD constexpr bool empty() const { return height <= 0 || width <= 0; }
  HMAX_HD constexpr std::int64_t size() const { return empty() ? 0 : std::int64_t{height} * width; }
  bool operator==(const Extent2&) const = default;
};

struct Extent3 {
  int depth = 0;
  int height = 0;
  int width = 0;

  HMAX_HD constexpr Extent2 plane() const { return {height, width}; }
  HMAX_HD constexpr bool empty() const { return depth <= 0 || plane().empty(); }
  std::int64_t size() const { return empty() ? 0 : checked_product(depth, plane().size()); }
  /// The place of an element in a [depth, height, width] array, as files hold them.
  HMAX_HD constexpr std::int64_t index(Offset3 at) const {
    return (std::int64_t{at.d} * height + at.y) * width + at.x;
  }
  bool operator==(const Extent3&) const = default;
};

struct Window2 {
  Interval rows;
  Interval columns;

  HMAX_HD static constexpr Window2 at(Offset2 origin, Extent2 extent) {
    return {{origin.y, origin.y + extent.height}, {origin.x, origin.x + extent.width}};
  }
  HMAX_HD constexpr Offset2 origin() const { return {rows.begin, columns.begin}; }
  HMAX_HD constexpr Extent2 extent() const { return {rows.size(), columns.size()}; }
  HMAX_HD constexpr bool empty() const { return rows.empty() || columns.empty(); }
  HMAX_HD constexpr bool contains(Offset2 p) const {
    return rows.contains(p.y) && columns.contains(p.x);
  }
  HMAX_HD constexpr Window2 operator+(Offset2 by) const { return {rows + by.y, columns + by.x}; }
  HMAX_HD constexpr Window2 operator-(Offset2 by) const { return {rows - by.y, columns - by.x}; }
  bool operator==(const Window2&) const = default;
};

HMAX_HD constexpr Window2 intersect(Window2 a, Window2 b) {
  return {intersect(a.rows, b.rows), intersect(a.columns, b.columns)};
}

/// Prints WxH, as options spell a size.
inline std::ostream& operator<<(std::ostream& out, Extent2 extent) {
  return out << extent.width << 'x' << extent.height;
}

}  // namespace hmax
