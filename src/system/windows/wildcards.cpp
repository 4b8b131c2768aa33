// The C runtime could expand them, but not in a folder's name, and it takes *.tif for *.tiff too.
#include <shlwapi.h>

#include <algorithm>
#include <filesystem>

#include "system/natural_order.h"
#include "system/process.h"

namespace hmax {
namespace {

namespace fs = std::filesystem;

bool has_wildcard(const std::string& text) {
  return text.find_first_of("*?") != std::string::npos;
}

/// As in other systems' shells, a wildcard does not stand for the dot that hides a name.
std::vector<std::string> names_like(const fs::path& pattern, const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code none;
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, none)) {
    const fs::path name = entry.path().filename();
    if ((name.native()[0] != '.' || pattern.native()[0] == '.') &&
        PathMatchSpecW(name.c_str(), pattern.c_str()) != 0) {
      names.push_back(name.string());
    }
  }
  std::ranges::sort(names, natural_less);
  return names;
}

std::vector<fs::path> paths_like(const fs::path& pattern) {
  std::vector<fs::path> paths{pattern.root_path()};
  for (const fs::path& part : pattern.relative_path()) {
    std::vector<fs::path> longer;
    for (const fs::path& folder : paths) {
      const std::string name = part.string();
      for (const auto& next : has_wildcard(name) ? names_like(part, folder) : std::vector{name}) {
        if (std::error_code none; fs::exists(folder / next, none)) longer.push_back(folder / next);
      }
    }
    paths = std::move(longer);
  }
  return paths;
}

}  // namespace

std::vector<std::string> expanded_arguments(std::span<char* const> arguments) {
  std::vector<std::string> expanded;
  for (const std::string argument : arguments) {
    const auto paths = has_wildcard(argument) ? paths_like(argument) : std::vector<fs::path>();
    if (paths.empty()) expanded.push_back(argument);
    for (const fs::path& path : paths) expanded.push_back(path.string());
  }
  return expanded;
}

}  // namespace hmax
