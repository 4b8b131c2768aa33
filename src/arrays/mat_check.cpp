#include "arrays/mat_check.h"

#include <matio.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <optional>

#include "core/extent.h"
#include "core/message.h"

namespace hmax {
namespace {

constexpr std::int64_t kHeaderBytes = 128;
constexpr std::int64_t kTagBytes = 8;
constexpr int kDeepestNesting = 32;

struct Damaged {};

/// The bytes of one variable, inflated if need be.
class VariableStream {
 public:
  VariableStream(const File& file, std::int64_t begin, std::int64_t end, bool compressed)
      : file_(&file), offset_(begin), end_(end), compressed_(compressed) {
    if (compressed && inflateInit(&zlib_) != Z_OK) throw std::bad_alloc();
  }
  VariableStream(const VariableStream&) = delete;
  VariableStream& operator=(const VariableStream&) = delete;
  ~VariableStream() {
    if (compressed_) inflateEnd(&zlib_);
  }

  /// Returns false at the end.
  bool read(std::span<std::byte> bytes) {
    if (!compressed_) {
      if (std::ssize(bytes) > end_ - offset_) return false;
      file_->read_at(offset_, bytes);
      offset_ += std::ssize(bytes);
      return true;
    }
    zlib_.next_out = reinterpret_cast<Bytef*>(bytes.data());
    zlib_.avail_out = bytes.size();
    while (zlib_.avail_out > 0) {
      if (zlib_.avail_in == 0) refill();
      const int status = inflate(&zlib_, Z_NO_FLUSH);
      if (status == Z_STREAM_END || status == Z_BUF_ERROR) break;
      if (status != Z_OK) throw Damaged();
    }
    return zlib_.avail_out == 0;
  }

  void skip(std::int64_t count) {
    if (!compressed_) {
      offset_ += count;
      if (offset_ > end_) throw Damaged();
      return;
    }
    std::array<std::byte, 1 << 14> unused;
    for (; count > 0; count -= std::ssize(unused)) {
      if (!read(std::span(unused).first(std::min(count, std::ssize(unused))))) throw Damaged();
    }
  }

 private:
  void refill() {
    const std::int64_t count = std::min(end_ - offset_, std::ssize(input_));
    file_->read_at(offset_, std::span(input_).first(count));
    offset_ += count;
    zlib_.next_in = reinterpret_cast<Bytef*>(input_.data());
    zlib_.avail_in = count;
  }

  const File* file_;
  std::int64_t offset_;
  std::int64_t end_;
  bool compressed_;
  z_stream zlib_{};
  std::array<std::byte, 1 << 14> input_{};
};

/// A data element: a matrix, whose parts are elements again, or an array of one type.
struct DataElement {
  std::uint32_t type = 0;
  std::int64_t size_bytes = 0;
  std::int64_t stored_bytes = kTagBytes;
  std::vector<std::uint32_t> words;  ///< The start of the data.
};

class Walker {
 public:
  Walker(VariableStream& stream, bool swapped) : stream_(&stream), swapped_(swapped) {}

  /// Nothing at the end of the stream.
  std::optional<DataElement> take_element(int depth) {
    DataElement element;
    if (!read_words(element.words, 2)) return std::nullopt;
    if (const std::uint32_t first = element.words[0];
        first >> 16 != 0) {  // The data are in the tag.
      if (first >> 16 > 4 || (first & 0xFFFF) == MAT_T_MATRIX) throw Damaged();
      return DataElement{first & 0xFFFF, first >> 16, kTagBytes, {element.words[1]}};
    }
    element.type = element.words[0];
    element.size_bytes = element.words[1];
    const std::int64_t padded = round_up(element.size_bytes, kTagBytes);
    element.stored_bytes += padded;
    if (element.type == MAT_T_MATRIX) {
      check_matrix(padded, depth);
    } else {
      const std::int64_t kept = std::min<std::int64_t>(padded, 256);
      if (!read_words(element.words, kept / 4)) throw Damaged();
      stream_->skip(padded - kept);
    }
    return element;
  }

 private:
  bool read_words(std::vector<std::uint32_t>& words, std::int64_t count) {
    words.resize(count);
    if (!stream_->read(std::as_writable_bytes(std::span(words)))) return false;
    for (std::uint32_t& word : words) word = swapped_ ? __builtin_bswap32(word) : word;
    return true;
  }

  void check_matrix(std::int64_t left_bytes, int depth) {
    if (left_bytes == 0) return;
    if (depth == kDeepestNesting) throw Damaged();
    std::vector<DataElement> head;  // Flags, sides, name, and then what the class calls for.
    std::int64_t matrices = 0;
    while (left_bytes > 0) {
      std::optional<DataElement> element = take_element(depth + 1);
      if (!element) break;  // Octave may declare a few bytes too many.
      left_bytes -= element->stored_bytes;
      matrices += element->type == MAT_T_MATRIX ? 1 : 0;
      if (head.size() < 5) head.push_back(std::move(*element));
    }
    if (left_bytes < 0 || head.size() < 3 || head[0].size_bytes != 8 ||
        !holds_enough(head, matrices))
      throw Damaged();
  }

  static bool holds_enough(const std::vector<DataElement>& head, std::int64_t matrices) {
    const std::uint32_t kind = head[0].words[0] & 0xFF;
    if (kind == MAT_C_OPAQUE) return true;
    const DataElement& sides = head[1];
    if (sides.type != MAT_T_INT32 || sides.size_bytes / 4 > std::ssize(sides.words) ||
        sides.size_bytes < 8)
      return false;
    double count = 1;
    for (int i = 0; i < sides.size_bytes / 4; ++i) count *= sides.words[i];
    if (kind == MAT_C_SPARSE || kind == MAT_C_OBJECT) return true;
    if (kind == MAT_C_CELL || kind == MAT_C_FUNCTION) return count <= static_cast<double>(matrices);
    if (kind == MAT_C_STRUCT) {
      if (head.size() < 5 || head[3].words.empty()) return false;
      const std::int64_t fields = head[4].size_bytes / std::max<std::int64_t>(head[3].words[0], 1);
      return count * static_cast<double>(fields) <= static_cast<double>(matrices);
    }
    if (count == 0) return true;
    if (head.size() < 4 || head[3].type > MAT_T_UTF32) return false;
    const std::size_t unit_bytes =
        std::max<std::size_t>(Mat_SizeOf(static_cast<matio_types>(head[3].type)), 1);
    return count * static_cast<double>(unit_bytes) <= static_cast<double>(head[3].size_bytes);
  }

  VariableStream* stream_;
  bool swapped_;
};

}  // namespace

void check_mat_file(const File& file, const std::string& name) {
  const std::int64_t size = file.size();
  std::string header(kHeaderBytes, 0);
  if (size >= kHeaderBytes) file.read_at(0, std::as_writable_bytes(std::span(header)));
  const std::string version = header.substr(kHeaderBytes - 4);
  if (version == std::string("\0\2IM", 4) || version == std::string("\2\0MI", 4)) return;
  const bool swapped = version == std::string("\1\0MI", 4);
  if (!swapped && version != std::string("\0\1IM", 4)) {
    throw UsageError(name +
                     ": this is not a MATLAB file of version 5 or later (in Octave, use save -v7)");
  }
  for (std::int64_t offset = kHeaderBytes, end = 0; offset + kTagBytes <= size; offset = end) {
    std::array<std::uint32_t, 2> tag{};
    file.read_at(offset, std::as_writable_bytes(std::span(tag)));
    for (std::uint32_t& word : tag) word = swapped ? __builtin_bswap32(word) : word;
    end = offset + kTagBytes + tag[1];
    if (end > size) throw UsageError(name + ": this MATLAB file is cut short");
    try {
      const bool compressed = tag[0] == MAT_T_COMPRESSED;
      VariableStream stream(file, compressed ? offset + kTagBytes : offset, end, compressed);
      Walker walker(stream, swapped);
      // The second call reaches the checksum of a compressed variable.
      if (walker.take_element(0).value_or(DataElement()).type != MAT_T_MATRIX ||
          walker.take_element(0))
        throw Damaged();
    } catch (const Damaged&) {
      throw UsageError(text(name, ": the variable at byte ", offset,
                            " is damaged, or declares more than it holds"));
    }
  }
}

}  // namespace hmax
