hmax_test(system SOURCES control_group_test.cpp names_test.cpp table_test.cpp LIBRARIES hmax_system)
