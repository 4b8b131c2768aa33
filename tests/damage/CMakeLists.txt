hmax_test(damage SOURCES hostile_test.cpp parsers.cpp LIBRARIES hmax_extraction hmax_similarity)
