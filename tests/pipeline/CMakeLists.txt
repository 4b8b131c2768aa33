hmax_test(pipeline SOURCES self_check_test.cpp LIBRARIES hmax_pipeline)
