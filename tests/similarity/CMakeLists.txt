hmax_test(similarity SOURCES distances_test.cpp LIBRARIES hmax_similarity)
