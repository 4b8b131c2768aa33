#include "arrays/npy.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <utility>

#include "core/extent.h"
#include "core/message.h"
#include "system/unicode.h"

namespace hmax {
namespace {

static_assert(std::endian::native == std::endian::little, "Stored formats are little-endian.");

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::int64_t kPieceBytes = 1 << 16;

std::int64_t longest_text(const ArraySource& array) {
  std::size_t longest = 1;
  for (std::int64_t i = 0, count = element_count(array.shape); i < count; ++i) {
    longest = std::max(longest, to_utf32(array.text(i)).size());
  }
  return static_cast<std::int64_t>(longest);
}

std::string make_header(const ArraySource& array, std::int64_t element_bytes) {
  const std::string type = array.element == Element::text
                               ? text('U', element_bytes / 4)
                               : text(array.element == Element::int32 ? 'i' : 'f', element_bytes);
  std::string fields = text("{'descr': '<", type, "', 'fortran_order': False, 'shape': (",
                            join(array.shape), array.shape.size() == 1 ? "," : "", "), }");
  fields.resize(round_up<std::size_t>(fields.size() + 11, 64) - 11, ' ');
  fields += '\n';
  return text(kMagic, '\1', '\0', static_cast<char>(fields.size() & 0xFF),
              static_cast<char>(fields.size() >> 8), fields);
}

class NpyReader : public ArrayReader {
 public:
  NpyReader(NumberBytes file, std::int64_t size_bytes, std::string name)
      : ArrayReader(std::move(name)), file_(std::move(file)), left_bytes_(size_bytes) {
    const std::string header = take_header();
    parse_type(field(header, "descr"));
    parse_shape(field(header, "shape"));
    column_major_ = field(header, "fortran_order").starts_with("True") && shape_.size() > 1;
  }

  void read(std::span<float> values) override { read_numbers(values); }
  void read(std::span<double> values) override { read_numbers(values); }

  std::optional<std::vector<std::string>> as_text() override {
    if (holds_ != Holds::text) return std::nullopt;
    std::vector<std::string> values(element_count(shape_));
    for (std::string& value : values) {
      value.resize(element_bytes_);
      const std::span bytes = std::as_writable_bytes(std::span(value));
      take_elements(bytes);
      if (type_.kind == 'U') {
        if (type_.big_endian) swap_bytes(bytes, 4);
        std::u32string wide(element_bytes_ / 4, 0);
        std::memcpy(wide.data(), bytes.data(), bytes.size());
        value = to_utf8(wide);
      }
      value.resize(value.find_last_not_of('\0') + 1);
      value.shrink_to_fit();
    }
    return values;
  }

  std::unique_ptr<StoredArray> stored() override {
    if (holds_ != Holds::numbers) fail_for_lack_of("real numbers");
    const auto read = [file = file_, start = offset_](std::int64_t offset, auto bytes) {
      file.read(start + offset, bytes);
    };
    const Shape sides = column_major_ ? Shape(shape_.rbegin(), shape_.rend()) : shape_;
    return flat_array({sides, column_major_, type_, type_}, {read, file_.kind});
  }

 private:
  void take(std::span<std::byte> bytes) {
    if (std::ssize(bytes) > left_bytes_) fail("it ends early");
    left_bytes_ -= std::ssize(bytes);
    if (!bytes.empty()) file_.read(offset_, bytes);
    offset_ += std::ssize(bytes);
  }

  void take_elements(std::span<std::byte> bytes) {
    if (std::exchange(column_major_, false)) transpose();
    take(bytes);
  }

  std::string take_header() {
    std::string start(8, 0);
    take(std::as_writable_bytes(std::span(start)));
    if (!start.starts_with(kMagic)) fail("this is not a NumPy array");
    std::uint32_t length = 0;
    take(std::as_writable_bytes(std::span(&length, 1)).first(start[6] == 1 ? 2 : 4));
    if (length > kPieceBytes) fail("its NumPy header is damaged");
    std::string header(length, 0);
    take(std::as_writable_bytes(std::span(header)));
    std::erase(header, ' ');
    return header;
  }

  /// The header from the value of `key` on.
  std::string_view field(std::string_view header, const std::string& key) const {
    const std::size_t at = header.find("'" + key + "':");
    if (at == std::string_view::npos) fail("its NumPy header is damaged");
    return header.substr(at + key.size() + 3);
  }

  void parse_type(std::string_view type) {
    if (type.size() > 3 && type[0] == '\'') {
      type_ = {.kind = type[2], .big_endian = type[1] == '>'};
      std::from_chars(type.data() + 3, type.data() + type.size(), type_.size_bytes);
    }
    if (type_.is_known()) holds_ = Holds::numbers;
    if ((type_.kind == 'U' || type_.kind == 'S') && type_.size_bytes > 0) holds_ = Holds::text;
    if (holds_ != Holds::objects)
      element_bytes_ = std::int64_t{type_.size_bytes} * (type_.kind == 'U' ? 4 : 1);
    objects_ = "elements of type " + excerpt(type.substr(0, type.find(',')));
    may_be_text_ = type_.kind == 'O' || type.starts_with('[');
    if (type_.kind == 'O')
      objects_ = "pickled Python objects; save it .astype(str) or .astype(float)";
    if (type.starts_with('[')) objects_ = "records; save each field as an array of its own";
  }

  void parse_shape(std::string_view rest) {
    if (!rest.starts_with('(')) fail("its NumPy header is damaged");
    rest.remove_prefix(1);
    double bound = std::max<double>(element_bytes_, 1);  // Of the bytes, were no side 0.
    while (!rest.starts_with(')')) {
      std::int64_t side = -1;
      const char* end = std::from_chars(rest.data(), rest.data() + rest.size(), side).ptr;
      if (side < 0) fail("its NumPy header is damaged");
      rest.remove_prefix(end - rest.data());
      if (rest.starts_with('L')) rest.remove_prefix(1);  // As Python 2 wrote it.
      if (rest.starts_with(',')) rest.remove_prefix(1);
      shape_.push_back(side);
      bound *= static_cast<double>(std::max<std::int64_t>(side, 1));
    }
    if (bound > 1e18 || element_count(shape_) * element_bytes_ > left_bytes_) {
      fail(text("it declares a shape of [", join(shape_), "] but holds only ", left_bytes_,
                " bytes"));
    }
  }

  /// Reads a column-major array whole, and serves it in row-major order.
  void transpose() {
    const std::int64_t count = element_count(shape_);
    std::vector<std::byte> stored(count * element_bytes_);
    take(stored);
    auto ordered = std::make_shared<std::vector<std::byte>>(stored.size());
    for (std::int64_t from = 0; from < count; ++from) {
      std::int64_t to = 0;
      std::int64_t rest = from;
      for (const std::int64_t side : shape_) {
        to = to * side + rest % side;
        rest /= side;
      }
      std::memcpy(&(*ordered)[to * element_bytes_], &stored[from * element_bytes_], element_bytes_);
    }
    left_bytes_ = std::ssize(stored);
    offset_ = 0;
    file_.read = [ordered](std::int64_t offset, std::span<std::byte> bytes) {
      std::memcpy(bytes.data(), ordered->data() + offset, bytes.size());
    };
  }

  template <class T>
  void read_numbers(std::span<T> values) {
    if (holds_ != Holds::numbers) fail_for_lack_of("real numbers");
    if (type_.kind == 'f' && element_bytes_ == sizeof(T) && !type_.big_endian)
      return take_elements(std::as_writable_bytes(values));
    std::vector<std::byte> bytes(values.size() * element_bytes_);
    take_elements(bytes);
    type_.convert(bytes, values);
  }

  NumberBytes file_;
  std::int64_t offset_ = 0;
  std::int64_t left_bytes_;
  NumberType type_;
  std::int64_t element_bytes_ = 0;
  bool column_major_ = false;  ///< Until it has been transposed.
};

}  // namespace

NpyEncoder::NpyEncoder(const ArraySource& array)
    : array_(&array),
      element_bytes_(array.element == Element::text ? 4 * longest_text(array)
                                                    : array.element_bytes()),
      header_(make_header(array, element_bytes_)),
      size_bytes_(std::ssize(header_) +
                  checked_product(element_count(array.shape), element_bytes_)) {}

std::span<const std::byte> NpyEncoder::next() {
  if (next_element_ < 0) {
    next_element_ = 0;
    return bytes_of(header_);
  }
  const std::int64_t count = std::min(element_count(array_->shape) - next_element_,
                                      divide_up(kPieceBytes, element_bytes_));
  if (count == 0) {
    piece_ = std::vector<std::byte>();
    return {};
  }
  piece_.resize(count * element_bytes_);
  if (array_->element == Element::text) {
    std::ranges::fill(piece_, std::byte{0});
    for (std::int64_t i = 0; i < count; ++i) {
      const std::u32string value = to_utf32(array_->text(next_element_ + i));
      std::memcpy(&piece_[i * element_bytes_], value.data(), 4 * value.size());
    }
  } else {
    array_->numbers(next_element_, piece_);
  }
  next_element_ += count;
  return piece_;
}

void write_npy(OutputFile& file, const ArraySource& array) {
  NpyEncoder encoder(array);
  for (auto piece = encoder.next(); !piece.empty(); piece = encoder.next()) file.write(piece);
}

std::unique_ptr<ArrayReader> open_npy(NumberBytes file, std::int64_t size_bytes, std::string name) {
  return std::make_unique<NpyReader>(std::move(file), size_bytes, std::move(name));
}

std::unique_ptr<ArrayReader> open_npy(const std::filesystem::path& path) {
  auto file = std::make_shared<File>(File::open(path));
  const auto read = [file](std::int64_t offset, auto bytes) { file->read_at(offset, bytes); };
  return open_npy({read}, file->size(), path.string());
}

}  // namespace hmax
