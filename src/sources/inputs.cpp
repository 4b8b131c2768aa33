#include "sources/inputs.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>

#include "core/message.h"
#include "hmax/error.h"
#include "image/format.h"
#include "sources/list_file.h"
#include "system/file.h"

namespace hmax {
namespace {

namespace fs = std::filesystem;

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

/// Removes a run of digits from the front of `name`, and returns it without leading zeros.
std::string_view take_number(std::string_view& name) {
  std::string_view digits(name.begin(), std::ranges::find_if_not(name, is_digit));
  name.remove_prefix(digits.size());
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return digits;
}

/// A file with an image's extension is taken unopened: if it is none, it must be refused aloud.
bool is_image(const fs::directory_entry& entry) {
  if (has_image_extension(entry.path().filename().string())) return true;
  std::error_code ignored;
  if (!entry.is_regular_file(ignored)) return false;
  std::array<char, kSignatureBytes> start{};
  std::ifstream file(entry.path(), std::ios::binary);
  file.read(start.data(), start.size());
  return identify_format({start.data(), static_cast<std::size_t>(file.gcount())}).has_value();
}

std::vector<fs::directory_entry> sorted_entries(const fs::path& folder) {
  std::vector<fs::directory_entry> entries;
  try {
    entries.assign(fs::directory_iterator(folder), {});
  } catch (const fs::filesystem_error& error) {
    throw Error(text(folder.string(), ": cannot read the folder: ", error.code().message()));
  }
  const std::size_t shared = (folder / "").native().size();
  std::ranges::sort(entries, natural_less, [shared](const fs::directory_entry& entry) {
    return std::string_view(entry.path().native()).substr(shared);
  });
  return entries;
}

class FolderSearch {
 public:
  explicit FolderSearch(InputList& list) : list_(list) {}

  /// Images directly in an input get `label`; deeper ones, the name of their first subfolder.
  void add(const fs::path& folder, const std::string& label) {
    std::error_code ignored;
    const fs::path real = fs::canonical(folder, ignored);
    const auto lies_within = [&](const fs::path& ancestor) {
      return std::ranges::mismatch(real, ancestor).in1 == real.end();
    };
    if (std::ranges::any_of(ancestors_, lies_within)) {
      ++list_.skipped_loops;
      return;
    }
    ancestors_.push_back(real);
    for (const fs::directory_entry& entry : sorted_entries(folder)) {
      const std::string name = entry.path().filename().string();
      if (name.starts_with('.')) {
        ++list_.skipped_hidden;
      } else if (entry.is_directory(ignored)) {
        add(entry.path(), ancestors_.size() == 1 ? name : label);
      } else if (is_image(entry)) {
        list_.images.push_back({entry.path().string(), label});
      } else {
        ++list_.skipped_non_images;
      }
    }
    ancestors_.pop_back();
  }

 private:
  InputList& list_;
  std::vector<fs::path> ancestors_;
};

/// The last name in a path, also where it is typed as "faces/" or ".".
std::string own_name(const fs::path& folder) {
  const fs::path normal = fs::absolute(folder).lexically_normal();
  return (normal.has_filename() ? normal : normal.parent_path()).filename().string();
}

bool is_folder(const std::string& input) {
  std::error_code error;
  const fs::file_status status = fs::status(input, error);
  // A dangling link is an image to refuse, as it would be in a folder.
  if (error && !fs::is_symlink(input, error)) {
    throw UsageError(text(input, ": ", error ? error.message() : "no such file or folder"));
  }
  return fs::is_directory(status);
}

std::vector<InputImage> read_list(const std::string& name) {
  using Characters = std::istreambuf_iterator<char>;
  if (name == "-") return parse_list(std::string(Characters(std::cin), {}), "standard input");
  if (is_folder(name)) throw UsageError(text(name, ": a folder, not a list; leave out --list"));
  return parse_list(FileContents(name).characters(), name);
}

/// Refuses "a.png,cat" or "a.png cat" if a.png exists: every line would be a missing image.
void check_separator(const std::string& path, const std::string& list_name) {
  std::error_code ignored;
  for (std::size_t end = 0; (end = path.find_first_of(",; ", end + 1)) != std::string::npos;) {
    const std::string start = path.substr(0, end);
    if (has_image_extension(start) && fs::exists(start, ignored) && !fs::exists(path, ignored)) {
      throw UsageError(text(list_name, ": there is no file \"", path,
                            "\"; put a tab between a path and its label"));
    }
  }
}

}  // namespace

bool natural_less(std::string_view a, std::string_view b) {
  const bool tie_break = a < b;  // For names that differ only in leading zeros.
  while (!a.empty() && !b.empty()) {
    if (is_digit(a[0]) && is_digit(b[0])) {
      const std::string_view x = take_number(a);
      const std::string_view y = take_number(b);
      if (x != y) return x.size() != y.size() ? x.size() < y.size() : x < y;
    } else if (a[0] != b[0]) {
      return a.substr(0, 1) < b.substr(0, 1);
    } else {
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a.empty() && b.empty() ? tie_break : a.empty();
}

InputList list_inputs(const std::vector<std::string>& inputs,
                      const std::vector<std::string>& list_files) {
  InputList list;
  const bool several_folders = std::ranges::count_if(inputs, is_folder) > 1;
  for (const std::string& input : inputs) {
    if (is_folder(input)) {
      FolderSearch(list).add(input, several_folders ? own_name(input) : "");
    } else {
      list.images.push_back({input, ""});
    }
  }
  for (const std::string& name : list_files) {
    for (InputImage& image : read_list(name)) {
      check_separator(image.path, name);
      list.images.push_back(std::move(image));
    }
  }
  return list;
}

}  // namespace hmax
