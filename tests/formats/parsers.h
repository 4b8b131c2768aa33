#pragma once

#include <filesystem>
#include <string>

namespace hmax {

/// A new folder that is removed at the end.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

std::string contents_of(const std::filesystem::path& path);
void put_contents(const std::filesystem::path& path, const std::string& contents);

/// Reads all of `contents` as the kind of file that `name` is, such as "filters.txt" or
/// "features.csv". Returns whether it was accepted; only a UsageError counts as a refusal.
bool parse_as(const std::string& name, const std::string& contents, const Scratch& scratch);

}  // namespace hmax
