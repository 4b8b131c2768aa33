hmax_test(system SOURCES names_test.cpp output_file_test.cpp text_test.cpp LIBRARIES hmax_system)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_sources(test_system PRIVATE control_group_test.cpp)
endif()
