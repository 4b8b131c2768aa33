# A test that cannot be built here is still listed, as skipped.
function(skipped_test name reason)
  add_test(NAME ${name} COMMAND sh -c "echo 'Skipped: ${reason}'; exit 77")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

if(NOT HMAX_HAVE_CUDA)
  skipped_test(cuda "this build has no CUDA")
  return()
endif()

add_library(hmax_cuda_scene OBJECT scene.cpp under_test.cpp)
target_link_libraries(hmax_cuda_scene PUBLIC hmax_test_harness)
add_library(hmax_cuda_suite OBJECT kernels_test.cpp search_test.cpp)
target_link_libraries(hmax_cuda_suite PUBLIC hmax_test_main)
set(suites hmax_cuda_scene hmax_cuda_suite hmax_backend_suite)
if(TARGET hmax_published_suite)
  list(APPEND suites hmax_published_suite)
endif()

hmax_test(cuda LIBRARIES ${suites} hmax_cuda)
add_test(NAME cuda_disassembly
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_disassembly.sh $<TARGET_FILE:hmax_cuda>)
set_tests_properties(cuda_disassembly PROPERTIES SKIP_RETURN_CODE 77)

find_package(Boost CONFIG QUIET COMPONENTS context)
if(NOT TARGET Boost::context)
  skipped_test(cuda_emulated "the emulator needs Boost.Context")
  return()
endif()
include(Emulated.cmake)
