#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace hmax {

using Json = nlohmann::ordered_json;

/// Accepts a byte order mark. Throws UsageError, with `name`, the line and the column, for bad
/// syntax, a key given twice, and nesting deeper than 64 levels.
Json parse_json(std::string_view source, const std::string& name);
Json read_json(const std::filesystem::path& path);

/// A member of an object. Stored JSON may come from other programs, so anything else gives null.
const Json& member(const Json& json, const char* key);
/// As `plain_text`, but empty for a member that is null or missing.
std::string text_at(const Json& json, const char* key);

/// On one line if `indent` is negative. Bytes that are not UTF-8 are spelled as by `valid_utf8`.
std::string dump_json(const Json& json, int indent = -1);
/// As a user would type it: a string has no quotes.
std::string plain_text(const Json& json);

}  // namespace hmax
