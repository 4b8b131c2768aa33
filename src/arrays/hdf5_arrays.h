// What plain HDF5 files and MATLAB's have in common.
#pragma once

#include <algorithm>
#include <filesystem>

#include "arrays/array.h"
#include "arrays/hdf5_handle.h"
#include "hmax/error.h"
#include "system/file.h"

namespace hmax::hdf5 {

template <class Sides>
bool can_hold(double file_bytes, const Sides& sides) {
  double elements = 1;
  for (const auto side : sides) elements *= std::max(static_cast<double>(side), 1.0);
  return elements <= kBestDeflateRatio * file_bytes;
}

/// A Reader is made of an object, its name in messages, and the size of the file.
template <class Reader>
class Arrays final : public ArrayFile {
 public:
  /// `list` gives the names of the arrays, or nothing for a damaged file.
  Arrays(const std::filesystem::path& path,
         std::optional<std::vector<std::string>> (*list)(const Handle& file),
         const char* if_damaged)
      : name_(path.string()),
        size_bytes_(static_cast<double>(File::open(path).size())),
        file_(H5Fopen(path.c_str(), H5F_ACC_RDONLY, *file_access())) {
    auto found = file_ ? list(file_) : std::nullopt;
    if (!found) throw UsageError(name_ + ": " + if_damaged);
    names_ = std::move(*found);
  }

  const std::string& name() const override { return name_; }
  const std::vector<std::string>& names() const override { return names_; }

 private:
  std::unique_ptr<ArrayReader> open_existing(const std::string& array) const override {
    return std::make_unique<Reader>(Handle(H5Oopen(*file_, array.c_str(), H5P_DEFAULT)),
                                    name_ + ": " + array, size_bytes_);
  }

  std::string name_;
  double size_bytes_;
  Handle file_;
  std::vector<std::string> names_;
};

}  // namespace hmax::hdf5
