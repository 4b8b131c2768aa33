// One bank of filters as the named arrays of an .npz or .mat.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "arrays/array.h"
#include "model/filter_bank.h"

namespace hmax {

/// For the arrays of one stage, in a file that has others too.
inline std::string prefix_for(const std::string& stage) {
  return stage + "__";
}

/// Reads the arrays whose names start with `prefix`. MATLAB's `patches` count only if `in_matlab`,
/// and may need the `depth`. Throws UsageError.
FilterBank read_filter_arrays(const ArrayFile& file, const std::string& prefix, bool in_matlab,
                              std::optional<int> depth);

/// The arrays of a bank, but for `patches`. They borrow from this object and from the bank.
class FilterArrays {
 public:
  explicit FilterArrays(const FilterBank& bank);
  void append_to(std::vector<ArraySource>& arrays, const std::string& prefix) const;

 private:
  const FilterBank& bank_;
  std::vector<std::int32_t> shapes_;
  std::vector<float> values_;
  std::vector<float> origins_;
};

}  // namespace hmax
