#include "store/file_formats.h"

#include <algorithm>
#include <array>

#include "arrays/hdf5_file.h"
#include "arrays/mat_reader.h"
#include "arrays/mat_writer.h"
#include "arrays/npz.h"

namespace hmax {
namespace {

using enum FileFormat;

/// In the order of FileFormat.
constexpr std::array kExtensions{".npz", ".npy", ".mat",    ".h5",  ".hdf5", ".csv",
                                 ".tsv", ".txt", ".libsvm", ".png", ".json", ".partial"};

constexpr auto kBankArrays = "shapes|values|version|patches|patchSizes";
constexpr auto kMatrixArrays = "distances|dissimilarities|paths|labels";
/// Its own, and then the filters of each stage of its model.
constexpr auto kClassifierArrays =
    "classes|weights|biases|mean|gain|columns|model_columns|"
    R"(\w+__(shapes|values|origins|sources|provenance|whitening_(mean|matrix)_\d+x\d+x\d+))";

const std::vector<ContentType>& content_types() {
  static const std::vector<ContentType> kTypes{
      {Content::features, "features", 1, {npz, npy, mat, h5, hdf5, csv, libsvm}, "features"},
      {Content::filters, "filters", 1, {npz, txt, mat}, "a learned dictionary", true},
      {Content::generated_filters, "generated-filters", 1, {npz, txt, mat}, "", true, kBankArrays},
      {Content::layers, "layers", 1, {npz, txt, mat}, "", true, R"(.*[/_]band\d+)"},
      {Content::distances, "distances", 1, {csv, npy, npz, mat, h5, hdf5}, "", true, kMatrixArrays},
      {Content::neighbours, "neighbours", 1, {csv}},
      {Content::comparison, "comparison", 1, {json}},
      {Content::balance, "balance", 1, {json}},
      {Content::image_list, "image-list", 1, {txt}},
      {Content::evaluation, "evaluation", 1, {json}},
      {Content::classifier, "classifier", 1, {npz}, "a classifier", false, kClassifierArrays},
      {Content::predictions, "predictions", 1, {csv}},
      {Content::detections, "detections", 1, {csv}},
      {Content::picture, "picture", 1, {png}}};
  return kTypes;
}

/// A format of named arrays.
struct Container {
  FileFormat format;
  std::unique_ptr<ArrayFile> (*open)(const std::filesystem::path& path);
  void (*write)(OutputFile& file, std::span<const ArraySource> arrays);
};

void write_datasets(OutputFile& file, std::span<const ArraySource> arrays) {
  write_hdf5(file, arrays);
}

constexpr std::array kContainers{
    Container{npz, open_npz,
              [](auto& file, auto arrays) { write_npz(file, arrays, Compression::none); }},
    Container{mat, open_mat, [](auto& file, auto arrays) { write_mat(file, arrays); }},
    Container{h5, open_hdf5, write_datasets}, Container{hdf5, open_hdf5, write_datasets}};

const Container* container_of(const std::filesystem::path& path) {
  return std::ranges::find(kContainers, format_of(path), &Container::format);
}

const Container& required_container(const std::filesystem::path& path) {
  if (!holds_named_arrays(path)) throw Error(path.string() + ": this format holds no named arrays");
  return *container_of(path);
}

}  // namespace

const ContentType& type_of(Content content) {
  return *std::ranges::find(content_types(), content, &ContentType::content);
}

std::optional<Content> content_named(const std::string& name) {
  const auto found = std::ranges::find(content_types(), name, &ContentType::name);
  return found == content_types().end() ? std::nullopt : std::optional(found->content);
}

FileFormats ContentType::outputs() const {
  FileFormats all = formats;
  if (is_drawn) all.push_back(png);
  return all;
}

const FileFormats& rdm_formats() {
  static const FileFormats kFormats{csv, tsv, txt, npy, npz, mat, h5, hdf5};
  return kFormats;
}

std::optional<FileFormat> format_of(const std::filesystem::path& path) {
  const auto* found = std::ranges::find(kExtensions, extension_of(path.string()));
  if (found == kExtensions.end()) return std::nullopt;
  return static_cast<FileFormat>(found - kExtensions.begin());
}

std::string list_extensions(const FileFormats& formats) {
  std::string list;
  for (const FileFormat format : formats) {
    if (!list.empty()) list += format == formats.back() ? " or " : ", ";
    list += kExtensions[static_cast<int>(format)];
  }
  return list;
}

FileFormat check_output(const std::filesystem::path& path, const FileFormats& formats) {
  check_output_path(path);
  const auto found = std::ranges::find(formats, format_of(path));
  if (found != formats.end()) return *found;
  throw UsageError("cannot write " + path.string() +
                   ": the extension picks the format, and must be " + list_extensions(formats));
}

bool is_hdf5(const std::filesystem::path& path) {
  return format_of(path) == h5 || format_of(path) == hdf5;
}

bool holds_named_arrays(const std::filesystem::path& path) {
  return container_of(path) != kContainers.end();
}

std::unique_ptr<ArrayFile> open_array_file(const std::filesystem::path& path) {
  return required_container(path).open(path);
}

void write_array_file(OutputFile& file, std::span<const ArraySource> arrays) {
  required_container(file.path()).write(file, arrays);
}

std::filesystem::path sidecar_of(const std::filesystem::path& path) {
  std::filesystem::path beside = path.string() + ".json";
  std::error_code ignored;
  return std::filesystem::exists(beside, ignored)
             ? beside
             : std::filesystem::path(target_of(path).string() + ".json");
}

}  // namespace hmax
