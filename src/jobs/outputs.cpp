#include "jobs/outputs.h"

#include <algorithm>
#include <cmath>

#include "core/message.h"
#include "core/option_names.h"
#include "model_files/dictionary_check.h"
#include "opencv/opencv.h"
#include "system/output_file.h"
#include "system/unicode.h"

namespace hmax {
namespace fs = std::filesystem;
namespace {

std::string tsv_cell(const std::string& value) {
  std::string cell;
  for (const char c : value)
    cell += c == '\t' ? "\\t" : c == '\n' ? "\\n" : c == '\r' ? "\\r" : std::string(1, c);
  return printable(cell);
}

/// A bare matrix, or a table without labels, could as well be an earlier result.
bool holds_other_features(const fs::path& path) {
  try {
    const auto file = FeatureFile::open(path);
    file->for_each_row(file->layers, [](std::int64_t, std::span<const float>) {});
    return holds_named_arrays(path) || std::ranges::count(file->labels, "") < file->rows();
  } catch (const UsageError&) {
    return false;
  }
}

}  // namespace

FileFormat check_output_or_picture(const fs::path& output, Content content) {
  const FileFormat format = check_output(output, data_or_picture(content));
  if (format == FileFormat::png) check_picture(output);
  return format;
}

void check_picture(const fs::path& output) {
  check_output(output, {FileFormat::png});
  try {
    opencv();
  } catch (const Error& error) {
    throw Error(text(output.string(), ": ", error.what()));
  }
}

void check_feature_output(const fs::path& output, const Recipe& recipe, bool has_times) {
  check_output(output, type_of(Content::features).formats);
  if (!holds_named_arrays(output)) {
    check_output_path(sidecar_of(output));
    if (!recipe.matches.empty())
      throw UsageError("only .npz, .mat and .h5 files have room for " + option_name("matches"));
    return;
  }
  std::set<std::string> names(kRowArrays.begin(), kRowArrays.end());
  if (has_times) names.insert(kTimesArray);
  for (const Field& field : recipe.fields()) {
    if (names.insert(field.name).second) continue;
    throw UsageError(
        text("a feature file has its own use for the name ", field.name, "; rename that stage"));
  }
}

std::optional<FinishedOutput> find_finished(const fs::path& output, const FeatureRecord& wanted) {
  if (std::error_code error; fs::file_size(output, error) == 0 || error) return std::nullopt;
  FinishedOutput found;
  std::optional<std::string> difference;
  try {
    found.file = FeatureFile::open(output);
    found.record = found.file->record();
    difference = found.record.difference(wanted);
    if (!difference && found.record.shard != wanted.shard) {
      difference =
          text(option_name("shard", found.record.shard.name()), ", not ", wanted.shard.name());
    }
    if (!difference)
      found.file->for_each_row(wanted.recipe.fields(), [](std::int64_t, std::span<const float>) {});
  } catch (const UsageError& error) {
    refuse_to_replace(output, text("is not a result that can be reused (", error.what(), ')'));
  }
  if (difference && found.file->rows() == 0) return std::nullopt;
  if (difference) refuse_to_replace(output, "was made with " + *difference);
  return found;
}

void refuse_to_replace(const fs::path& output, const std::string& reason) {
  throw UsageError(
      text(output.string(), " exists, and ", reason, "; ", option_name("force"), " replaces it"));
}

void protect_inputs(const fs::path& output, std::span<const std::string> inputs) {
  for (const fs::path& written : {output, sidecar_of(output), failures_of(output)}) {
    std::error_code missing;
    if (!fs::exists(written, missing)) continue;
    for (const std::string& input : inputs) {
      if (fs::equivalent(input, written, missing))
        throw UsageError(text(written.string(), ": the output would replace an input",
                              written == input ? "" : ", " + input));
    }
  }
}

void protect_images(const fs::path& output, const FeatureFile& features) {
  const auto* record = features.provenance.record<FeatureRecord>();
  std::vector<std::string> namesakes;
  for (const std::string& name : features.paths) {
    // The second is the file of a stack's item.
    for (const fs::path path : {name, name.substr(0, name.rfind('#'))}) {
      if (path.filename() == output.filename())
        namesakes.push_back(record != nullptr ? record->directory / path : path);
    }
  }
  protect_inputs(output, namesakes);
}

void protect_costly_output(const fs::path& output, Existing existing) {
  if (existing == Existing::replace) return;
  const std::optional<Content> content = Provenance::of_file(output).content();
  if (content == Content::features) refuse_to_replace(output, "holds features");
  if (content == Content::filters) refuse_to_replace(output, "holds a learned dictionary");
  if (content == Content::classifier) refuse_to_replace(output, "holds a classifier");
  if (!content && holds_other_features(output)) refuse_to_replace(output, "holds features");
  if (holds_dictionary(output)) refuse_to_replace(output, "holds a dictionary");
}

fs::path failures_of(const fs::path& output) {
  return output.string() + ".failures.tsv";
}

void write_failures(const fs::path& output, std::span<const Refusal> refused) {
  if (std::error_code ignored; refused.empty()) {
    fs::remove(failures_of(output), ignored);
    return;
  }
  OutputFile file(failures_of(output));
  for (const Refusal& refusal : refused) {
    // As ./=name it is still the path, and a spreadsheet does not take it for a formula.
    const bool formula = refusal.name.find_first_of("=+-@\"") == 0;
    file.write(text(formula ? "./" : "", tsv_cell(refusal.name), '\t',
                    tsv_cell(spell_as_flags(refusal.cause)), '\n'));
  }
  file.commit();
}

std::string no_usable_image(std::span<const Refusal> refused, const fs::path& output) {
  return text("no image could be used",
              output.empty() ? "" : text(", so ", output.string(), " was not written"), ": ",
              refused.front().name, ": ", refused.front().cause);
}

void refuse_all_images(const fs::path& output, std::span<const Refusal> refused) {
  if (std::error_code missing; fs::exists(output, missing))
    throw Error(no_usable_image(refused, output));
  write_failures(output, refused);
  throw Error(text(no_usable_image(refused, output), "; ", failures_of(output).string(),
                   " lists the causes"));
}

void check_space(const fs::path& output, double needed_bytes) {
  std::error_code error;
  const fs::path target = target_of(output);
  const fs::space_info space =
      fs::space(target.has_parent_path() ? target.parent_path() : ".", error);
  // Some network file systems report no capacity at all.
  if (error || space.capacity == 0 || needed_bytes <= static_cast<double>(space.available)) return;
  throw Error(text("there is no space for ", output.string(), ": it needs ",
                   std::llround(std::ceil(needed_bytes / 1e6)),
                   " MB more while it is made, and its disk has ", space.available / 1'000'000,
                   " MB free"));
}

}  // namespace hmax
