find_package(nlohmann_json 3.10 REQUIRED)
find_package(FastFloat REQUIRED)
# The name of utfcpp's CMake target differs between its versions.
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp utfcpp REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash>=0.8)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

hmax_module(system hmax_core nlohmann_json::nlohmann_json)
target_link_libraries(hmax_system PRIVATE
  FastFloat::fast_float PkgConfig::utf8proc PkgConfig::xxhash TBB::tbb ${CMAKE_DL_LIBS})
if(WIN32)
  file(GLOB own_sources CONFIGURE_DEPENDS windows/*.cpp)
  target_link_libraries(hmax_system PRIVATE shlwapi)
elseif(APPLE)
  file(GLOB own_sources CONFIGURE_DEPENDS posix/*.cpp macos/*.cpp)
else()
  file(GLOB own_sources CONFIGURE_DEPENDS posix/*.cpp linux/*.cpp)
endif()
target_sources(hmax_system PRIVATE ${own_sources})
target_include_directories(hmax_system SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS HMAX_VERSION="${PROJECT_VERSION}")
