hmax_test(plan SOURCES geometry_test.cpp schedule_test.cpp LIBRARIES hmax_test_harness)
