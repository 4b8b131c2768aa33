#pragma once

#include "core/observer.h"
#include "features/features.h"
#include "system/growing_floats.h"

namespace hmax {

/// A matrix of [rows, width] for each field.
class MemoryFeatures final : public Features {
 public:
  struct Borrowed {
    Field field;
    std::span<const float> values;
  };

  MemoryFeatures() = default;
  MemoryFeatures(MemoryFeatures&&) = default;
  /// Copies all of `other`.
  MemoryFeatures(const Features& other, const Observer& observer);
  /// `arrays` are the layers, and any matches. Throws UsageError unless they fit the rest.
  MemoryFeatures(const std::vector<Borrowed>& arrays, std::vector<std::string> row_paths,
                 std::vector<std::string> row_labels, std::optional<std::vector<double>> row_times,
                 std::string stored_provenance);

  Read start_reading() const override;

  /// For the last `count` paths. Throws UsageError, which ends with `remedy`, if memory is short.
  void make_room(std::int64_t count, const std::string& remedy);
  /// `values` has the fields one after the other.
  void put_row(std::int64_t row, std::span<const float> values);

  std::vector<GrowingFloats> matrices;  ///< Unless they are borrowed.

 private:
  std::vector<std::span<const float>> views_;
};

}  // namespace hmax
