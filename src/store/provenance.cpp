#include "store/provenance.h"

#include <nlohmann/json.hpp>

#include "core/message.h"
#include "system/version.h"

namespace hmax {
namespace {

constexpr std::string_view kFormatPrefix = "hmax-";

Json json_or_string(const std::string& stored) {
  if (stored.empty()) return nullptr;
  try {
    return parse_json(stored, "");
  } catch (const UsageError&) {
    return stored;
  }
}

}  // namespace

Json start_record(Content content) {
  return {{"format", text(kFormatPrefix, type_of(content).name)},
          {"format_version", type_of(content).version},
          {"hmax_version", version()}};
}

Provenance::Provenance(std::string stored)
    : text_(std::move(stored)), json_(std::make_shared<Json>(json_or_string(text_))) {}

Provenance Provenance::of_file(const std::filesystem::path& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return {};
  try {
    if (holds_named_arrays(path)) return Provenance(open_array_file(path)->string("provenance"));
    return Provenance(text_at(read_json(sidecar_of(path)), "provenance"));
  } catch (const UsageError&) {
    return {};
  }
}

std::string Provenance::content_name() const {
  const std::string format = text_at(json(), "format");
  return format.starts_with(kFormatPrefix) ? format.substr(kFormatPrefix.size()) : "";
}

void Provenance::read(const std::string& file,
                      const std::function<void(const Json&)>& parse) const {
  const auto damaged = [&](const std::exception& error) {
    return UsageError(file + ": its provenance is damaged: " + error.what());
  };
  try {
    if (json().at("format_version").get<std::int64_t>() <= type_of(content().value()).version)
      return parse(json());
  } catch (const Json::exception& error) {
    throw damaged(error);
  } catch (const Error& error) {
    throw damaged(error);
  }
  throw UsageError(file + ": its format is version " + text_at(json(), "format_version") +
                   "; it needs a newer hmax");
}

std::vector<std::string> strings_at(const Json& json, const char* key) {
  std::vector<std::string> strings;
  for (const Json& item : member(json, key)) {
    if (item.is_string()) strings.push_back(item);
  }
  return strings;
}

}  // namespace hmax
