#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hmax {

inline constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

/// File names need not be UTF-8. As in Python, a stray byte b becomes U+DC00 + b, and `to_utf8`
/// gives it back, so a stored path still opens its file.
std::u32string to_utf32(std::string_view bytes);
std::string to_utf8(std::u32string_view utf32);

/// These two spell each stray byte as \xE4 or the like, for formats whose readers insist on
/// Unicode. Names that differ so stay different.
std::string valid_utf8(std::string_view bytes);
std::u16string to_utf16(std::string_view bytes);
/// Nothing if it has half a surrogate pair.
std::optional<std::string> to_utf8(std::u16string_view utf16);

bool is_utf8(std::string_view bytes);

/// One spelling for names that look the same: accents are composed, no-break spaces made plain,
/// and blanks at the ends dropped.
std::string normalized_name(std::string_view name);
/// The same, and without regard to letter case.
std::string folded_name(std::string_view name);

bool has_utf16_mark(std::string_view bytes);
/// The text of a file without its byte order mark. Where the mark says UTF-16, the text is
/// converted into `storage`. Throws UsageError, naming the file, if that fails.
std::string_view decode_text(std::string_view bytes, const std::string& name, std::string& storage);

/// With ? for each code that could drive a terminal. Tabs and line feeds are kept.
std::string printable(std::string_view bytes);
/// A short, printable form of something read from a file, in quotes, for a message.
std::string excerpt(std::string_view found);

}  // namespace hmax
