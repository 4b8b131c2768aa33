// NumPy's .npy format.
#pragma once

#include <filesystem>

#include "arrays/stored_array.h"
#include "system/output_file.h"

namespace hmax {

/// Produces the bytes of an .npy file piece by piece.
class NpyEncoder {
 public:
  explicit NpyEncoder(const ArraySource& array);

  std::int64_t size_bytes() const { return size_bytes_; }
  /// The next piece, valid until the next call; empty at the end.
  std::span<const std::byte> next();

 private:
  const ArraySource* array_;
  std::int64_t element_bytes_;
  std::string header_;
  std::int64_t size_bytes_;
  std::int64_t next_element_ = -1;
  std::vector<std::byte> piece_;
};

void write_npy(OutputFile& file, const ArraySource& array);

/// Reads numbers of any common type and order, and text as Unicode or bytes, from the bytes of a
/// whole file. Throws UsageError, with `name`, if the header declares more than `size_bytes` can
/// hold.
std::unique_ptr<ArrayReader> open_npy(NumberBytes file, std::int64_t size_bytes, std::string name);
std::unique_ptr<ArrayReader> open_npy(const std::filesystem::path& path);

}  // namespace hmax
