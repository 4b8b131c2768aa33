find_package(nlohmann_json 3.10 REQUIRED)
find_package(Iconv REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip>=1.6)
# conda-forge's matio.pc requires an hdf5.pc that its HDF5 lacks, so pkg-config cannot be used.
find_path(MATIO_INCLUDE_DIR matio.h REQUIRED)
find_library(MATIO_LIBRARY matio REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash>=0.8)

hmax_module(io hmax_model nlohmann_json::nlohmann_json)
target_link_libraries(hmax_io PRIVATE
  Iconv::Iconv PkgConfig::libzip ${MATIO_LIBRARY} PkgConfig::xxhash ZLIB::ZLIB)
target_include_directories(hmax_io SYSTEM PRIVATE ${MATIO_INCLUDE_DIR})
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS HMAX_VERSION="${PROJECT_VERSION}")

include(${CMAKE_CURRENT_SOURCE_DIR}/builtin.cmake)
