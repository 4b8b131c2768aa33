#include "sources/inputs.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <set>

#include "core/message.h"
#include "core/option_names.h"
#include "hmax/error.h"
#include "image/format.h"
#include "sources/list_file.h"
#include "system/file.h"
#include "system/natural_order.h"
#include "system/unicode.h"

namespace hmax {
namespace {

namespace fs = std::filesystem;

/// What file servers and operating systems put among a user's files, with thumbnails or old copies.
constexpr std::array kSystemFolders{
    "@eaDir",   "@Recycle",     "@Recently-Snapshot",        "#recycle",  "#snapshot",
    "__MACOSX", "$RECYCLE.BIN", "System Volume Information", "lost+found"};

/// A file with an image's extension is taken unopened: if it is none, it must be refused aloud.
bool is_image(const fs::directory_entry& entry) {
  if (has_image_extension(entry.path().filename().string())) return true;
  std::error_code ignored;
  // A link to nowhere may be a folder of images on a disk that is away.
  if (entry.status(ignored).type() == fs::file_type::not_found)
    return !entry.path().has_extension();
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
      } else if (std::ranges::count(kSystemFolders, name) > 0) {
        ++list_.skipped_system;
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
  if (is_folder(name))
    throw UsageError(text(name, ": a folder, not a list; leave out ", option_name("list")));
  return parse_list(std::string(FileContents(name).characters()), name);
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

std::optional<std::string> doubt_about_labels(const std::vector<std::string>& labels) {
  constexpr std::array kSplits{"",    "train", "training",   "test", "testing",
                               "val", "valid", "validation", "dev"};
  const auto is_split = [&](const std::string& label) {
    return std::ranges::count(kSplits, folded_name(label)) > 0;
  };
  if (!std::ranges::all_of(labels, is_split)) return std::nullopt;
  std::vector<std::string> named = labels;
  std::erase(named, "");
  if (named.size() < 2) return std::nullopt;
  return text("the labels ", join(named),
              " look like splits, not classes: an image's label is its first subfolder, ",
              "and deeper ones are not used; extract each split by itself");
}

std::unique_ptr<ImageSource> open_images(const InputRequest& request, Observer& observer) {
  if (request.empty())
    throw UsageError("name images or folders, or give " + option_name("list", "FILE"));
  InputList found = list_inputs(request.inputs, request.lists);
  std::vector<std::string> skipped;
  const auto tell = [&](std::int64_t count, const char* one, const char* many) {
    if (count > 0) skipped.push_back(text(count, ' ', count == 1 ? one : many));
  };
  tell(found.skipped_hidden, "hidden file or folder", "hidden files or folders");
  tell(found.skipped_system, "system folder, such as @eaDir", "system folders, such as @eaDir");
  tell(found.skipped_non_images, "file that is not an image", "files that are not images");
  tell(found.skipped_loops, "link that forms a loop", "links that form loops");
  if (!skipped.empty()) observer.note("skipped " + join(skipped));
  if (found.images.empty()) {
    throw UsageError("found no images in " +
                     join(request.inputs.empty() ? request.lists : request.inputs));
  }
  std::set<std::string> labels;
  for (const InputImage& image : found.images) labels.insert(image.label);
  if (const auto warning = doubt_about_labels({labels.begin(), labels.end()}))
    observer.warn(*warning);
  return std::make_unique<FileSource>(std::move(found.images));
}

}  // namespace hmax
