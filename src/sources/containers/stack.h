// Arrays of images, in .npy, .npz, .mat and HDF5 files.
#pragma once

#include "sources/containers/container.h"
#include "sources/stack_choice.h"

namespace hmax {

bool has_stack_extension(const std::string& path);

/// Whether the file has cells, or an array of three axes or more, that could be images.
bool may_be_a_stack(const std::string& path);

/// The images of one array. Throws UnclearStack if `choice` leaves open which, or how to read it.
std::unique_ptr<Container> open_stack(const std::string& path, const StackChoice& choice);

/// A name that tells image 0 of one array from image 0 of another in the same file.
std::string with_dataset(const std::string& name, const std::string& dataset);

}  // namespace hmax
