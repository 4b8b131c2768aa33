#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/image.h"
#include "core/observer.h"
#include "system/hash.h"

namespace hmax {

struct DecodedImage {
  Image image;
  Hash fingerprint;  ///< Of what was decoded.
  std::vector<Doubt> doubts;
};

/// The images of a run, wherever they are kept. Items count from 0, and the const members are
/// thread-safe. An ImageError gives a cause that concerns one item alone; the caller adds its name.
class ImageSource {
 public:
  /// Asks for all the memory that decoding an item takes, and gives its size as soon as that is
  /// known. It throws if the item has to wait, or can never fit.
  using Claim = std::function<void(double size_bytes, std::optional<Extent2> extent)>;
  /// What is left to do for an item once it has been read. Any thread may call it: once, and again
  /// each time that its claim has thrown.
  using Decode = std::function<DecodedImage(PixelSettings, const Claim&)>;

  virtual ~ImageSource() = default;

  virtual std::int64_t count() const = 0;
  /// As rows and messages name the item.
  virtual std::string name(std::int64_t index) const = 0;
  /// Empty if it has none.
  virtual std::string label(std::int64_t index) const = 0;
  /// In seconds from the first frame, if it is a frame of a video.
  virtual std::optional<double> time(std::int64_t /*index*/) const { return std::nullopt; }
  /// Whether any item has one.
  virtual bool has_times() const { return count() > 0 && time(0); }
  /// The size of its pixels, found without decoding them.
  virtual Extent2 extent(std::int64_t index) const = 0;
  /// Changes with the item's contents, and so says whether a stored row is still its own. Zero if
  /// it cannot be read.
  virtual Hash fingerprint(std::int64_t index) const = 0;

  /// Puts rising indices in the order in which they are quickest to read.
  virtual void arrange(std::span<std::int64_t> /*indices*/) const {}
  /// Does only what has to be done in order, such as unpacking the next member of a stream, and
  /// leaves the rest to run in parallel. Within a run, calls take turns, in that order.
  virtual Decode read(std::int64_t index) = 0;

  /// An item may stand for several frames, whose features are averaged with these weights.
  virtual std::vector<double> weights(std::int64_t /*index*/) const { return {1}; }
  /// As `read`, for one of those.
  virtual Decode read_part(std::int64_t index, std::int64_t /*part*/) { return read(index); }
};

/// For an image that a job cannot do without: a refusal is an Error that names it.
Image load_image(ImageSource& source, std::int64_t index, PixelSettings settings,
                 Observer& observer);

}  // namespace hmax
