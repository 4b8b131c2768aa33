#include "store/output.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <regex>

#include "core/message.h"
#include "core/option_names.h"
#include "opencv/opencv.h"
#include "store/refusals.h"

namespace hmax {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

/// An empty chunk and then the end of a PNG file, each with its checksum. The chunk's name makes it
/// private and unsafe to copy, so an editor has to drop it.
constexpr std::string_view kMarkedEnd =
    "\0\0\0\0hmAX\x13\x0B\xFF\x01\0\0\0\0IEND\xAE\x42\x60\x82"sv;
constexpr std::size_t kEndBytes = 12;
constexpr const char* kForeign = "is not known to be a result of hmax";

bool has_contents(const fs::path& path) {
  std::error_code missing;
  return fs::file_size(path, missing) > 0 && !missing;
}

bool is_marked_picture(const fs::path& path) {
  const File file = File::open(path);
  if (file.size() < std::ssize(kMarkedEnd)) return false;
  std::string end(kMarkedEnd.size(), 0);
  file.read_at(file.size() - std::ssize(end), std::as_writable_bytes(std::span(end)));
  return end == kMarkedEnd;
}

/// Null unless hmax wrote it.
Json own_sidecar(const fs::path& path) {
  if (!has_contents(sidecar_of(path))) return nullptr;
  try {
    Json sidecar = read_json(sidecar_of(path));
    return member(sidecar, "provenance").contains("hmax_version") ? sidecar : nullptr;
  } catch (const UsageError&) {
    return nullptr;
  }
}

/// Why a file may not give way to `content`.
std::optional<std::string> objection_to(const fs::path& path, Content content) {
  if (format_of(path) == FileFormat::png && is_marked_picture(path)) return std::nullopt;
  const bool has_arrays = holds_named_arrays(path);
  const Json sidecar = has_arrays ? Json() : own_sidecar(path);
  const std::optional<Content> found =
      (has_arrays ? Provenance::of_file(path) : Provenance(text_at(sidecar, "provenance")))
          .content();
  if (!found) return text(kForeign, ": it may hold images, labels, features or a dictionary");
  const bool is_retraining = found == Content::classifier && content == Content::classifier;
  if (!is_retraining && !type_of(*found).costly.empty()) return "holds " + type_of(*found).costly;
  if (has_arrays) {
    const std::regex own("provenance|" + type_of(*found).arrays);
    const std::unique_ptr<ArrayFile> file = open_array_file(path);
    for (const std::string& array : file->names()) {
      if (!std::regex_match(array, own)) return "has an array that hmax did not write, " + array;
    }
    return std::nullopt;
  }
  const std::string hash = text_at(sidecar, "hash");
  if (hash.empty() || hash == hash_file(File::open(path)).hex()) return std::nullopt;
  return "has changed since hmax wrote it";
}

[[noreturn]] void refuse_to_replace(const fs::path& path, const std::string& reason) {
  throw UsageError(
      text(path.string(), " exists, and ", reason, "; ", option_name("force"), " replaces it"));
}

}  // namespace

Output::Writer marked_picture(std::vector<std::uint8_t> png) {
  return [png = std::move(png)](OutputFile& file) {
    file.write(std::as_bytes(std::span(png)).first(png.size() - kEndBytes));
    file.write(kMarkedEnd);
  };
}

void spare_inputs(const fs::path& output, const std::vector<std::string>& inputs) {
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

Output::Output(const OutputRequest& request, Content content,
               std::initializer_list<std::vector<std::string>> inputs)
    : path_(request.path),
      format_(check_output(path_, type_of(content).outputs())),
      content_(format_ == FileFormat::png ? Content::picture : content),
      force_(request.force) {
  for (const std::vector<std::string>& some : inputs) spare(some);
  if (content_ != Content::features && content_ != Content::filters) check_replacing();
  if (holds_named_arrays(path_)) return;
  check_output_path(sidecar_of(path_));
  if (!force_ && has_contents(sidecar_of(path_)) && own_sidecar(path_).is_null())
    refuse_to_replace(sidecar_of(path_), kForeign);
  try {
    if (content_ == Content::picture) opencv();
  } catch (const Error& error) {
    throw Error(text(path_.string(), ": ", error.what()));
  }
}

bool Output::is_taken() const {
  return !force_ && has_contents(path_);
}

void Output::refuse(const std::string& reason) const {
  refuse_to_replace(path_, reason);
}

void Output::check_replacing() const {
  if (allowed_ || !is_taken()) return;
  if (const auto objection = objection_to(path_, content_)) refuse(*objection);
}

void Output::require_space(double needed_bytes) const {
  std::error_code error;
  const fs::path target = target_of(path_);
  const fs::space_info space =
      fs::space(target.has_parent_path() ? target.parent_path() : ".", error);
  // Some network file systems report no capacity at all.
  if (error || space.capacity == 0 || needed_bytes <= static_cast<double>(space.available)) return;
  throw Error(text("there is no space for ", path_.string(), ": it needs ",
                   std::llround(std::ceil(needed_bytes / 1e6)),
                   " MB more while it is made, and its disk has ", space.available / 1'000'000,
                   " MB free"));
}

void Output::write_with_notes(const Writer& data, Json notes) const {
  if (notes.is_null() || holds_named_arrays(path_)) return write(data);
  const auto hashed = [&](OutputFile& file) {
    data(file);
    notes["hash"] = file.hash().hex();
  };
  write(hashed, [&](OutputFile& file) { file.write(dump_json(notes) + '\n'); });
}

void Output::write(const Writer& data, const Writer& sidecar) const {
  OutputFile file(path_);
  data(file);
  file.set_durability(durability);
  file.finish();
  check_replacing();  // Another program may have put a file there during the work.
  if (holds_named_arrays(path_)) return file.commit();
  if (sidecar) {
    OutputFile beside(sidecar_of(path_));
    sidecar(beside);
    beside.set_durability(durability);
    beside.finish();
    file.remove_previous();  // Old rows must never stand beside new names, even after a crash.
    beside.commit();
  } else if (!own_sidecar(path_).is_null()) {
    fs::remove(sidecar_of(path_));
  }
  file.commit();
}

}  // namespace hmax
