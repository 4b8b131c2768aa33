// The one table of file formats: their extensions, and what each can hold.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "arrays/array.h"
#include "system/output_file.h"

namespace hmax {

enum class FileFormat { npz, npy, mat, h5, hdf5, csv, tsv, txt, libsvm, png, json, partial };
using FileFormats = std::vector<FileFormat>;

/// What hmax writes. Each but a picture has a provenance, whose "format" is "hmax-" and its name.
enum class Content {
  features,
  filters,
  generated_filters,
  layers,
  distances,
  neighbours,
  comparison,
  balance,
  image_list,
  evaluation,
  classifier,
  predictions,
  detections,
  picture
};

struct ContentType {
  Content content;
  std::string name;
  int version;  ///< Of the format, as this program writes it.
  FileFormats formats;
  std::string costly;         ///< What to call it if it can have taken hours to make; else empty.
  bool is_drawn = false;      ///< It can be written as a picture too.
  std::string arrays = ".*";  ///< A pattern for the names of those that hmax puts in it.

  FileFormats outputs() const;
};

const ContentType& type_of(Content content);
std::optional<Content> content_named(const std::string& name);
/// In which other programs' dissimilarity matrices are read.
const FileFormats& rdm_formats();

/// By the extension, in any letter case.
std::optional<FileFormat> format_of(const std::filesystem::path& path);
/// Such as ".npz, .txt or .mat".
std::string list_extensions(const FileFormats& formats);

/// Throws UsageError unless `path` names one of `formats`, and a file can be put there.
FileFormat check_output(const std::filesystem::path& path, const FileFormats& formats);

bool is_hdf5(const std::filesystem::path& path);
/// Whether the format has room for names and provenance. The others keep them in a sidecar.
bool holds_named_arrays(const std::filesystem::path& path);
/// These two take such a format.
std::unique_ptr<ArrayFile> open_array_file(const std::filesystem::path& path);
void write_array_file(OutputFile& file, std::span<const ArraySource> arrays);
/// FILE.json: beside what `path` links to, unless there is one beside the link.
std::filesystem::path sidecar_of(const std::filesystem::path& path);

}  // namespace hmax
