// The only way in which hmax writes a result, and the one rule for what that may replace.
#pragma once

#include <filesystem>
#include <functional>

#include "store/provenance.h"

namespace hmax {

struct OutputRequest {
  std::string path;
  bool force = false;
};

/// Writes a picture, marked as hmax's in a way that does not outlast editing.
std::function<void(OutputFile&)> marked_picture(std::vector<std::uint8_t> png);

/// Throws UsageError if `output`, or a file that is written beside it, is one of `inputs`.
void spare_inputs(const std::filesystem::path& output, const std::vector<std::string>& inputs);

/// An input is never replaced. Without `force`, only these are: an empty file, a result of hmax's
/// own that is quickly made again, and a classifier by another.
///
/// A format with no room for a provenance gets a sidecar, and the two change together.
class Output {
 public:
  using Writer = std::function<void(OutputFile&)>;

  /// Makes every check that can precede the work, and creates nothing. What stands in the way of
  /// features or filters is left to the job, which may find that it is the very result.
  Output(const OutputRequest& request, Content content,
         std::initializer_list<std::vector<std::string>> inputs = {});

  const std::filesystem::path& path() const { return path_; }
  FileFormat format() const { return format_; }
  bool is_forced() const { return force_; }

  /// For inputs that are known only later.
  void spare(const std::vector<std::string>& inputs) const { spare_inputs(path_, inputs); }
  /// Whether there is a file already, and no `force`.
  bool is_taken() const;
  /// The job has found that nothing is lost with that file.
  void allow_replacing() { allowed_ = true; }
  [[noreturn]] void refuse(const std::string& reason) const;
  /// Throws Error if its disk has less room.
  void require_space(double needed_bytes) const;

  /// `notes` is the sidecar, or null for none. It gets the file's hash, by which a later run knows
  /// that nobody has edited the file.
  void write_with_notes(const Writer& data, Json notes) const;
  /// For a sidecar of any size. It is asked for after the data.
  void write(const Writer& data, const Writer& sidecar = nullptr) const;

  Durability durability = Durability::synced;  ///< It is read once the data is written.

 private:
  void check_replacing() const;

  std::filesystem::path path_;
  FileFormat format_;
  Content content_;
  bool force_;
  bool allowed_ = false;
};

}  // namespace hmax
