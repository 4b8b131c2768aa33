#include "model_files/filter_file.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <deque>
#include <nlohmann/json.hpp>

#include "arrays/mat_reader.h"
#include "arrays/npz.h"
#include "model_files/filter_arrays.h"
#include "model_files/filter_patches.h"
#include "model_files/filter_text.h"
#include "system/hash.h"

namespace hmax {
namespace {

/// Lists the stages of a file that has several. The arrays of all but the first have a prefix.
constexpr const char* kStagesArray = "stages";

/// A filter file that is open for reading.
class FilterFile {
 public:
  explicit FilterFile(const std::filesystem::path& path) : name_(path.string()), contents_(path) {
    const std::string_view start = contents_->characters();
    const std::optional<FileFormat> format = format_of(path);
    const bool zipped = start.starts_with("PK") || format == FileFormat::npz;
    in_matlab_ = start.starts_with("MATLAB") || (!zipped && format == FileFormat::mat);
    if (in_matlab_ || zipped)
      arrays_ = in_matlab_ ? open_mat(path) : open_npz(contents_->bytes(), name_);
  }
  explicit FilterFile(const FilterSource& source)
      : name_(source.name), arrays_(open_npz(source.npz, source.name)) {}

  std::vector<std::string> stages() const {
    if (arrays_ == nullptr || !arrays_->has(kStagesArray)) return {};
    return arrays_->open(kStagesArray)->strings();
  }

  FilterBank read(std::optional<int> depth, const std::string& stage) const {
    if (arrays_ == nullptr) return parse_filter_text(contents_.value().bytes(), name_);
    const std::vector<std::string> held = stages();
    const bool is_first = stage.empty() || held.empty() || stage == held.front();
    if (!is_first && std::ranges::count(held, stage) == 0) {
      throw UsageError(text(name_, " has the filters of the stages ", join(held), ", but none of ",
                            stage,
                            "; `hmax filters` writes those of one stage to a file that any "
                            "stage takes"));
    }
    return read_filter_arrays(*arrays_, is_first ? "" : prefix_for(stage), in_matlab_, depth);
  }

 private:
  std::string name_;
  std::optional<FileContents> contents_;
  std::unique_ptr<ArrayFile> arrays_;  ///< Null for text.
  bool in_matlab_ = false;
};

FilterFile open_filters(const FilterSource& source) {
  return source.npz.empty() ? FilterFile(std::filesystem::path(source.name)) : FilterFile(source);
}

void write_arrays(const Dictionary& dictionary, OutputFile& file) {
  std::deque<FilterArrays> banks;
  std::vector<std::string> stages;
  std::vector<ArraySource> arrays;
  for (const auto& [stage, bank] : dictionary) {
    banks.emplace_back(*bank).append_to(arrays, stages.empty() ? "" : prefix_for(stage));
    stages.push_back(stage);
  }
  if (stages.size() > 1) arrays.push_back(array_of(kStagesArray, stages));
  const std::array<std::int32_t, 1> version{type_of(Content::filters).version};
  arrays.push_back(array_of("version", {}, version));
  if (format_of(file.path()) == FileFormat::npz)
    return write_npz(file, arrays, Compression::deflate);
  auto [patches, sizes] = patch_arrays(*dictionary.front().bank);
  arrays.push_back(std::move(sizes));
  write_mat(file, arrays, {&patches, 1});
}

void write_text(const FilterBank& bank, OutputFile& file, const Notify& warn) {
  std::vector<Block> blocks(bank.size());
  for (int i = 0; i < bank.size(); ++i) blocks[i] = {bank.shape(i), bank.values(i)};
  write_text_blocks(file, blocks);
  std::vector<std::string> lost;
  if (!bank.origins.empty()) lost.emplace_back("origins (which a localized C2 needs)");
  if (bank.is_whitened()) lost.emplace_back("whitening (which the model needs)");
  if (!lost.empty() && warn) {
    warn(text(file.path().string(), ": a text file cannot hold the prototypes' ",
              join(lost, " or "), "; .npz and .mat can"));
  }
}

}  // namespace

FilterBank read_filters(const FilterSource& source, std::optional<int> depth,
                        const std::string& stage) {
  return open_filters(source).read(depth, stage);
}

std::vector<std::string> stages_in(const FilterSource& source) {
  // Any other file could be read only once, and reading its filters will say what is wrong.
  std::error_code missing;
  if (source.npz.empty() && !std::filesystem::is_regular_file(source.name, missing)) return {};
  return open_filters(source).stages();
}

Dictionary read_dictionary(const FilterSource& source, std::optional<int> depth) {
  const FilterFile file = open_filters(source);
  std::vector<std::string> stages = file.stages();
  if (stages.empty()) stages.emplace_back();
  Dictionary dictionary;
  for (const std::string& stage : stages)
    dictionary.push_back({stage, std::make_shared<FilterBank>(file.read(depth, stage))});
  return dictionary;
}

bool is_stored_in(const std::filesystem::path& path, const Dictionary& dictionary) {
  const auto same = [&](const StageFilters& a, const StageFilters& b) {
    if (!holds_named_arrays(path)) return same_filters(*a.bank, *b.bank);
    return hash_of(*a.bank) == hash_of(*b.bank) && (dictionary.size() == 1 || a.stage == b.stage);
  };
  try {
    const int depth = dictionary.front().bank->shape(0).depth;
    return std::ranges::equal(read_dictionary({path.string()}, depth), dictionary, same);
  } catch (const UsageError&) {
    return false;
  }
}

bool write_dictionary(const Dictionary& dictionary, const Output& output, const Notify& warn) {
  if (output.is_taken() && is_stored_in(output.path(), dictionary)) return false;
  if (holds_named_arrays(output.path())) {
    output.write([&](OutputFile& file) { write_arrays(dictionary, file); });
    return true;
  }
  assert(dictionary.size() == 1);
  const FilterBank& bank = *dictionary.front().bank;
  // Text needs a sidecar only to say that it may be replaced.
  const Provenance provenance(bank.provenance);
  const bool is_generated = provenance.content() == Content::generated_filters;
  output.write_with_notes([&](OutputFile& file) { write_text(bank, file, warn); },
                          is_generated ? Json{{"provenance", provenance.json()}} : Json());
  return true;
}

bool holds_filter_arrays(const ArrayFile& file) {
  return file.has("shapes") || file.has("patches") || file.has("cPatches");
}

std::string hash_of(const FilterBank& bank) {
  Hasher hasher;
  for (int i = 0; i < bank.size(); ++i) {
    const std::array sides{bank.shape(i).depth, bank.shape(i).height, bank.shape(i).width};
    hasher.add(std::as_bytes(std::span(sides)));
    hasher.add(std::as_bytes(bank.values(i)));
  }
  static_assert(sizeof(Origin) == 12, "Stored hashes cover an int32 and two float32 values.");
  hasher.add(std::as_bytes(std::span(bank.origins)));
  for (const FilterGroup& group : bank.groups()) {
    if (!group.whitening) continue;
    hasher.add(std::as_bytes(std::span(group.whitening->mean)));
    hasher.add(std::as_bytes(std::span(group.whitening->matrix)));
  }
  return hasher.result().hex();
}

}  // namespace hmax
