#include "formats/provenance_json.h"

#include <nlohmann/json.hpp>

#include "arrays/archive_file.h"
#include "hmax/error.h"
#include "system/version.h"

namespace hmax {

Json start_provenance(const std::string& format, int format_version) {
  return {{"format", format}, {"format_version", format_version}, {"hmax_version", version()}};
}

Json parse_provenance(const std::string& stored) {
  if (stored.empty()) return nullptr;
  try {
    return parse_json(stored, "");
  } catch (const UsageError&) {
    return stored;
  }
}

Json read_provenance(const std::filesystem::path& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return nullptr;
  try {
    if (holds_named_arrays(path))
      return parse_provenance(open_array_file(path)->string("provenance"));
    return member(read_json(sidecar_of(path)), "provenance");
  } catch (const UsageError&) {
    return nullptr;
  }
}

std::string format_of(const Json& provenance) {
  return provenance.contains("format") ? plain_text(provenance["format"]) : "";
}

}  // namespace hmax
