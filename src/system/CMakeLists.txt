find_package(nlohmann_json 3.10 REQUIRED)
find_package(Iconv REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash>=0.8)

hmax_module(system hmax_core nlohmann_json::nlohmann_json)
target_link_libraries(hmax_system PRIVATE Iconv::Iconv PkgConfig::xxhash TBB::tbb)
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS HMAX_VERSION="${PROJECT_VERSION}")
