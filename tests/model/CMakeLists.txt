hmax_test(model SOURCES filters_test.cpp graph_test.cpp LIBRARIES hmax_test_harness)
