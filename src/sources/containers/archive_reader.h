// The members of a tar or zip file, as names and bytes. Nothing is ever written to a disk.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "system/hash.h"

namespace hmax {

/// Every failure is an ImageError that gives the cause.
class ArchiveReader {
 public:
  /// A file or a link; folders are not listed.
  struct Member {
    std::string name;  ///< As stored. It is only text, and never used as a path.
    std::int64_t size_bytes = 0;
    std::int64_t place = 0;  ///< For `read`. Places rise as members are listed.
    enum class Link { none, from_the_root, from_its_folder } link = Link::none;
    std::string target;          ///< Of a link.
    std::optional<Hash> digest;  ///< Where the archive states a checksum that `read` tests.
  };
  /// Fills its argument with the next bytes of a member. Returns how many: fewer only at its end.
  using Read = std::function<std::size_t(std::span<std::byte>)>;

  virtual ~ArchiveReader() = default;

  /// Returns why members may be missing, or nothing if the archive is whole.
  virtual std::string list(const std::function<void(Member, const Read&)>& visit) = 0;
  /// Known once `list` has begun. If not, going back means unpacking from the start.
  virtual bool can_seek() const = 0;

  /// These two are thread-safe.
  virtual void read(std::int64_t place, const std::function<void(const Read&)>& use) = 0;
  virtual void rest() = 0;
};

/// Plain, or compressed with gzip, bzip2, xz or zstd.
std::unique_ptr<ArchiveReader> open_tar(const std::string& path);
std::unique_ptr<ArchiveReader> open_zip(const std::string& path);

}  // namespace hmax
