// Files that hold many images: videos, stacks, archives, and the pages of a TIFF or GIF.
#pragma once

#include <memory>
#include <mutex>

#include "image/orientation.h"
#include "image/raster.h"
#include "sources/image_source.h"
#include "system/file.h"

namespace hmax {

/// A file on a disk or in an archive. It is opened only while it is needed, as a run may have
/// thousands.
struct StoredFile {
  std::string name;
  std::function<File()> open;

  static StoredFile on_disk(const std::string& path);
};

/// Its items are named FILE#ITEM. Opening one that is of no use at all throws an Error.
class Container : public ImageSource {
 public:
  std::string name(std::int64_t index) const final { return file_name_ + '#' + item(index); }
  std::string label(std::int64_t /*index*/) const override { return {}; }
  const std::string& file_name() const { return file_name_; }

  /// By default its number.
  virtual std::string item(std::int64_t index) const { return std::to_string(index); }
  virtual std::optional<std::int64_t> find(const std::string& item) const;
  /// Items are quickest to read in the rising order of their places.
  virtual std::int64_t place(std::int64_t index) const { return index; }
  /// Closes what it holds open, until that is needed again. Thread-safe.
  virtual void rest() const {}

  std::string shortfall;  ///< Why items may be missing; empty if it is whole.

 protected:
  explicit Container(std::string file_name) : file_name_(std::move(file_name)) {}

 private:
  std::string file_name_;
};

/// A container whose items are known by the hash of the whole file and their number, so that none
/// has to be decoded to be recognised.
class FrameContainer : public Container {
 public:
  Hash fingerprint(std::int64_t index) const final;
  void rest() const final;

 protected:
  explicit FrameContainer(StoredFile file) : Container(file.name), stored_(std::move(file)) {}

  /// Of the item in the file.
  virtual std::uint64_t number(std::int64_t index) const { return index; }
  /// Drops all that uses the file.
  virtual void close() const {}

  /// These two need `mutex_`, and throw ImageError.
  const std::shared_ptr<const File>& file() const;
  Hash fingerprint_or_throw(std::int64_t index) const;

  mutable std::mutex mutex_;

 private:
  StoredFile stored_;
  mutable std::shared_ptr<const File> open_;
  mutable std::optional<Hash> hash_;
};

/// Its message, without the name of `file` at its start.
std::string cause_without(const std::string& file, const Error& error);

/// Calls `work`. Whatever goes wrong with that is an ImageError about an item of `file`.
template <class Work>
auto as_image_error(const std::string& file, const Work& work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    throw ImageError("not enough memory to read it");
  } catch (const Error& error) {
    throw ImageError(cause_without(file, error));
  }
}

/// For what is read in order, and so before its memory can be claimed. Throws ImageError unless a
/// few such items would fit.
void require_room_to_read(double size_bytes);

/// Samples that were read in order, and have yet to become an image.
struct ReadSamples {
  Extent2 extent;
  double size_bytes = 0;  ///< What they take, and their raster while it is made.
  /// It is called again if there is no room to compute the image yet.
  std::function<Raster()> raster;
  Hash fingerprint;
  Orientation orientation;
};

ImageSource::Decode decode_later(ReadSamples read);
ImageSource::Decode decode_later(Raster raster, Hash fingerprint);

}  // namespace hmax
