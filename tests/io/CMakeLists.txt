hmax_test(io SOURCES files.cpp hostile.cpp parsers.cpp text.cpp LIBRARIES hmax_pipeline)
