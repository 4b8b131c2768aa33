hmax_test(analysis SOURCES distances_test.cpp evaluation_test.cpp LIBRARIES hmax_analysis)
