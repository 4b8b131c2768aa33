#pragma once

#include "sources/containers/container.h"

namespace hmax {

/// It is the request that must be mended, and not the file.
class UnclearDataset : public UsageError {
 public:
  using UsageError::UsageError;
};

bool has_stack_extension(const std::string& path);

/// Whether the file has an array of three axes or more that could be images.
bool may_be_a_stack(const std::string& path);

/// The images of one array of a .npy, .npz, .mat or HDF5 file. `dataset` names it, and may be empty
/// if only one array could be images.
std::unique_ptr<Container> open_stack(const std::string& path, const std::string& dataset);

/// A name that tells image 0 of one array from image 0 of another in the same file.
std::string with_dataset(const std::string& name, const std::string& dataset);

}  // namespace hmax
