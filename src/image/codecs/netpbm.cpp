#include <algorithm>
#include <charconv>

#include "core/message.h"
#include "image/codecs/byte_reader.h"
#include "image/codecs/decoder.h"
#include "image/codecs/opencv_decode.h"
#include "image/format.h"

namespace hmax {
namespace {

constexpr std::string_view kSpace = " \t\r\n\v\f";
constexpr const char* kAboveMaximum = "a sample is above the maximum that the header states";

template <class Sample>
Sample largest_sample(Raster& raster) {
  const Sample* samples = raster.row<Sample>(0);
  return *std::max_element(samples, samples + raster.bytes.size() / sizeof(Sample));
}

/// P1 to P3 are bitmaps, grey and colour as text; P4 to P6 the same in binary.
class NetpbmDecoder final : public Decoder {
 public:
  explicit NetpbmDecoder(std::string_view file) : kind_(file[1] - '0'), unread_(file.substr(2)) {
    const std::uint32_t width = take_number();
    declare_size(width, take_number());
    if (!bitmap()) maximum_ = take_number();
    if (maximum_ < 1 || maximum_ > 65535) {
      throw ImageError(text("the maximum sample is ", maximum_, "; expected 1 to 65535"));
    }
  }

  /// OpenCV scales some kinds by the maximum and others not, so it is told the type's own.
  Raster decode() override {
    std::string file = text('P', kind_, '\n', extent_.width, ' ', extent_.height, '\n');
    if (!bitmap()) file += deep() ? "65535\n" : "255\n";
    file += kind_ <= 3 ? take_text_samples() : take_binary_samples();
    skip_space();
    more_frames_ = identify_format(unread_) == ImageFormat::netpbm;

    Raster raster = decode_with_opencv(file, extent_, Channels::as_stored);
    if (bitmap() || maximum_ == 255 || maximum_ == 65535) return raster;
    raster.format.full_scale = static_cast<float>(maximum_);
    const std::uint32_t largest =
        deep() ? largest_sample<std::uint16_t>(raster) : largest_sample<std::uint8_t>(raster);
    if (largest > maximum_) throw ImageError(kAboveMaximum);
    return raster;
  }

 private:
  bool bitmap() const { return kind_ % 3 == 1; }
  bool deep() const { return maximum_ > 255; }
  std::int64_t sample_count() const { return extent_.size() * (kind_ % 3 == 0 ? 3 : 1); }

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

  std::string take_text_samples() {
    std::string samples;
    for (std::int64_t left = sample_count(); left > 0; --left) {
      const std::uint32_t sample = bitmap() ? take_number(1) : take_number();
      if (sample > maximum_) throw ImageError(kAboveMaximum);
      samples.append(std::to_string(sample)) += ' ';
    }
    return samples;
  }

  std::string take_binary_samples() {
    const std::size_t count = bitmap() ? std::int64_t{divide_up(extent_.width, 8)} * extent_.height
                                       : sample_count() * (deep() ? 2 : 1);
    skip_comment();
    // One byte ends the header, but programs on Windows write two.
    skip_to(unread_.starts_with("\r\n") && unread_.size() >= count + 2 ? 2 : 1);
    if (unread_.size() < count) throw ImageError(kCutShort);
    std::string samples(unread_.substr(0, count));
    skip_to(count);
    return samples;
  }

  int kind_;
  std::string_view unread_;
  std::uint32_t maximum_ = 1;
};

}  // namespace

std::unique_ptr<Decoder> open_netpbm(std::string_view file) {
  return std::make_unique<NetpbmDecoder>(file);
}

}  // namespace hmax
