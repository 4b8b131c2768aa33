find_package(ZLIB REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip>=1.6)
# conda-forge has no hdf5.pc, and CMake's own module needs a C compiler.
find_path(HDF5_INCLUDE_DIR hdf5.h PATH_SUFFIXES hdf5/serial REQUIRED)
find_library(HDF5_LIBRARY NAMES hdf5_serial hdf5 NAMES_PER_DIR REQUIRED)
find_path(LZF_INCLUDE_DIR lzf.h PATH_SUFFIXES liblzf REQUIRED)
find_library(LZF_LIBRARY lzf REQUIRED)

hmax_module(arrays hmax_system)
target_link_libraries(hmax_arrays PRIVATE
  PkgConfig::libzip ${HDF5_LIBRARY} ${LZF_LIBRARY} ZLIB::ZLIB Eigen3::Eigen)
target_include_directories(hmax_arrays SYSTEM PRIVATE ${HDF5_INCLUDE_DIR} ${LZF_INCLUDE_DIR})
