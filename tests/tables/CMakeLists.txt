hmax_test(tables SOURCES table_test.cpp LIBRARIES hmax_tables)
