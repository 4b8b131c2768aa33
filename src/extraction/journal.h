#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <future>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/stopwatch.h"
#include "system/file.h"
#include "system/hash.h"

namespace hmax {

/// OUT.partial: the finished rows of an unfinished run, and its lock on the output.
///
/// After a header come records of one size: the hash of an image's file, the kind of device, the
/// row, and a checksum. Each batch goes to the operating system as soon as it is computed, so no
/// signal can lose it. One that a crash has torn fails its checksum, and is computed again.
class Journal {
 public:
  enum class Access { inspect, write };
  static constexpr double kSyncSeconds = 10;  ///< The most work that a power cut can undo.

  /// Beside the file that `output` links to, so that it is on the same disk.
  static std::filesystem::path path_for(const std::filesystem::path& output);

  /// To write, it creates and locks the file; it throws Error if another run has it.
  Journal(const std::filesystem::path& output, Access access);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  /// Removes the file unless it holds rows.
  ~Journal();

  const std::filesystem::path& path() const { return path_; }
  /// Whether the file holds something that this version did not write and cannot read.
  bool is_foreign() const { return foreign_; }
  /// As given to `start`.
  const std::string& description() const { return description_; }
  std::int64_t records() const { return records_; }
  std::int64_t width() const { return width_; }
  static std::int64_t record_bytes(std::int64_t width);

  /// Visits the records that are intact.
  using Visitor = std::function<void(std::int64_t record, Hash image, const std::string& device,
                                     std::span<const float> row)>;
  void scan(const Visitor& visit) const;

  /// Reads rows back, also on another thread than the one that appends.
  class Reader {
   public:
    explicit Reader(const Journal& journal) : journal_(&journal) {}
    /// The first read of a record checks all of it. Throws Error unless it is intact, and
    /// `image`'s.
    void read(std::int64_t record, Hash image, std::int64_t column, std::span<float> values);

   private:
    const Journal* journal_;
    std::string buffer_;
    std::int64_t loaded_ = -1;  ///< The record that `buffer_` holds.
    std::vector<bool> checked_;
  };

  /// Discards the contents, and begins rows of `width` values.
  void start(const std::string& description, std::int64_t width);
  /// Returns the number of the record. With `more_at_hand` it may wait in memory for the next, as
  /// one large write costs a third of many small ones.
  std::int64_t append(Hash image, const std::string& device, std::span<const float> row,
                      bool more_at_hand = false);
  bool has_waiting() const { return !buffer_.empty(); }
  void flush();
  /// Marks the rows as no longer needed.
  void discard() { records_ = 0; }

 private:
  struct Intact {
    Hash image;
    std::string device;
  };

  void read_header();
  /// On a thread of its own, so that no row waits for the disk.
  void start_sync();
  /// Reads a record into `bytes`, and returns its head if the checksum holds.
  std::optional<Intact> load(std::int64_t record, std::string& bytes) const;
  std::int64_t record_bytes() const { return record_bytes(width_); }

  std::filesystem::path path_;
  Access access_;
  std::optional<File> file_;
  bool foreign_ = false;
  std::string description_;
  std::int64_t width_ = 0;
  std::int64_t first_record_bytes_ = 0;
  std::int64_t records_ = 0;
  std::string buffer_;  ///< Records that wait, and that `records_` does not count.
  Stopwatch since_sync_;
  std::future<void> syncing_;  ///< Last, so that it ends before the file closes.
};

}  // namespace hmax
