hmax_test(arrays SOURCES archives_test.cpp LIBRARIES hmax_arrays)
