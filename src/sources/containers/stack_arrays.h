// Finding the images among the arrays of a file.
#pragma once

#include <mutex>

#include "arrays/stored_array.h"
#include "image/stack_layout.h"
#include "sources/stack_choice.h"

namespace hmax {

/// Held for every use of a stack's file, since not every build of HDF5 bears two threads.
inline std::mutex reading_stacks;

/// Null for a .npy file, whose one array has no name.
std::unique_ptr<ArrayFile> open_arrays(const std::string& path);

/// Whether it has three axes or more that could be images, or is a cell array that begins with one.
bool may_hold_several_images(ArrayReader& array);

/// The one that was asked for, or else the only one that could be images.
std::string choose_array(const ArrayFile& file, const StackChoice& choice);

/// In the order of its storage. Throws as `find_axes` does.
std::string stored_axes(ArrayReader& array, const std::string& given);

}  // namespace hmax
