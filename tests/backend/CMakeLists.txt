# The suites run on whatever backends_under_test() the linking program defines.
add_library(hmax_test_harness STATIC harness.cpp)
target_link_libraries(hmax_test_harness PUBLIC hmax_test_main hmax_reference)

add_library(hmax_backend_suite OBJECT
  layers_test.cpp operations_test.cpp search_test.cpp dot_search_test.cpp)
target_link_libraries(hmax_backend_suite PUBLIC hmax_test_harness)
set(suites hmax_backend_suite)

if(NOT HMAX_BACKENDS_ONLY)
  add_library(hmax_published_suite OBJECT published_test.cpp)
  target_link_libraries(hmax_published_suite PUBLIC hmax_test_harness hmax_model_files)
  list(APPEND suites hmax_published_suite)
  hmax_test(reference SOURCES reference_target.cpp LIBRARIES hmax_published_suite)
endif()

hmax_test(cpu
  SOURCES cpu_targets.cpp cpu_test.cpp chains_test.cpp competition_test.cpp correlation_test.cpp
    planes_test.cpp
  LIBRARIES ${suites} hmax_cpu)
