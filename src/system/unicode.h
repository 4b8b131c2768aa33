#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace hmax {

/// File names need not be UTF-8. As in Python, a stray byte b becomes U+DC00 + b, and `to_utf8`
/// gives it back, so a stored path still opens its file.
std::u32string to_utf32(std::string_view utf8);
std::string to_utf8(std::u32string_view utf32);
std::u16string to_utf16(std::u32string_view utf32);
std::u32string to_utf32(std::u16string_view utf16);

/// With U+FFFD for each stray byte, for formats whose readers insist on UTF-8.
std::string valid_utf8(std::string_view bytes);

/// The text of a file without its byte order mark. Where the mark says UTF-16, the text is
/// converted into `storage`. Throws UsageError, naming the file, if that fails.
std::string_view decode_text(std::span<const std::byte> bytes, const std::string& name,
                             std::string& storage);

/// A short, printable form of something read from a file, in quotes, for a message.
std::string excerpt(std::string_view found);

}  // namespace hmax
