#pragma once

#include <list>
#include <map>

#include "sources/containers/container.h"
#include "sources/file_source.h"

namespace hmax {

/// Files and the items of containers, one after the other. Few containers are open at any time.
class JoinedSource final : public ImageSource {
 public:
  /// A run of a container's items.
  struct Items {
    Container* container = nullptr;
    std::int64_t first = 0;
    std::int64_t count = 0;
    std::string label;     ///< For all of them, if it is not empty.
    std::string fallback;  ///< For those that have none.
  };

  void add(InputImage file);
  /// An item that will be refused, so that what is missing is reported as a bad image is.
  void add_refusal(InputImage item, std::string cause);
  /// Takes a container over. One that is item `index` of an archive is read in that one's turn.
  Container& keep(std::unique_ptr<Container> container, const Container* archive = nullptr,
                  std::int64_t index = 0);
  /// Of a container that it keeps.
  void add(Items items);

  /// The files of its containers.
  std::vector<std::string> containers() const;
  /// The cause, if the item was added as a refusal.
  std::optional<std::string> refusal_of(std::int64_t index) const;
  /// The distinct labels.
  std::vector<std::string> labels() const;
  /// One for each item, in place of its own.
  void relabel(std::vector<std::string> labels) { labels_ = std::move(labels); }

  std::int64_t count() const override { return count_; }
  std::string name(std::int64_t index) const override;
  std::string label(std::int64_t index) const override;
  std::optional<double> time(std::int64_t index) const override;
  bool has_times() const override;
  Extent2 extent(std::int64_t index) const override;
  Hash fingerprint(std::int64_t index) const override;
  void arrange(std::span<std::int64_t> indices) const override;
  Decode read(std::int64_t index) override { return read_part(index, 0); }
  std::vector<double> weights(std::int64_t index) const override;
  Decode read_part(std::int64_t index, std::int64_t part) override;

 private:
  struct Kept {
    std::unique_ptr<Container> container;
    const Container* archive = nullptr;
    std::int64_t index = 0;
    std::int64_t turn = 0;  ///< The first item that is its own, or its archive's.
  };
  /// Without a container, its items are among `files_`.
  struct Stretch : Items {
    std::int64_t begin = 0;
  };
  struct Found {
    const Stretch& stretch;
    const ImageSource& source;
    std::int64_t index;
  };

  Found find(std::int64_t index) const;
  /// As `find`, for work that may open something. Throws ImageError for a refusal.
  Found use(std::int64_t index) const;
  void note_use(const Container* container) const;

  FileSource files_;
  std::map<std::int64_t, std::string> refusals_;
  std::map<const Container*, Kept> kept_;
  std::vector<Stretch> stretches_;
  std::int64_t count_ = 0;
  std::vector<std::string> labels_;

  mutable std::mutex mutex_;
  mutable std::list<const Container*> in_use_;  ///< The latest first.
  const Container* read_last_ = nullptr;
};

}  // namespace hmax
