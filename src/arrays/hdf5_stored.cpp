#include "arrays/hdf5_stored.h"

#include <array>

#include "core/message.h"
#include "system/unicode.h"

namespace hmax::hdf5 {
namespace {

using Sides = std::vector<hsize_t>;

#if H5_VERS_MAJOR < 2
constexpr auto kReadChunk = H5Dread_chunk;
#else
constexpr auto kReadChunk = H5Dread_chunk1;
#endif

/// HDF5 gives a fill value in place of what is missing, which would pass for data.
constexpr const char* kNeverWritten = "this part of it was never written";

/// The index of chunks is walked in order, and would fill the default cache with spent nodes.
void shrink_metadata_cache(const Handle& dataset) {
  const Handle file(H5Iget_file_id(*dataset));
  H5AC_cache_config_t cache{.version = H5AC__CURR_CACHE_CONFIG_VERSION};
  H5Fget_mdc_config(*file, &cache);
  cache.set_initial_size = true;
  cache.initial_size = cache.min_size = cache.max_size = 64 << 10;
  H5Fset_mdc_config(*file, &cache);
}

class StoredDataset final : public StoredArray {
 public:
  StoredDataset(const Handle& dataset, Layout layout, std::string name)
      : StoredArray(std::move(layout)),
        dataset_(dataset),
        type_(type_to_read(dataset)),
        name_(std::move(name)),
        sides_(sides_of(dataset)) {
    const Handle creation(H5Dget_create_plist(*dataset));
    const H5D_layout_t storage = H5Pget_layout(*creation);
    if (storage == H5D_VIRTUAL) fail("it is a virtual dataset; name the files that hold its parts");
    if (storage == H5D_CHUNKED) {
      chunk_.resize(sides_.size());
      H5Pget_chunk(*creation, static_cast<int>(chunk_.size()), chunk_.data());
      shrink_metadata_cache(dataset);
    } else if (H5Dget_storage_size(*dataset) == 0) {
      fail("it was never written");
    }
    for (int i = 0; i < H5Pget_nfilters(*creation); ++i) require_filter(creation, i);
  }

  void read(int axis, std::int64_t first, std::int64_t count, std::span<std::byte> bytes) override {
    keep_quiet();
    Sides start(sides_.size());
    Sides sides = sides_;
    start[axis] = first;
    sides[axis] = count;
    const Handle whole(H5Dget_space(*dataset_));
    const Handle part(H5Screate_simple(static_cast<int>(sides.size()), sides.data(), nullptr));
    H5Sselect_hyperslab(*whole, H5S_SELECT_SET, start.data(), nullptr, sides.data(), nullptr);
    if (H5Dread(*dataset_, *type_, *part, *whole, H5P_DEFAULT, bytes.data()) < 0)
      fail("the data are damaged");
  }

  std::int64_t slices_to_read(int axis) const override {
    return chunk_.empty() ? StoredArray::slices_to_read(axis) : std::int64_t(chunk_[axis]);
  }

  std::optional<std::int64_t> slices_packed(int axis) const override {
    return chunk_.empty() ? StoredArray::slices_packed(axis) : std::int64_t(chunk_[axis]);
  }

  /// Of the chunks as they are stored, so that nothing is unpacked.
  Hash digest(int axis, std::int64_t first) override {
    if (chunk_.empty()) return StoredArray::digest(axis, first);
    keep_quiet();
    Hasher hasher;
    std::vector<std::byte> packed;
    Sides corner(sides_.size());
    corner[axis] = first;
    do {
      hsize_t size_bytes = 0;
      if (H5Dget_chunk_storage_size(*dataset_, corner.data(), &size_bytes) < 0 || size_bytes == 0)
        fail(kNeverWritten);
      packed.resize(size_bytes);
      std::uint32_t skipped_filters = 0;
      if (kReadChunk(*dataset_, H5P_DEFAULT, corner.data(), &skipped_filters, packed.data()) < 0)
        fail("the data are damaged");
      hasher.add(packed);
    } while (next_chunk(corner, axis));
    return hasher.result();
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const { throw UsageError(name_ + ": " + cause); }

  void require_filter(const Handle& creation, int index) const {
    std::array<char, 64> name{};
    const H5Z_filter_t filter = H5Pget_filter2(*creation, index, nullptr, nullptr, nullptr,
                                               name.size(), name.data(), nullptr);
    if (H5Zfilter_avail(filter) > 0) return;
    fail(text("it is compressed with filter ", filter,
              name[0] == 0 ? "" : ", " + excerpt(name.data()),
              ", for which HDF5 finds no plugin; install one (HDF5_PLUGIN_PATH names its folder), "
              "or save it with gzip"));
  }

  /// Moves on along every axis but one. False after the last.
  bool next_chunk(Sides& corner, int fixed) const {
    for (auto axis = std::ssize(corner) - 1; axis >= 0; --axis) {
      if (axis == fixed) continue;
      corner[axis] += chunk_[axis];
      if (corner[axis] < sides_[axis]) return true;
      corner[axis] = 0;
    }
    return false;
  }

  Handle dataset_;
  Handle type_;
  std::string name_;
  Sides sides_;
  Sides chunk_;  ///< Empty if it is stored in one piece.
};

}  // namespace

StoredArray::Layout layout_of(const Handle& dataset) {
  const Handle type = type_to_read(dataset);
  NumberType number{.size_bytes = static_cast<int>(H5Tget_size(*type)),
                    .big_endian = H5Tget_order(*type) == H5T_ORDER_BE};
  const H5T_class_t kind = H5Tget_class(*type);
  if (kind == H5T_FLOAT) number.kind = 'f';
  if (kind == H5T_INTEGER) number.kind = H5Tget_sign(*type) == H5T_SGN_NONE ? 'u' : 'i';
  if (kind == H5T_ENUM && H5Tget_member_index(*type, "TRUE") >= 0) number.kind = 'b';
  const Sides sides = sides_of(dataset);
  return {Shape(sides.begin(), sides.end()), false, number, number};
}

std::unique_ptr<StoredArray> stored_array(const Handle& dataset, StoredArray::Layout layout,
                                          std::string name) {
  return std::make_unique<StoredDataset>(dataset, std::move(layout), std::move(name));
}

}  // namespace hmax::hdf5
