hmax_test(engine SOURCES self_check_test.cpp LIBRARIES hmax_engine hmax_formats)
