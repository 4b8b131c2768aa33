#include "sources/containers/stack.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "arrays/npy.h"
#include "sources/containers/cells.h"
#include "sources/containers/stack_arrays.h"
#include "sources/image_layout.h"
#include "system/memory.h"

namespace hmax {
namespace {

class Stack final : public Container {
 public:
  Stack(const std::string& path, std::string array, const std::string& given_axes)
      : Container(path), array_name_(std::move(array)) {
    const std::scoped_lock lock(reading_stacks);
    const std::unique_ptr<ArrayFile> file = open_arrays(path);
    const auto reader = file ? file->open(array_name_) : open_npy(path);
    const std::string axes = stored_axes(*reader, given_axes);
    describe(*reader->stored(), axes);
    // A cube gives the same bytes whichever axis counts its images.
    if (!given_axes.empty()) seed_ = hash_bytes(bytes_of(axes), seed_).low;
  }

  std::int64_t count() const override { return count_; }
  Extent2 extent(std::int64_t /*index*/) const override { return image_.extent; }

  Hash fingerprint(std::int64_t index) const override {
    try {
      std::unique_lock lock(reading_stacks);
      if (packed_) return packed_fingerprint(index);
      const std::vector<std::byte> bytes = take(index, 1);
      lock.unlock();
      return hash_bytes(bytes, seed_);
    } catch (const Error&) {
      return {};
    }
  }

  Decode read(std::int64_t index) override {
    const std::scoped_lock lock(reading_stacks);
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
    const std::scoped_lock lock(reading_stacks);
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
    opened->array = reader->stored();
    if (opened->array->layout().sides != sides_) throw ImageError("it has changed");
    return *(open_ = std::move(opened));
  }

  void describe(const StoredArray& array, const std::string& axes) {
    const StoredArray::Layout& layout = array.layout();
    sides_ = layout.sides;
    image_ = ImageLayout::of(sides_, axes, layout.stored, layout.declared);
    seed_ = image_.seed();
    count_ = side_of(sides_, axes, 'N');
    if (const std::size_t images = axes.find('N'); images != std::string::npos) {
      axis_ = static_cast<int>(images);
    } else {
      slices_an_image_ = sides_[0];
    }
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
  const std::unique_ptr<ArrayFile> file = open_arrays(path);
  if (!file) return may_hold_several_images(*open_npy(path));
  return std::ranges::any_of(file->names(), [&](const std::string& name) {
    return may_hold_several_images(*file->open(name));
  });
}

std::unique_ptr<Container> open_stack(const std::string& path, const StackChoice& choice) try {
  std::string array;
  bool is_cells = false;
  if (const std::scoped_lock lock(reading_stacks); const auto file = open_arrays(path)) {
    array = choose_array(*file, choice);
    is_cells = file->open(array)->holds() == Holds::members;
  }
  if (is_cells) return open_cells(path, array, choice.axes);
  return std::make_unique<Stack>(path, array, choice.axes);
} catch (const UnclearStack& error) {
  throw UnclearStack(text(path, ": ", error.what()));
}

std::string with_dataset(const std::string& name, const std::string& dataset) {
  const bool is_of_a_stack = has_stack_extension(name.substr(0, name.rfind('#')));
  return is_of_a_stack && !dataset.empty() ? text(name, " of ", dataset) : name;
}

}  // namespace hmax
