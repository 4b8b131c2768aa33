#pragma once

namespace hmax::hdf5 {

/// Lets HDF5 read what h5py compressed with LZF. Debian 12's plugin for that does not load.
void register_lzf();

}  // namespace hmax::hdf5
