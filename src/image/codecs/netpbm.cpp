#include <algorithm>
#include <charconv>

#include "core/message.h"
#include "image/codecs/byte_reader.h"
#include "image/codecs/decoder.h"
#include "image/format.h"

namespace hmax {
namespace {

constexpr std::string_view kSpace = " \t\r\n\v\f";

/// P1 to P3 are bitmaps, grey and colour as text; P4 to P6 the same in binary. P7, which is PAM, is
/// binary too, and has words in its header.
class NetpbmDecoder final : public Decoder {
 public:
  explicit NetpbmDecoder(std::string_view file) : kind_(file[1] - '0'), unread_(file.substr(2)) {
    kind_ == 7 ? take_worded_header() : take_header();
    if (maximum_ < 1 || maximum_ > 65535) {
      throw ImageError(text("the maximum sample is ", maximum_, "; expected 1 to 65535"));
    }
  }

  Raster decode() override {
    if (!is_text()) start_binary_samples();
    // Checked before allocating. As text, a sample takes a character at least.
    if (std::ssize(unread_) < (is_text() ? sample_count() : binary_bytes()))
      throw ImageError(kCutShort);
    Raster raster(extent_,
                  {colours(), channels_ % 2 == 0 ? Alpha::straight : Alpha::none,
                   deep() ? SampleType::uint16 : SampleType::uint8, static_cast<float>(maximum_)});
    deep() ? take_samples(raster.row<std::uint16_t>(0)) : take_samples(raster.row(0));
    skip_space();
    more_frames_ = identify_format(unread_) == ImageFormat::netpbm;
    return raster;
  }

 private:
  bool bitmap() const { return kind_ == 1 || kind_ == 4; }
  bool deep() const { return maximum_ > 255; }
  bool is_text() const { return kind_ <= 3; }
  Colours colours() const {
    if (bitmap()) return Colours::inverted_grey;
    return channels_ >= 3 ? Colours::rgb : Colours::grey;
  }
  std::int64_t sample_count() const { return extent_.size() * channels_; }
  std::int64_t binary_bytes() const {
    return bitmap() ? std::int64_t{divide_up(extent_.width, 8)} * extent_.height
                    : sample_count() * (deep() ? 2 : 1);
  }

  void skip_to(std::size_t position) { unread_.remove_prefix(std::min(position, unread_.size())); }
  void skip_comment() { skip_to(unread_.starts_with('#') ? unread_.find_first_of("\r\n") : 0); }
  void skip_space() {
    do {
      skip_comment();
      skip_to(unread_.find_first_not_of(kSpace));
    } while (unread_.starts_with('#'));
  }

  std::uint32_t take_number(std::size_t max_digits = std::string_view::npos) {
    skip_space();
    if (unread_.empty()) throw ImageError(kCutShort);
    const std::string_view digits = unread_.substr(0, max_digits);
    std::uint32_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc()) throw ImageError("a number is malformed or too large");
    skip_to(end - digits.data());
    return value;
  }

  void take_header() {
    const std::uint32_t width = take_number();
    declare_size(width, take_number());
    if (!bitmap()) maximum_ = take_number();
    channels_ = kind_ % 3 == 0 ? 3 : 1;
  }

  void take_worded_header() {
    constexpr std::string_view kEnd = "ENDHDR";
    const std::size_t end = unread_.find(kEnd);
    if (end == std::string_view::npos) throw ImageError(kCutShort);
    const std::string_view header = unread_.substr(0, end);
    const std::string_view samples = unread_.substr(end + kEnd.size());
    const auto number = [&](const std::string& word) {
      const std::size_t line = header.find('\n' + word);
      if (line == std::string_view::npos) throw ImageError("its header lacks " + word);
      unread_ = header.substr(line + 1 + word.size());
      return take_number();
    };
    declare_size(number("WIDTH"), number("HEIGHT"));
    maximum_ = number("MAXVAL");
    channels_ = number("DEPTH");
    if (channels_ < 1 || channels_ > 4 || header.find("TUPLTYPE CMYK") != std::string_view::npos)
      throw ImageError("only grey and RGB are read, with or without alpha");
    unread_ = samples;
  }

  /// One byte ends the header, but programs on Windows write two.
  void start_binary_samples() {
    skip_comment();
    skip_to(unread_.starts_with("\r\n") && std::ssize(unread_) >= binary_bytes() + 2 ? 2 : 1);
  }

  /// Bits and bytes run from the most significant, and each row of bits starts a byte.
  std::uint32_t binary_sample(std::int64_t i) const {
    const auto byte = [&](std::int64_t at) { return static_cast<std::uint8_t>(unread_[at]); };
    if (!bitmap()) return deep() ? byte(2 * i) << 8 | byte(2 * i + 1) : byte(i);
    const std::int64_t x = i % extent_.width;
    return byte(i / extent_.width * divide_up(extent_.width, 8) + x / 8) >> (7 - x % 8) & 1;
  }

  template <class Sample>
  void take_samples(Sample* samples) {
    const std::size_t most_digits = bitmap() ? 1 : std::string_view::npos;
    for (std::int64_t i = 0, count = sample_count(); i < count; ++i) {
      const std::uint32_t sample = is_text() ? take_number(most_digits) : binary_sample(i);
      if (sample > maximum_)
        throw ImageError("a sample is above the maximum that the header states");
      samples[i] = static_cast<Sample>(sample);
    }
    if (!is_text()) skip_to(binary_bytes());
  }

  int kind_;
  std::string_view unread_;
  std::uint32_t maximum_ = 1;
  std::uint32_t channels_ = 1;
};

}  // namespace

std::unique_ptr<Decoder> open_netpbm(std::string_view file) {
  return std::make_unique<NetpbmDecoder>(file);
}

}  // namespace hmax
