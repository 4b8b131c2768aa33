hmax_test(recognition SOURCES evaluation_test.cpp LIBRARIES hmax_recognition)
