#include "system/unicode.h"

#include <iconv.h>

#include <algorithm>
#include <array>

#include "hmax/error.h"
#include "system/file.h"

namespace hmax {
namespace {

constexpr char32_t kStrayBytes = 0xDC00;
constexpr char32_t kLastCodePoint = 0x10FFFF;

bool is_surrogate(char32_t c) {
  return c >= 0xD800 && c <= 0xDFFF;
}

/// Removes the first character of `rest`, which is not empty.
char32_t take_character(std::string_view& rest) {
  constexpr std::array<char32_t, 5> kSmallest{0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(rest[0]);
  const std::size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  bool valid = lead >= 0xC0 && lead < 0xF8 && length <= rest.size();
  char32_t c = lead & (0x7FU >> length);
  for (std::size_t i = 1; valid && i < length; ++i) {
    valid = (rest[i] & 0xC0) == 0x80;
    c = c << 6 | (rest[i] & 0x3F);
  }
  valid = valid && c >= kSmallest[length] && c <= kLastCodePoint && !is_surrogate(c);
  rest.remove_prefix(valid ? length : 1);
  if (valid) return c;
  return lead < 0x80 ? lead : kStrayBytes + lead;
}

}  // namespace

std::u32string to_utf32(std::string_view utf8) {
  std::u32string result;
  result.reserve(utf8.size());
  while (!utf8.empty()) result += take_character(utf8);
  return result;
}

std::string to_utf8(std::u32string_view utf32) {
  std::string result;
  for (char32_t c : utf32) {
    if (c < 0x80 || (c >= kStrayBytes + 0x80 && c <= kStrayBytes + 0xFF)) {
      result += static_cast<char>(c & 0xFF);
      continue;
    }
    if (c > kLastCodePoint || is_surrogate(c)) c = 0xFFFD;
    const int tail = c < 0x800 ? 1 : c < 0x10000 ? 2 : 3;
    result += static_cast<char>(0xFF80U >> tail | c >> (6 * tail));
    for (int i = tail - 1; i >= 0; --i) result += static_cast<char>(0x80 | (c >> (6 * i) & 0x3F));
  }
  return result;
}

std::u16string to_utf16(std::u32string_view utf32) {
  std::u16string result;
  for (const char32_t c : utf32) {
    if (c > 0xFFFF) result += static_cast<char16_t>(0xD800 + ((c - 0x10000) >> 10));
    result += static_cast<char16_t>(c > 0xFFFF ? 0xDC00 + (c & 0x3FF) : c);
  }
  return result;
}

std::u32string to_utf32(std::u16string_view utf16) {
  std::u32string result;
  for (const char16_t unit : utf16) {
    if (!result.empty() && result.back() >> 10 == 0xD800 >> 10 && unit >> 10 == 0xDC00 >> 10) {
      result.back() = 0x10000 + ((result.back() & 0x3FF) << 10 | (unit & 0x3FF));
    } else {
      result += unit;
    }
  }
  return result;
}

std::string valid_utf8(std::string_view bytes) {
  std::u32string characters = to_utf32(bytes);
  std::ranges::replace_if(characters, is_surrogate, U'\uFFFD');
  return to_utf8(characters);
}

std::string_view decode_text(std::span<const std::byte> bytes, const std::string& name,
                             std::string& storage) {
  const std::string_view raw = characters_of(bytes);
  if (raw.starts_with("\xEF\xBB\xBF")) return raw.substr(3);
  if (!raw.starts_with("\xFF\xFE") && !raw.starts_with("\xFE\xFF")) {
    if (raw.substr(0, 2).find('\0') == std::string_view::npos) return raw;
    throw UsageError(name + ": this is not UTF-8 text; save it as UTF-8");
  }
  storage.resize(2 * raw.size());
  char* in = const_cast<char*>(raw.data());
  char* out = storage.data();
  std::size_t in_left = raw.size();
  std::size_t out_left = storage.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) != -1) {
    iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
  }
  if (in_left > 0) throw UsageError(name + ": cannot read this UTF-16 text; save it as UTF-8");
  storage.resize(storage.size() - out_left);
  return storage;
}

std::string excerpt(std::string_view found) {
  constexpr std::size_t kLongest = 40;
  std::u32string shown = to_utf32(found.substr(0, kLongest));
  for (char32_t& c : shown) {
    if (c < ' ' || (c >= 0x7F && c < 0xA0) || is_surrogate(c)) c = '?';
  }
  return '"' + to_utf8(shown) + (found.size() > kLongest ? "...\"" : "\"");
}

}  // namespace hmax
