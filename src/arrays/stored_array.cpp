#include "arrays/stored_array.h"

#include <algorithm>

namespace hmax {
namespace {

constexpr std::int64_t kBlockBytes = 256 << 10;
/// Slices along any axis but the first are spread over the whole array, so each read is a pass.
constexpr std::int64_t kPassBytes = 64 << 20;

class FlatArray final : public StoredArray {
 public:
  FlatArray(Layout layout, NumberBytes bytes)
      : StoredArray(std::move(layout)), bytes_(std::move(bytes)) {}

  void read(int axis, std::int64_t first, std::int64_t count, std::span<std::byte> bytes) override {
    const Shape& sides = layout().sides;
    const std::int64_t runs = element_count({sides.begin(), sides.begin() + axis});
    const std::int64_t step = slice_bytes(axis) / runs;
    for (std::int64_t run = 0; run < runs; ++run) {
      bytes_.read((run * sides[axis] + first) * step,
                  bytes.subspan(run * count * step, count * step));
    }
  }

  std::optional<std::int64_t> slices_packed(int axis) const override {
    if (bytes_.kind == NumberBytes::Kind::compressed) return layout().sides[axis];
    return StoredArray::slices_packed(axis);
  }

  bool has_one_checksum() const override { return bytes_.kind != NumberBytes::Kind::plain; }

 private:
  NumberBytes bytes_;
};

}  // namespace

std::int64_t StoredArray::slice_bytes(int axis) const {
  Shape others = layout_.sides;
  others[axis] = layout_.stored.size_bytes;
  return element_count(others);
}

std::int64_t StoredArray::slices_to_read(int axis) const {
  return divide_up(axis == 0 ? kBlockBytes : kPassBytes, slice_bytes(axis));
}

std::optional<std::int64_t> StoredArray::slices_packed(int axis) const {
  return axis == 0 ? std::nullopt : std::optional(layout_.sides[axis]);
}

Hash StoredArray::digest(int /*axis*/, std::int64_t /*first*/) {
  Hasher hasher;
  std::vector<std::byte> piece;
  const std::int64_t step = StoredArray::slices_to_read(0);
  for (std::int64_t first = 0; first < layout_.sides[0]; first += step) {
    const std::int64_t count = std::min(step, layout_.sides[0] - first);
    piece.resize(count * slice_bytes(0));
    read(0, first, count, piece);
    hasher.add(piece);
  }
  return hasher.result();
}

std::unique_ptr<StoredArray> flat_array(StoredArray::Layout layout, NumberBytes bytes) {
  return std::make_unique<FlatArray>(std::move(layout), std::move(bytes));
}

}  // namespace hmax
