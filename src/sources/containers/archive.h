#pragma once

#include "sources/containers/archive_reader.h"
#include "sources/containers/container.h"
#include "sources/skipped.h"

namespace hmax {

/// The images of a tar or zip file, in the order and with the labels that its folders would give.
/// An item is named as its member is.
class Archive final : public Container {
 public:
  /// Reads a compressed tar file through, as nothing else says what it holds.
  Archive(const std::string& path, ContainerKind kind, Frames frames, Skipped& skipped,
          const Observer& observer);

  std::int64_t count() const override { return std::ssize(items_); }
  std::string item(std::int64_t index) const override { return items_[index].name; }
  std::optional<std::int64_t> find(const std::string& item) const override;
  /// The first folder of its name, after one that holds all the others.
  std::string label(std::int64_t index) const override;
  std::int64_t place(std::int64_t index) const override { return items_[index].place; }
  Extent2 extent(std::int64_t index) const override;
  Hash fingerprint(std::int64_t index) const override;
  Decode read(std::int64_t index) override;
  void rest() const override;

  /// With `Frames::all`: whether an item holds many images itself.
  std::optional<ContainerKind> kind(std::int64_t index) const { return items_[index].kind; }
  /// Opening it unpacks it into memory. It borrows the archive.
  StoredFile file_of(std::int64_t index) const;

 private:
  using Bytes = std::shared_ptr<const std::string>;

  struct Item {
    std::string name;
    std::int64_t size_bytes = 0;
    std::int64_t place = 0;
    std::optional<ContainerKind> kind;
    std::optional<Hash> fingerprint;
    std::optional<Extent2> extent;  ///< Where it cannot be found out later.
    std::string refusal;
  };
  struct Listing;

  void add(const ArchiveReader::Member& member, const ArchiveReader::Read& read,
           Listing& listing) const;
  static void follow_links(Listing& listing);
  void find_wrapping_folder();
  Bytes unpack(const Item& item) const;

  std::unique_ptr<ArchiveReader> reader_;
  std::vector<Item> items_;
  std::size_t wrapping_ = 0;  ///< The length of a folder that starts every name, with its slash.

  mutable std::mutex mutex_;  ///< For the member that a stream gave last, which links share.
  mutable std::int64_t latest_place_ = -1;
  mutable Bytes latest_;
};

}  // namespace hmax
