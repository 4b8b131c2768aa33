// What a stored file says about its making. docs/formats.md describes the JSON. This is the
// envelope: each subject reads and writes its own record within it.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "store/file_formats.h"
#include "system/json_file.h"

namespace hmax {

/// The first keys of any record: the format, its version, and the program's.
Json start_record(Content content);

/// Other programs may put any text there, and people edit files, so making one never fails.
class Provenance {
 public:
  Provenance() : Provenance(std::string()) {}
  explicit Provenance(std::string stored);
  /// That of a file, from inside it or from its sidecar. Empty if none can be read.
  static Provenance of_file(const std::filesystem::path& path);

  const std::string& text() const { return text_; }
  /// Null if it is empty, and a string if it is not JSON. So it is put within another record.
  const Json& json() const { return *json_; }

  /// Such as "features", if a version of hmax wrote it; else empty.
  std::string content_name() const;
  std::optional<Content> content() const { return content_named(content_name()); }

  /// For a known content. Throws UsageError, naming the file, if the format is a later one, or if
  /// `parse` throws.
  void read(const std::string& file, const std::function<void(const Json&)>& parse) const;

 private:
  std::string text_;
  std::shared_ptr<const Json> json_;
};

/// The strings in a list, whatever else it has.
std::vector<std::string> strings_at(const Json& json, const char* key);

}  // namespace hmax
