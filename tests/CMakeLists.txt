find_package(doctest REQUIRED)

add_library(hmax_test_main STATIC main.cpp)
target_link_libraries(hmax_test_main PUBLIC hmax_options doctest::doctest)
target_include_directories(hmax_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(hmax_test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

add_custom_target(tests)

# hmax_test(NAME SOURCES FILE... LIBRARIES LIBRARY... [OPTIONS WORD...]) makes the doctest program
# test_NAME. It runs with those options in this folder, so test data is under data/. Exit code 77
# means skipped.
function(hmax_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;OPTIONS")
  add_executable(test_${name} ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE hmax_test_main ${arg_LIBRARIES})
  set_target_properties(test_${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  hmax_precompile(test_${name})
  add_dependencies(tests test_${name})
  add_test(NAME ${name} COMMAND test_${name} ${arg_OPTIONS}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

set(folders backend model plan cuda)
if(NOT HMAX_BACKENDS_ONLY)
  list(APPEND folders system arrays image tables sources engine model_files extraction similarity
    recognition damage api)
endif()
foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
endforeach()
