find_package(CLI11 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(hmax_program ${sources})
set_target_properties(hmax_program PROPERTIES
  OUTPUT_NAME hmax RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(hmax_program PRIVATE hmax_jobs CLI11::CLI11)
if(WIN32)
  target_link_options(hmax_program PRIVATE ${PROJECT_SOURCE_DIR}/src/system/windows/hmax.manifest)
endif()
hmax_precompile(hmax_program)
# Parsing arguments takes microseconds, and optimising CLI11 takes a minute.
set_source_files_properties(arguments.cpp PROPERTIES
  COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
