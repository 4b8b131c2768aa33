#pragma once

#include <condition_variable>
#include <future>
#include <mutex>

#include "features/feature_writer.h"

namespace hmax {

/// Writes a feature file on a thread of its own while the rows are still being computed, so that
/// little is left to do after the last. A file begins with its number of rows, so this is a bet
/// that every row will come. If it is lost, or anything fails, no trace remains.
class EarlyWriter {
 public:
  /// A small file takes no time. A .mat file holds columns, so it must wait for the last row. The
  /// HDF5 library may be busy with the images.
  static bool pays(FileFormat format, double size_bytes);

  /// It borrows both. The features are asked only for rows that have arrived, and their provenance
  /// and the output's durability are read only in `commit`.
  EarlyWriter(const Features& features, const Output& output);
  EarlyWriter(const EarlyWriter&) = delete;
  EarlyWriter& operator=(const EarlyWriter&) = delete;
  ~EarlyWriter();

  /// The first `rows` rows can now be read.
  void arrive(std::int64_t rows);
  /// Once all can. False if the writing failed: whoever writes the file again will learn why.
  bool commit();

 private:
  static constexpr std::int64_t kAbandoned = -1;

  void announce(std::int64_t rows);
  /// Throws if they will never come.
  void await(std::int64_t rows);

  std::int64_t rows_;
  std::int64_t stride_;  ///< Rows that are worth waking the thread for.

  std::mutex mutex_;  ///< The owner alone changes `available_`, and so may read it without this.
  std::condition_variable changed_;
  std::int64_t available_ = 0;  ///< One more than `rows_` once the provenance is known.

  std::future<void> writing_;  ///< Last, so that it ends first.
};

}  // namespace hmax
