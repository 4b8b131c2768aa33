hmax_test(system SOURCES control_group_test.cpp names_test.cpp output_file_test.cpp text_test.cpp
  LIBRARIES hmax_system)
