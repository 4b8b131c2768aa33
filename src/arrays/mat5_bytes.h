#pragma once

#include <zlib.h>

#include <bit>
#include <vector>

#include "system/file.h"

namespace hmax::mat5 {

/// The bytes of one variable: a stretch of the file, inflated as far as it is read if need be.
class VariableBytes {
 public:
  struct Place {
    std::int64_t begin = 0;
    std::int64_t end = 0;
    bool compressed = false;
    std::endian order = std::endian::little;
  };

  VariableBytes(const File& file, Place place);
  VariableBytes(const VariableBytes&) = delete;
  VariableBytes& operator=(const VariableBytes&) = delete;
  ~VariableBytes();

  bool big_endian() const { return place_.order == std::endian::big; }
  /// The most that there can be.
  std::int64_t limit() const;
  /// These return false if the bytes are damaged or run out.
  bool read(std::int64_t offset, std::span<std::byte> bytes);
  /// Inflates the rest, and so reaches the checksum.
  bool verify();
  /// From now on only the latest page is kept, and going back means inflating from the start.
  void keep_no_pages() { keeps_pages_ = false; }
  bool is_compressed() const { return place_.compressed; }

 private:
  std::span<const std::byte> page(std::int64_t number);
  void inflate_page();
  void start_again();

  const File* file_;
  Place place_;
  std::vector<std::vector<std::byte>> pages_;  ///< Those that are inflated, or the latest read.
  bool keeps_pages_ = true;
  std::int64_t dropped_pages_ = 0;
  std::int64_t latest_page_ = -1;
  z_stream zlib_{};
  int status_ = Z_OK;
  std::int64_t next_input_;
  std::vector<std::byte> input_;
};

}  // namespace hmax::mat5
