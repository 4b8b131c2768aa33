#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "sources/image_source.h"

namespace hmax {

struct InputImage {
  std::string path;  ///< As typed, joined to the path inside a folder.
  std::string label;

  bool operator==(const InputImage&) const = default;
};

/// An image file for each item. Its fingerprint is the hash of the file.
class FileSource final : public ImageSource {
 public:
  explicit FileSource(std::vector<InputImage> files = {}) : files_(std::move(files)) {}
  void add(InputImage file) { files_.push_back(std::move(file)); }

  std::int64_t count() const override { return std::ssize(files_); }
  std::string name(std::int64_t index) const override { return files_[index].path; }
  std::string label(std::int64_t index) const override { return files_[index].label; }
  Extent2 extent(std::int64_t index) const override;
  Hash fingerprint(std::int64_t index) const override;
  Decode read(std::int64_t index) override;

 private:
  std::vector<InputImage> files_;
  std::unique_ptr<std::mutex> large_files_ = std::make_unique<std::mutex>();
};

/// The bytes of an image file, decoded under a claim that counts them too.
DecodedImage decode_file(std::string_view file, Hash fingerprint, PixelSettings settings,
                         const ImageSource::Claim& claim);

}  // namespace hmax
