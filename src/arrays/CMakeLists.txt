find_package(ZLIB REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip>=1.6)
# conda-forge's matio.pc requires an hdf5.pc that its HDF5 lacks, so pkg-config cannot be used.
find_path(MATIO_INCLUDE_DIR matio.h REQUIRED)
find_library(MATIO_LIBRARY matio REQUIRED)

hmax_module(arrays hmax_system)
target_link_libraries(hmax_arrays PRIVATE PkgConfig::libzip ${MATIO_LIBRARY} ZLIB::ZLIB)
target_include_directories(hmax_arrays SYSTEM PRIVATE ${MATIO_INCLUDE_DIR})
