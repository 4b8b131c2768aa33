add_library(hmax_api SHARED hmax.cpp)
add_library(hmax::hmax ALIAS hmax_api)
set_target_properties(hmax_api PROPERTIES
  OUTPUT_NAME hmax EXPORT_NAME hmax VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(hmax_api INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(hmax_api INTERFACE cxx_std_17)
target_link_libraries(hmax_api PRIVATE hmax_extraction)
# The library takes pixels, so --as-needed leaves the codecs out.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_link_options(hmax_api PRIVATE
    LINKER:--as-needed LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()
