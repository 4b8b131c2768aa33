// A variable is a data element: a tag with its type and size, and then data padded to 8 bytes. The
// data of a matrix are elements again: flags, sides, a name, and what its class calls for.
#include "arrays/mat5_reader.h"

#include <algorithm>
#include <array>

#include "arrays/mat5_bytes.h"
#include "arrays/mat5_format.h"
#include "arrays/mat_array.h"
#include "arrays/stored_array.h"
#include "core/message.h"
#include "system/unicode.h"

namespace hmax {
namespace {

using mat5::Class;
using mat5::Type;
using mat5::VariableBytes;

constexpr std::int64_t kTagBytes = 8;
constexpr std::int64_t kLongestName = 1 << 20;
constexpr std::int64_t kMostAxes = 32;

/// Unknown for a type that holds no numbers.
NumberType number_type(Type type, bool big_endian) {
  constexpr std::string_view kKinds = " iuiuiuf f  iu  uuu";
  constexpr std::string_view kSizes = "0112244408008800124";
  const auto index = static_cast<std::size_t>(type);
  if (index >= kKinds.size()) return {};
  return {kKinds[index], kSizes[index] - '0', big_endian};
}

/// What MATLAB gives its user, for a class of numbers.
NumberType number_type(Class kind) {
  constexpr std::string_view kKinds = "ffiuiuiuiu";
  constexpr std::string_view kSizes = "8411224488";
  const auto index = static_cast<std::size_t>(kind) - static_cast<std::size_t>(Class::real);
  return {kKinds.at(index), kSizes.at(index) - '0'};
}

class Mat5Array final : public MatArray {
 public:
  /// Of the matrix element at `offset`. Reads no more than its description.
  Mat5Array(std::shared_ptr<VariableBytes> bytes, std::int64_t offset, std::string name)
      : MatArray(std::move(name)), bytes_(std::move(bytes)) {
    const DataElement whole = element_at(offset);
    if (whole.type != Type::matrix) fail_as_damaged();
    next_ = whole.next;
    if (whole.size_bytes == 0) {
      declare_numbers({0, 0});
    } else {
      describe(element_at(whole.data));
    }
  }

  /// Empty within a cell or struct.
  const std::string& variable() const { return variable_; }

  std::unique_ptr<StoredArray> stored() override {
    if (holds_ != Holds::numbers || count_ == 0) fail_for_lack_of("real numbers");
    bytes_->keep_no_pages();
    const auto read = [array = *this](std::int64_t offset, std::span<std::byte> bytes) {
      array.read_bytes(array.values_.data + offset, bytes);
      const bool is_last = offset + std::ssize(bytes) == array.count_ * array.type_.size_bytes;
      if (is_last && !array.bytes_->verify()) array.fail_as_damaged();
    };
    using enum NumberBytes::Kind;
    const NumberType declared = is_logical_ ? NumberType{'b', 1} : number_type(class_);
    return flat_array({Shape(shape_.rbegin(), shape_.rend()), true, type_, declared},
                      {read, bytes_->is_compressed() ? compressed : plain});
  }

 private:
  struct DataElement {
    Type type{};
    std::int64_t size_bytes = 0;
    std::int64_t data = 0;
    std::int64_t next = 0;
  };

  void read_bytes(std::int64_t offset, std::span<std::byte> bytes) const {
    if (!bytes_->read(offset, bytes)) fail_as_damaged();
  }

  std::uint32_t word_at(std::int64_t offset) const {
    std::uint32_t word = 0;
    read_bytes(offset, std::as_writable_bytes(std::span(&word, 1)));
    return bytes_->big_endian() ? __builtin_bswap32(word) : word;
  }

  DataElement element_at(std::int64_t offset) const {
    const std::uint32_t first = word_at(offset);
    if (const std::uint32_t size = first >> 16; size > 0) {  // The data are in the tag.
      if (size > 4) fail_as_damaged();
      return {static_cast<Type>(first & 0xFFFF), size, offset + 4, offset + kTagBytes};
    }
    const std::int64_t size = word_at(offset + 4);
    // Octave may declare a few bytes too many for a matrix.
    if (offset + size > bytes_->limit() && static_cast<Type>(first) != Type::matrix)
      fail("it declares more than the file holds");
    const std::int64_t data = offset + kTagBytes;
    return {static_cast<Type>(first), size, data, data + round_up(size, kTagBytes)};
  }

  std::string name_in(const DataElement& element) const {
    if (element.size_bytes > kLongestName) fail_as_damaged();
    std::string name(element.size_bytes, 0);
    read_bytes(element.data, std::as_writable_bytes(std::span(name)));
    return name;
  }

  Shape sides_in(const DataElement& element) const {
    const std::int64_t axes = element.size_bytes / 4;
    if (axes < 2 || axes > kMostAxes) fail_as_damaged();
    Shape sides;
    double bound = 1;  // Of the elements, were no side 0.
    for (std::int64_t axis = 0; axis < axes; ++axis)
      bound *= std::max<double>(sides.emplace_back(word_at(element.data + 4 * axis)), 1);
    if (bound > 1e18) fail_as_damaged();
    return sides;
  }

  void describe(const DataElement& flags) {
    const std::uint32_t bits = word_at(flags.data);
    class_ = static_cast<Class>(bits & 0xFF);
    is_logical_ = (bits & mat5::kLogicalFlag) != 0;
    const DataElement second = element_at(flags.next);
    const DataElement third = element_at(second.next);
    if (class_ == Class::opaque) {  // It has no sides, but a name, a type system and a class.
      variable_ = name_in(second);
      return declare_objects(name_in(element_at(third.next)));
    }
    Shape sides = sides_in(second);
    count_ = element_count(sides);
    variable_ = name_in(third);
    body_ = third.next;
    if (class_ == Class::cell || class_ == Class::structure)
      return declare_members(std::move(sides));
    if (class_ == Class::sparse) return declare_objects("sparse");
    if (class_ < Class::character || class_ > Class::uint64) return declare_objects("object");
    if ((bits & mat5::kComplexFlag) != 0) return declare_objects("complex");
    // Some programs store empty text as one character, with no data.
    if (count_ > 0 && class_ == Class::character && element_at(body_).size_bytes == 0) {
      sides = {0, 0};
      count_ = 0;
    }
    if (count_ > 0) {
      values_ = element_at(body_);
      type_ = number_type(values_.type, bytes_->big_endian());
      if (!type_.is_known()) fail_as_damaged();
      if (count_ > values_.size_bytes / type_.size_bytes) fail("it declares more than it holds");
    }
    class_ == Class::character ? declare_characters(std::move(sides))
                               : declare_numbers(std::move(sides));
  }

  /// Of the stored values, from `first` on.
  void load(std::int64_t first, std::span<double> values) {
    if (!bytes_->verify()) fail_as_damaged();
    stored_.resize(values.size() * type_.size_bytes);
    read_bytes(values_.data + first * type_.size_bytes, stored_);
    type_.convert(stored_, values);
  }

  void load_rows(std::int64_t first, std::int64_t count, std::span<double> values) override {
    for (std::int64_t column = 0; column < std::ssize(values) / count; ++column)
      load(column * shape_[0] + first, values.subspan(column * count, count));
  }

  Characters load_characters() override {
    if (count_ == 0) return {};
    std::vector<double> units(values_.size_bytes / type_.size_bytes);
    if (type_.kind == 'f' || type_.size_bytes > 4) fail_as_damaged();
    type_.kind = 'u';
    load(0, units);
    Characters characters{Encoding::utf8, {units.begin(), units.end()}};
    if (type_.size_bytes > 1) {
      characters.encoding = type_.size_bytes == 2 ? Encoding::utf16 : Encoding::utf32;
    } else if (std::ssize(units) > count_) {  // The sides count characters, as SciPy has it.
      characters = {Encoding::utf32, to_utf32(characters_of(stored_))};
    }
    return characters;
  }

  void visit_members(const MemberVisitor& visit) override {
    if (!bytes_->verify()) fail_as_damaged();
    std::vector<std::string> fields{""};
    std::int64_t offset = body_;
    if (class_ == Class::structure) {
      const DataElement length = element_at(body_);
      const DataElement names = element_at(length.next);
      const std::string joined = name_in(names);
      const std::size_t pitch = std::max<std::size_t>(word_at(length.data), 1);
      fields.clear();
      for (std::size_t at = 0; at < joined.size(); at += pitch)
        fields.push_back(joined.substr(at, std::min(joined.find('\0', at) - at, pitch)));
      offset = names.next;
    }
    for (std::int64_t index = 0; index < count_ && !fields.empty(); ++index) {
      for (const std::string& field : fields) {
        Mat5Array member(bytes_, offset, member_name(index, field));
        offset = member.next_;
        if (!visit(index, field, member)) return;
      }
    }
  }

  std::unique_ptr<ArrayReader> keep() override { return std::make_unique<Mat5Array>(*this); }

  std::shared_ptr<VariableBytes> bytes_;
  std::string variable_;
  Class class_{};
  bool is_logical_ = false;
  std::int64_t count_ = 0;
  std::int64_t body_ = 0;  ///< Where the elements after the name start.
  std::int64_t next_ = 0;  ///< Where the next matrix starts.
  DataElement values_;
  NumberType type_;
  std::vector<std::byte> stored_;
};

class Mat5File final : public ArrayFile {
 public:
  Mat5File(File file, std::endian order) : file_(std::move(file)) {
    const std::int64_t size = file_.size();
    for (std::int64_t offset = kMatHeaderBytes, end = 0; offset + kTagBytes <= size; offset = end) {
      std::array<std::uint32_t, 2> tag{};
      file_.read_at(offset, std::as_writable_bytes(std::span(tag)));
      if (order == std::endian::big) swap_bytes(std::as_writable_bytes(std::span(tag)), 4);
      end = offset + kTagBytes + tag[1];
      if (end > size) throw UsageError(file_.name() + ": this MATLAB file is cut short");
      const bool compressed = static_cast<Type>(tag[0]) == Type::compressed;
      const VariableBytes::Place place{offset + (compressed ? kTagBytes : 0), end, compressed,
                                       order};
      const auto array = open_at(place, text("the variable at byte ", offset));
      if (array->variable().empty()) continue;  // MATLAB keeps the insides of objects there.
      names_.push_back(array->variable());
      places_.push_back(place);
    }
  }

  const std::string& name() const override { return file_.name(); }
  const std::vector<std::string>& names() const override { return names_; }

 private:
  std::unique_ptr<Mat5Array> open_at(VariableBytes::Place place, const std::string& what) const {
    return std::make_unique<Mat5Array>(std::make_shared<VariableBytes>(file_, place), 0,
                                       file_.name() + ": " + what);
  }

  std::unique_ptr<ArrayReader> open_existing(const std::string& array) const override {
    return open_at(places_[std::ranges::find(names_, array) - names_.begin()], array);
  }

  File file_;
  std::vector<std::string> names_;
  std::vector<VariableBytes::Place> places_;
};

}  // namespace

std::unique_ptr<ArrayFile> open_mat5(File file, std::endian order) {
  return std::make_unique<Mat5File>(std::move(file), order);
}

}  // namespace hmax
