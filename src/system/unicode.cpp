#include "system/unicode.h"

#include <utf8.h>
#include <utf8proc.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <memory>

#include "hmax/error.h"

namespace hmax {
namespace {

constexpr char32_t kStrayBytes = 0xDC00;
constexpr char32_t kReplacement = 0xFFFD;

bool is_surrogate(char32_t c) {
  return c >= 0xD800 && c <= 0xDFFF;
}

std::string transformed(std::string_view name, int options) {
  const std::string valid = valid_utf8(name);
  utf8proc_uint8_t* start = nullptr;
  const auto size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(valid.data()), std::ssize(valid),
                   &start, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owned(start, std::free);
  if (size < 0) throw std::bad_alloc();
  std::u32string result =
      to_utf32({reinterpret_cast<char*>(start), static_cast<std::size_t>(size)});
  std::ranges::replace(result, U'\u00A0', U' ');
  constexpr std::u32string_view kBlanks = U" \t";
  const std::size_t first = std::min(result.find_first_not_of(kBlanks), result.size());
  return to_utf8(result.substr(first, result.find_last_not_of(kBlanks) + 1 - first));
}

bool is_control(char32_t c) {
  return c < ' ' || (c >= 0x7F && c < 0xA0);
}

}  // namespace

std::u32string to_utf32(std::string_view bytes) {
  std::u32string result;
  for (auto at = bytes.begin(); at != bytes.end();) {
    const auto stray = utf8::find_invalid(at, bytes.end());
    utf8::utf8to32(at, stray, std::back_inserter(result));
    at = stray;
    if (at != bytes.end()) result.push_back(kStrayBytes + static_cast<unsigned char>(*at++));
  }
  return result;
}

std::string to_utf8(std::u32string_view utf32) {
  std::string result;
  for (const char32_t c : utf32) {
    if (c >= kStrayBytes + 0x80 && c <= kStrayBytes + 0xFF) {
      result += static_cast<char>(c - kStrayBytes);
    } else {
      utf8::append(c > 0x10FFFF || is_surrogate(c) ? kReplacement : c, std::back_inserter(result));
    }
  }
  return result;
}

bool is_utf8(std::string_view bytes) {
  return utf8::is_valid(bytes.begin(), bytes.end());
}

std::string valid_utf8(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string result;
  for (auto at = bytes.begin(); at != bytes.end();) {
    const auto stray = utf8::find_invalid(at, bytes.end());
    result.append(at, stray);
    at = stray;
    if (at == bytes.end()) break;
    const auto byte = static_cast<unsigned char>(*at++);
    result += {'\\', 'x', kDigits[byte >> 4], kDigits[byte & 0xF]};
  }
  return result;
}

std::string normalized_name(std::string_view name) {
  return transformed(name, UTF8PROC_COMPOSE);
}

std::string folded_name(std::string_view name) {
  return transformed(name, UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD);
}

std::u16string to_utf16(std::string_view bytes) {
  return utf8::utf8to16(valid_utf8(bytes));
}

std::optional<std::string> to_utf8(std::u16string_view utf16) {
  try {
    return utf8::utf16to8(std::u16string(utf16));
  } catch (const utf8::exception&) {
    return std::nullopt;
  }
}

bool has_utf16_mark(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
}

std::string_view decode_text(std::string_view bytes, const std::string& name,
                             std::string& storage) {
  if (bytes.starts_with(kUtf8Mark)) return bytes.substr(kUtf8Mark.size());
  if (!has_utf16_mark(bytes)) {
    if (bytes.substr(0, 2).find('\0') == std::string_view::npos) return bytes;
    throw UsageError(name + ": this is not UTF-8 text; save it as UTF-8");
  }
  std::u16string units(bytes.size() / 2, 0);
  std::memcpy(units.data(), bytes.data(), 2 * units.size());
  if (units.front() != u'\uFEFF') {
    for (char16_t& unit : units) unit = std::rotl<std::uint16_t>(unit, 8);
  }
  std::optional<std::string> converted = to_utf8(std::u16string_view(units).substr(1));
  if (!converted || bytes.size() % 2 != 0)
    throw UsageError(name + ": cannot read this UTF-16 text; save it as UTF-8");
  return storage = std::move(*converted);
}

std::string printable(std::string_view bytes) {
  std::u32string shown = to_utf32(valid_utf8(bytes));
  std::ranges::replace_if(
      shown, [](char32_t c) { return is_control(c) && c != '\n' && c != '\t'; }, '?');
  return to_utf8(shown);
}

std::string excerpt(std::string_view found) {
  constexpr std::size_t kLongest = 40;
  std::u32string shown = to_utf32(found.substr(0, kLongest));
  for (char32_t& c : shown) {
    if (is_control(c) || is_surrogate(c)) c = '?';
  }
  return '"' + to_utf8(shown) + (found.size() > kLongest ? "...\"" : "\"");
}

}  // namespace hmax
