hmax_test(sources SOURCES inputs_test.cpp LIBRARIES hmax_sources)
