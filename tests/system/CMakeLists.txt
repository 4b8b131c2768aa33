hmax_test(system SOURCES names_test.cpp table_test.cpp LIBRARIES hmax_system)
