#pragma once

#include "arrays/array.h"
#include "arrays/hdf5_handle.h"

namespace hmax::hdf5 {

/// A dataset or an attribute, whose `name` is for messages. Records count as text, with a last axis
/// for those of their fields that are.
std::unique_ptr<ArrayReader> open_array(const Handle& object, std::string name);

}  // namespace hmax::hdf5
