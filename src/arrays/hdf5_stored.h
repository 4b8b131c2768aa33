// A dataset of numbers as a StoredArray.
#pragma once

#include "arrays/hdf5_handle.h"
#include "arrays/stored_array.h"

namespace hmax::hdf5 {

/// Its type is unknown unless it holds real numbers, or h5py's true and false.
StoredArray::Layout layout_of(const Handle& dataset);

/// Throws UsageError, with `name`, if it needs a filter that this HDF5 library lacks.
std::unique_ptr<StoredArray> stored_array(const Handle& dataset, StoredArray::Layout layout,
                                          std::string name);

}  // namespace hmax::hdf5
