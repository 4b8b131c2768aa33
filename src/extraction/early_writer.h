#pragma once

#include <condition_variable>
#include <future>
#include <mutex>

#include "features/feature_file.h"

namespace hmax {

/// Writes a feature file on a thread of its own while the rows are still being computed, so that
/// little is left to do after the last. A file begins with its number of rows, so this is a bet
/// that every row will come. If it is lost, or anything fails, no trace remains.
class EarlyWriter {
 public:
  /// A small file takes no time. A .mat file holds columns, so it must wait for the last row. The
  /// HDF5 library may be busy with the images.
  static bool pays(const std::filesystem::path& path, double size_bytes);

  /// The table is asked only for rows that have arrived, and for its provenance only in `commit`.
  EarlyWriter(FeatureTable table, const std::filesystem::path& path);
  EarlyWriter(const EarlyWriter&) = delete;
  EarlyWriter& operator=(const EarlyWriter&) = delete;
  ~EarlyWriter();

  /// The first `rows` rows can now be read.
  void arrive(std::int64_t rows);
  /// Once all can. False if the writing failed: whoever writes the file again will learn why.
  bool commit(Durability durability);

 private:
  static constexpr std::int64_t kAbandoned = -1;

  void announce(std::int64_t rows);
  /// Throws if they will never come.
  void await(std::int64_t rows);

  FeatureTable table_;
  std::int64_t stride_;  ///< Rows that are worth waking the thread for.

  std::mutex mutex_;  ///< The owner alone changes `available_`, and so may read it without this.
  std::condition_variable changed_;
  std::int64_t available_ = 0;  ///< One more than the table's rows once the provenance is known.

  std::future<std::unique_ptr<FeatureWriter>> writing_;  ///< Last, so that it ends first.
};

}  // namespace hmax
