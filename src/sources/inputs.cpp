#include "sources/inputs.h"

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <iterator>
#include <regex>

#include "core/limits.h"
#include "core/message.h"
#include "core/option_names.h"
#include "hmax/error.h"
#include "image/format.h"
#include "sources/list_file.h"
#include "system/file.h"
#include "system/natural_order.h"
#include "system/number_text.h"
#include "system/unicode.h"

namespace hmax {
namespace {

namespace fs = std::filesystem;

/// With its own name.
using Entry = std::pair<std::string, fs::directory_entry>;

std::vector<Entry> sorted_entries(const fs::path& folder) {
  std::vector<Entry> entries;
  try {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder))
      entries.emplace_back(entry.path().filename().string(), entry);
  } catch (const fs::filesystem_error& error) {
    throw Error(text(folder.string(), ": cannot read the folder: ", cause_of(error.code())));
  }
  std::ranges::sort(entries, natural_less, &Entry::first);
  return entries;
}

class FolderSearch {
 public:
  FolderSearch(InputList& list, Frames frames) : list_(list), frames_(frames) {}

  /// Images directly in an input get `label`; deeper ones, the name of their first subfolder.
  void add(const fs::path& folder, const std::string& label) {
    std::error_code ignored;
    const fs::path real = fs::canonical(folder, ignored);
    const auto lies_within = [&](const fs::path& ancestor) {
      return std::ranges::mismatch(real, ancestor).in1 == real.end();
    };
    if (std::ranges::any_of(ancestors_, lies_within)) {
      ++list_.skipped.loops;
      return;
    }
    ancestors_.push_back(real);
    for (const auto& [name, entry] : sorted_entries(folder)) {
      if (list_.skipped.skips(name)) continue;
      if (entry.is_directory(ignored)) {
        add(entry.path(), ancestors_.size() == 1 ? name : label);
      } else if (is_wanted(entry, name)) {
        list_.images.push_back({portable_name(entry.path()), label});
      }
    }
    ancestors_.pop_back();
  }

 private:
  /// A file with an image's extension is taken unopened: if it is none, it must be refused aloud.
  bool is_wanted(const fs::directory_entry& entry, const std::string& name) {
    if (has_image_extension(name)) return true;
    std::error_code ignored;
    // A link to nowhere may be a folder of images on a disk that is away.
    if (entry.status(ignored).type() == fs::file_type::not_found && !entry.path().has_extension())
      return true;
    const std::string start =
        entry.is_regular_file(ignored) ? start_of_file(entry.path().string()) : "";
    return !list_.skipped.skips_content(name, start, frames_);
  }

  InputList& list_;
  Frames frames_;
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
  if (error && !split_item_name(input) && !fs::is_symlink(input, error)) {
    throw UsageError(text(input, ": ", cause_of(error)));
  }
  return fs::is_directory(status);
}

std::vector<InputImage> read_list(const std::string& name) {
  using Characters = std::istreambuf_iterator<char>;
  if (name == "-") return parse_list(std::string(Characters(std::cin), {}), "standard input");
  if (is_folder(name))
    throw UsageError(text(name, ": a folder, not a list; leave out ", option_name("list")));
  return parse_list(read_text(name), name);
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

InputList list_inputs(const std::vector<std::string>& inputs,
                      const std::vector<std::string>& list_files, Frames frames) {
  const auto is_like_a_folder = [](const std::string& input) {
    return is_folder(input) || !archive_stem(input).empty();
  };
  InputList list{.several_folders = std::ranges::count_if(inputs, is_like_a_folder) > 1};
  for (const std::string& input : inputs) {
    if (is_folder(input)) {
      FolderSearch(list, frames).add(input, list.several_folders ? own_name(input) : "");
    } else {
      list.images.push_back({portable_name(input), ""});
    }
  }
  for (const std::string& name : list_files) {
    for (InputImage& image : read_list(name)) {
      image.path = portable_name(image.path);
      check_separator(image.path, name);
      list.images.push_back(std::move(image));
    }
  }
  return list;
}

double parse_fps(const std::string& given) {
  const std::vector<std::string> parts = split(given, '/');
  const auto number = [](const std::string& part) { return parse_double(part).value_or(0); };
  const double fps = parts.size() == 2 ? number(parts[0]) / number(parts[1]) : number(given);
  if (fps >= kFpsLimits.least && fps <= kFpsLimits.most) return fps;
  throw UsageError(text("expected a number or a fraction from ", kFpsLimits.least, " to ",
                        kFpsLimits.most, ", not \"", given, '"'));
}

std::optional<ItemName> split_item_name(const std::string& name) {
  std::size_t mark = name.find('#');
  if (std::error_code ignored; mark == std::string::npos || fs::exists(name, ignored))
    return std::nullopt;
  for (; mark != std::string::npos; mark = name.find('#', mark + 1)) {
    if (const auto kind = kind_of_file(name.substr(0, mark), Frames::all))
      return ItemName{name.substr(0, mark), *kind, name.substr(mark + 1)};
  }
  return std::nullopt;
}

std::optional<std::string> doubt_about_labels(const std::vector<std::string>& labels) {
  constexpr std::size_t kMostSplits = 5;  // Of many classes, two may be a train and a test tube.
  std::vector<std::string> named = labels;
  std::erase(named, "");
  const auto has = [&](const std::string& words) {
    const std::regex split("(.*[^a-z])?(" + words + ")(ing|set|data|images)*([^a-z].*)?");
    return std::ranges::any_of(named, [&](const std::string& label) {
      return label.size() < 64 && std::regex_match(folded_name(label), split);
    });
  };
  if (named.size() < 2 || named.size() > kMostSplits || !has("train|trainval") ||
      !has("test|val|valid|validation|dev|eval|holdout|heldout")) {
    return std::nullopt;
  }
  return text("the labels ", join(named),
              " look like splits, not classes: an image's label is its first subfolder, ",
              "and deeper ones are not used; extract each split by itself");
}

}  // namespace hmax
