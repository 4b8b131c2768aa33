#include "sources/containers/stack.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "arrays/hdf5_file.h"
#include "arrays/mat_reader.h"
#include "arrays/npy.h"
#include "arrays/npz.h"
#include "core/option_names.h"
#include "core/prefer.h"
#include "image/stack_layout.h"
#include "sources/image_layout.h"
#include "system/memory.h"

namespace hmax {
namespace {

/// One for all stacks, since not every build of HDF5 bears two threads.
std::mutex reading;

StackOrder order_of(const std::string& path) {
  return extension_of(path) == ".mat" ? StackOrder::images_last : StackOrder::images_first;
}

/// Null for a .npy file, whose one array has no name.
std::unique_ptr<ArrayFile> open_arrays(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == ".npy") return nullptr;
  if (extension == ".npz") return open_npz(path);
  return extension == ".mat" ? open_mat(path) : open_hdf5(path);
}

std::string description_of(const ArrayReader& array) {
  return array.holds() == Holds::numbers ? text('[', join(array.shape()), ']') : array.contents();
}

std::string choose_array(const ArrayFile& file, const std::string& wanted) {
  constexpr std::size_t kMostListed = 12;
  struct Candidate {
    std::string name;
    std::string described;
    bool fits = false;
    std::size_t axes = 0;
  };
  std::string name = wanted.substr(wanted.starts_with('/') ? 1 : 0);
  if (file.has(name)) return name;
  std::vector<Candidate> arrays;
  for (const std::string& other : file.names()) {
    try {
      const auto array = file.open(other);
      const bool fits =
          array->holds() == Holds::numbers && find_axes(array->shape(), order_of(file.name()));
      arrays.push_back({other, other + ": " + description_of(*array), fits, array->shape().size()});
    } catch (const UsageError& error) {
      arrays.push_back({other, std::string(error.what()).substr(file.name().size() + 2)});
    }
  }
  prefer(arrays, [](const Candidate& array) { return array.fits; });
  prefer(arrays, [](const Candidate& array) { return array.axes > 2; });
  std::vector<std::string> listed;
  for (std::size_t i = 0; i < std::min(arrays.size(), kMostListed + 1); ++i)
    listed.push_back(i < kMostListed ? arrays[i].described : "...");
  const std::string list = arrays.empty() ? "no array" : join(listed, "; ");
  if (!wanted.empty())
    throw UnclearDataset(
        text(file.name(), ": there is no array \"", wanted, "\"; it holds ", list));
  if (arrays.empty() || !arrays[0].fits)
    throw ImageError("no array could be images; it holds " + list);
  if (arrays.size() > 1) {
    throw UnclearDataset(text(file.name(), ": several arrays could be images (", list,
                              "); choose with ", option_name("dataset", "NAME")));
  }
  return arrays[0].name;
}

class Stack final : public Container {
 public:
  Stack(const std::string& path, const std::string& dataset) : Container(path) {
    const std::scoped_lock lock(reading);
    if (const std::unique_ptr<ArrayFile> file = open_arrays(path))
      array_name_ = choose_array(*file, dataset);
    describe(*open().array);
    open_.reset();
  }

  std::int64_t count() const override { return count_; }
  Extent2 extent(std::int64_t /*index*/) const override { return image_.extent; }

  Hash fingerprint(std::int64_t index) const override {
    try {
      std::unique_lock lock(reading);
      if (packed_) return packed_fingerprint(index);
      const std::vector<std::byte> bytes = take(index, 1);
      lock.unlock();
      return hash_bytes(bytes, seed_);
    } catch (const Error&) {
      return {};
    }
  }

  Decode read(std::int64_t index) override {
    const std::scoped_lock lock(reading);
    return as_image_error(file_name(), [&]() -> Decode {
      // The checksum cannot say which image is damaged, so it is tested before the first.
      if (index == 0 && !packed_ && open().array->has_one_checksum()) digest_of(0);
      const auto known = packed_ ? std::optional(packed_fingerprint(index)) : std::nullopt;
      auto bytes = std::make_shared<const std::vector<std::byte>>(take(index, block_images_));
      return [this, known, bytes](PixelSettings settings, const Claim& claim) {
        claim(image_.bytes_to_decode(), image_.extent);
        DecodedImage decoded{.fingerprint = known ? *known : hash_bytes(*bytes, seed_)};
        decoded.image = to_image(image_.raster_of(*bytes), settings, decoded.doubts);
        return decoded;
      };
    });
  }

  void rest() const override {
    const std::scoped_lock lock(reading);
    open_.reset();
  }

 private:
  struct Open {
    std::unique_ptr<ArrayFile> file;
    std::unique_ptr<StoredArray> array;
    std::vector<std::byte> block;  ///< Some images, as `StoredArray::read` gives them.
    std::int64_t first = 0;
    std::int64_t images = 0;
    std::string failure;  ///< Of reading them.
  };

  Open& open() const {
    if (open_) return *open_;
    auto opened = std::make_unique<Open>(Open{open_arrays(file_name())});
    const auto reader = opened->file ? opened->file->open(array_name_) : open_npy(file_name());
    if (reader->holds() != Holds::numbers || !find_axes(reader->shape(), order_of(file_name()))) {
      throw ImageError(text("it holds ", description_of(*reader),
                            ", but images are numbers of the ", "shape ",
                            order_of(file_name()) == StackOrder::images_last
                                ? "H x W x N or H x W x C x N"
                                : "[N, H, W], [N, H, W, C] or [N, C, H, W]",
                            ", with 1, 3 or 4 channels and sides of at least ", kLeastSide));
    }
    opened->array = reader->stored();
    if (count_ > 0 && opened->array->layout().sides != sides_) throw ImageError("it has changed");
    return *(open_ = std::move(opened));
  }

  void describe(const StoredArray& array) {
    const StoredArray::Layout& layout = array.layout();
    sides_ = layout.sides;
    const Shape shape = layout.column_major ? Shape(sides_.rbegin(), sides_.rend()) : sides_;
    const StackAxes axes = find_axes(shape, order_of(file_name())).value_or(StackAxes());
    if (const auto doubt = doubt_about_axes(shape, order_of(file_name())))
      warnings.push_back(*doubt);
    const auto stored_axis = [&](int axis) {
      return layout.column_major ? static_cast<int>(shape.size()) - 1 - axis : axis;
    };
    Shape one = sides_;
    if (axes.image) {
      axis_ = stored_axis(*axes.image);
      one[axis_] = 1;
    }
    const auto step = [&](int axis) {
      return element_count({one.begin() + stored_axis(axis) + 1, one.end()});
    };
    const int channels = axes.channel ? static_cast<int>(shape[*axes.channel]) : 1;
    image_ = {checked_extent(shape[axes.x], shape[axes.y]),
              channels,
              step(axes.y),
              step(axes.x),
              axes.channel ? step(*axes.channel) : 0,
              layout.stored,
              pixel_format_of(layout.declared.kind, layout.declared.size_bytes, channels)};
    seed_ = image_.seed();
    count_ = axes.image ? sides_[axis_] : 1;
    slices_an_image_ = axes.image ? 1 : sides_[0];
    image_bytes_ = slices_an_image_ * array.slice_bytes(axis_);
    if (count_ == 1) return;
    packed_ = array.slices_packed(axis_);
    block_images_ = array.slices_to_read(axis_);
    // Beyond that, a chunk is unpacked more than once.
    const double affordable = memory_budget().bytes / 16 / static_cast<double>(image_bytes_);
    block_images_ = std::clamp<std::int64_t>(std::llround(affordable), 1, block_images_);
  }

  /// Of the `group`th run of packed images, or of the whole array. Throws Error for damage.
  Hash digest_of(std::int64_t group) const {
    if (!damage_.empty()) throw ImageError(damage_);
    digests_.resize(packed_ ? divide_up(count_, *packed_) : 1);
    if (digests_[group] != Hash{}) return digests_[group];
    StoredArray& array = *open().array;
    try {
      return digests_[group] = array.digest(axis_, group * packed_.value_or(0));
    } catch (const UsageError& error) {
      if (array.has_one_checksum()) damage_ = text(error.what(), ", and any image may be affected");
      throw UsageError(damage_.empty() ? error.what() : damage_);
    }
  }

  Hash packed_fingerprint(std::int64_t index) const {
    const Hash digest = digest_of(index / packed_.value_or(1));
    return hash_bytes(std::as_bytes(std::span(&digest, 1)), seed_ + index % packed_.value_or(1));
  }

  /// Reads the block of `block_images` that holds the image, unless one that does is at hand.
  void load(Open& held, std::int64_t index, std::int64_t block_images) const {
    if (index >= held.first && index < held.first + held.images) return;
    held.first = index - index % block_images;
    held.images = std::min(block_images, count_ - held.first);
    try {
      held.failure.clear();
      held.block.resize(held.images * image_bytes_);
      held.array->read(axis_, held.first, held.images * slices_an_image_, held.block);
    } catch (const std::exception& error) {
      held.failure = error.what();
    }
  }

  std::vector<std::byte> take(std::int64_t index, std::int64_t block_images) const {
    if (!damage_.empty()) throw ImageError(damage_);
    require_room_to_read(static_cast<double>(image_bytes_));
    Open& held = open();
    load(held, index, block_images);
    if (!held.failure.empty()) throw ImageError(held.failure);
    const std::int64_t runs = element_count({sides_.begin(), sides_.begin() + axis_});
    const std::int64_t run_bytes = image_bytes_ / runs;
    std::vector<std::byte> bytes(image_bytes_);
    for (std::int64_t run = 0; run < runs; ++run) {
      std::copy_n(&held.block[(run * held.images + index - held.first) * run_bytes], run_bytes,
                  &bytes[run * run_bytes]);
    }
    return bytes;
  }

  std::string array_name_;
  Shape sides_;
  int axis_ = 0;  ///< That of the images, among `sides_`.
  std::int64_t count_ = 0;
  std::int64_t slices_an_image_ = 1;  ///< More where the whole array is one image.
  std::int64_t image_bytes_ = 0;
  std::int64_t block_images_ = 1;
  std::optional<std::int64_t> packed_;
  ImageLayout image_;
  std::uint64_t seed_ = 0;

  mutable std::unique_ptr<Open> open_;
  mutable std::vector<Hash> digests_;
  mutable std::string damage_;  ///< That concerns every image.
};

}  // namespace

bool has_stack_extension(const std::string& path) {
  constexpr std::array kExtensions{".npy", ".npz", ".mat", ".h5", ".hdf5"};
  return std::ranges::count(kExtensions, extension_of(path)) > 0;
}

bool may_be_a_stack(const std::string& path) {
  const auto fits = [&](const ArrayReader& array) {
    return array.shape().size() > 2 && find_axes(array.shape(), order_of(path));
  };
  const std::unique_ptr<ArrayFile> file = open_arrays(path);
  if (!file) return fits(*open_npy(path));
  return std::ranges::any_of(file->names(),
                             [&](const auto& name) { return fits(*file->open(name)); });
}

std::unique_ptr<Container> open_stack(const std::string& path, const std::string& dataset) {
  return std::make_unique<Stack>(path, dataset);
}

std::string with_dataset(const std::string& name, const std::string& dataset) {
  const bool is_of_a_stack = has_stack_extension(name.substr(0, name.rfind('#')));
  return is_of_a_stack && !dataset.empty() ? text(name, " of ", dataset) : name;
}

}  // namespace hmax
